#pragma once

#include "control/config_store.h"

namespace livepool::test {

/// A pool's config with no pool: 2 to 4 threads, on a clock that only `advance` moves.
class StandaloneConfig final : detail::ConfigStore::Subject {
 public:
  explicit StandaloneConfig(PoolOptions options = {}) : options_(std::move(options)) {}

  /// The whole of what a document says, as `ConfigFile` and `EtcdSource` give it.
  static ConfigChange document(ChangeSource source, const PoolConfig& section,
                               std::string name = {}) {
    ConfigChange change{.set = section, .source = source, .document = std::move(name)};
    for (const ConfigField& field : configFields()) {
      if (!field.givenIn(section)) change.restore.push_back(&field);
    }
    return change;
  }

  void advance(Duration time) {
    now_ += time;
    store.revertIfDue();
  }
  detail::Deadline now() const { return now_; }
  /// What the pool was last given.
  const ResolvedConfig& inForce() const { return inForce_; }

 private:
  void requireRunning() const override {}
  void prepareFor(const detail::ConfigLayers& /*next*/) override {}
  void adopt(const detail::ConfigLayers& layers) noexcept override { inForce_ = layers.inForce; }
  void changed(const ConfigRevision& /*revision*/, const std::string& /*line*/) override {}

  const std::string name_ = "orders";
  const PoolOptions options_;
  const detail::ConfigRules rules_{name_, PoolKind::threadPool, options_};
  detail::Deadline now_{};

 public:
  detail::ConfigStore store{
      rules_, {.corePoolSize = 2, .maximumPoolSize = 4}, *this, [this] { return now_; }};

 private:
  ResolvedConfig inForce_ = store.status().config;
};

}  // namespace livepool::test
