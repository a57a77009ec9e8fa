#pragma once

#include <livepool/log.h>
#include <livepool/registry.h>

#include <filesystem>
#include <memory>
#include <string>

namespace livepool {

struct ConfigFileOptions {
  /// The section that holds the pools. Dots lead into a larger file: `app.async`.
  std::string root = "pools";
  /// Told of a file that cannot be used, and of sections that name no pool.
  Log log = logToStderr;
};

/// Applies a YAML or JSON file to the registry's pools, those added later too, and follows its
/// changes until it is destroyed. A later version that is bad, empty, missing or still being
/// written changes nothing, and is reported in the log and by `executor_config_source_ok`.
class ConfigFile {
 public:
  /// Applies the file before it returns, or throws `InvalidConfig`, which names file, line and key.
  ConfigFile(const Registry& registry, const std::filesystem::path& path,
             ConfigFileOptions options = {});
  /// The pools keep the values that they have.
  ~ConfigFile();
  ConfigFile(const ConfigFile&) = delete;
  ConfigFile& operator=(const ConfigFile&) = delete;

 private:
  struct Follower;
  std::unique_ptr<Follower> follower_;
};

}  // namespace livepool
