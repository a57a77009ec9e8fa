#pragma once

#include <livepool/config_fields.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace livepool {

/// Who changed a config. Code, file and etcd declare values; HTTP overrides them.
enum class ChangeSource { code, http, file, etcd, revert };

constexpr std::string_view toString(ChangeSource source) {
  constexpr std::array<std::string_view, 5> names{"code", "http", "file", "etcd", "revert"};
  return names.at(static_cast<std::size_t>(source));
}

/// For `ConfigChange::rollbackTo`: the latest revision to which a rollback would change a value.
inline constexpr std::uint64_t previousRevision = 0;

/// A request to change a pool's config, from any source. It applies whole or not at all.
struct ConfigChange {
  /// Of a file or etcd, only the values that are new in that document count.
  PoolConfig set{};
  /// Fields that the document does not have. One that leaves it takes the latest value that
  /// remains.
  FieldList restore{};
  /// Undoes every override, temporary or not. No `validate` can refuse that.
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

  /// Tells one file or etcd key from another, since each has a layer of its own.
  std::string document{};
  /// The document has just been opened, so all of `set` counts as new.
  bool isFirstReading = false;
  /// Makes `set` temporary, to end with the temporary change of this revision.
  std::optional<std::uint64_t> revertWith{};
  /// In place of `set`: makes the temporary change of this revision last.
  std::optional<std::uint64_t> keep{};
  /// In place of `set`: restores that revision, less what has since expired or been undone.
  std::optional<std::uint64_t> rollbackTo{};
  /// If the history has a change with this key, that one is the answer and nothing is changed.
  std::string idempotencyKey{};
};

inline constexpr std::chrono::days longestRevertAfter{30};

/// What is still to end of one temporary change.
struct TemporaryChange {
  /// The revision that made it.
  std::uint64_t revision = 0;
  std::string client{};
  std::string reason{};
  PoolConfig fields{};
  std::chrono::system_clock::time_point revertAt{};
  /// The same moment on the clock that decides.
  std::chrono::steady_clock::time_point deadline{};

  bool operator==(const TemporaryChange&) const = default;
};

/// A pool's config at one moment.
struct ConfigStatus {
  /// Starts at 1, and rises whenever a value changes: one in force, or one that could come back.
  std::uint64_t revision = 0;
  /// Random for each pool object: tells a revision from the same number before a restart.
  std::uint64_t incarnation = 0;
  ResolvedConfig config{};
  /// Fields in which `config` differs from what code, file and etcd say.
  FieldList overridden{};
  /// Fields whose values come from a temporary change.
  FieldList temporary{};
  /// When the next temporary change ends.
  std::optional<std::chrono::system_clock::time_point> revertAt{};
  /// Oldest first. Where two have a field, the later is in force.
  std::vector<TemporaryChange> temporaryChanges{};
};

/// The end of some or all fields of a temporary change, or the undoing of that.
struct Ending {
  enum class How {
    expired,   ///< Its time was up.
    kept,      ///< Its values were made lasting.
    replaced,  ///< A later change of those fields lasts at least as long.
    conflict,  ///< A lasting change left no valid config with them.
    undone,    ///< By a reset or a rollback.
    restored,  ///< A rollback has brought them back.
  };
  static constexpr std::array<std::string_view, 6> howNames{"expired",  "kept",   "replaced",
                                                            "conflict", "undone", "restored"};

  /// The revision that made the temporary change.
  std::uint64_t revision = 0;
  How how = How::expired;
  PoolConfig fields{};
};

constexpr std::string_view toString(Ending::How how) {
  return Ending::howNames.at(static_cast<std::size_t>(how));
}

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
  /// If it is a temporary change: when it was to end. A later revision's `ends` says when it did.
  std::optional<std::chrono::system_clock::time_point> revertAt{};
  ResolvedConfig lastingBefore{};
  /// If it is a temporary change: what it set.
  PoolConfig temporary{};
  std::vector<Ending> ends{};
  /// All that there were after it.
  std::vector<TemporaryChange> temporaryChanges{};
  std::string idempotencyKey{};
};

struct ChangeResult {
  enum class Outcome { changed, unchanged, repeated };

  ConfigStatus before;
  /// After a dry run: what would be in force, still under the present revision.
  ConfigStatus after;
  Outcome outcome = Outcome::unchanged;
  /// The history's entry for it; after a dry run, or if nothing changed, what that would say.
  ConfigRevision entry{};
};

}  // namespace livepool
