#pragma once

#include <livepool/config_fields.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace livepool {

/// Who changed a config. Code, file and etcd declare values; HTTP overrides them.
enum class ChangeSource { code, http, file, etcd, revert };

constexpr std::string_view toString(ChangeSource source) {
  constexpr std::array<std::string_view, 5> names{"code", "http", "file", "etcd", "revert"};
  return names.at(static_cast<std::size_t>(source));
}

/// A request to change a pool's config, from any source. It applies whole or not at all.
struct ConfigChange {
  PoolConfig set{};
  /// Fields that left a document: they return to the value given in code.
  FieldList restore{};
  /// Undoes every override, temporary or not.
  bool clearOverrides = false;
  ChangeSource source = ChangeSource::code;
  /// Throws `RevisionMismatch` unless the pool is at this revision.
  std::optional<std::uint64_t> ifRevision{};
  /// Validates and answers, but changes nothing.
  bool dryRun = false;
  /// Makes `set` temporary. Must be above zero and at most `longestRevertAfter`.
  std::optional<Duration> revertAfter{};
  std::string client{};
  std::string reason{};
  /// For the reject handler, which still matters then.
  bool evenIfShutDown = false;
};

inline constexpr std::chrono::days longestRevertAfter{30};

/// A pool's config at one moment.
struct ConfigStatus {
  /// Starts at 1 and rises with each change that alters something.
  std::uint64_t revision = 0;
  /// Random for each pool object: tells a revision from the same number before a restart.
  std::uint64_t incarnation = 0;
  ResolvedConfig config{};
  /// Fields in which `config` differs from what code, file and etcd say.
  FieldList overridden{};
  /// Fields that return to their lasting values at `revertAt`.
  FieldList temporary{};
  std::optional<std::chrono::system_clock::time_point> revertAt{};
};

struct ChangeResult {
  ConfigStatus before;
  /// After a dry run: what would be in force, still under the present revision.
  ConfigStatus after;
};

/// One entry of a pool's history.
struct ConfigRevision {
  std::uint64_t revision = 0;
  std::chrono::system_clock::time_point time{};
  ChangeSource source = ChangeSource::code;
  std::string client{};
  std::string reason{};
  /// In force before and after the change; `differingFields` gives what changed.
  ResolvedConfig before{};
  ResolvedConfig after{};
  /// The values without any temporary change: what a rollback to this revision restores.
  ResolvedConfig lasting{};
  std::optional<std::chrono::system_clock::time_point> revertAt{};
};

}  // namespace livepool
