#pragma once

#include <livepool/config_fields.h>

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace livepool::admin {

/// One key and its value as someone wrote them: in a PATCH, a document or a command line.
struct Setting {
  enum class Form {
    text,       ///< A string, or any scalar of a format that has no types.
    literal,    ///< A JSON number or boolean.
    null,       ///< No value.
    structure,  ///< A list or a mapping.
  };

  std::string key;
  std::string value{};
  Form form = Form::text;
};

/// The field that `key` sets, in any of its spellings, or null.
const ConfigField* fieldOf(std::string_view key);

/// Equal for two keys that must not both be given. Spring's two shutdown keys may come together.
std::string identityOf(std::string_view key);

/// Reads settings into a patch: the one place that knows the spellings.
class PatchBuilder {
 public:
  /// Throws `InvalidConfig` for an unknown key, a bad value, or a field that was given before.
  void add(const Setting& setting);
  /// Its `rejectHandler` is as written: see `withKnownHandler`.
  const PoolConfig& patch() const { return patch_; }

 private:
  PoolConfig patch_;
  std::set<std::string> given_;
  bool springWaits_ = true;
  Duration springWait_;
};

PoolConfig parsePatch(const std::vector<Setting>& settings);

/// `patch` with its handler spelt as in `handlers`. Throws `InvalidConfig` if it is none of them.
PoolConfig withKnownHandler(PoolConfig patch, const std::vector<std::string>& handlers);

/// `base` with the fields that `patch` sets.
PoolConfig overlaid(PoolConfig base, const PoolConfig& patch);

}  // namespace livepool::admin
