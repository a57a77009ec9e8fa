#include "control/pool_control.h"

#include "control/closing.h"

namespace livepool::detail {

PoolControl::PoolControl(std::string name, PoolKind kind, const PoolConfig& config,
                         PoolOptions options, const MakePool& makePool)
    : name_(std::move(name)),
      options_(std::move(options)),
      rules_(name_, kind, options_),
      config_(rules_, config, *this),
      pool_(makePool({name_, options_, rules_.handlerNames()})),
      upkeep_(*pool_, config_) {}

void PoolControl::open() {
  pool_->context.owner = weak_from_this();
  pool_->upkeep.setChore([this] { return upkeep_.doChores(); });
  const ConfigLayers layers = config_.layers();
  adopt(layers);
  renameWorkers();
  prepareFor(layers);
}

void PoolControl::close() noexcept {
  if (pool_->isInForkedChild()) {
    immortal_ = shared_from_this();
  } else {
    detail::close(*pool_, upkeep_);
  }
}

bool PoolControl::isOver() const {
  return pool_->isInForkedChild() || pool_->lifecycle.isOver(BothLocks(pool_->context.locks));
}

ConfigStatus PoolControl::configStatus() const {
  pool_->requireSameProcess();
  return config_.status();
}

ChangeResult PoolControl::changeConfig(const ConfigChange& change) {
  pool_->requireSameProcess();
  return config_.change(change);
}

std::vector<ConfigRevision> PoolControl::history() const {
  pool_->requireSameProcess();
  return config_.history();
}

PoolMetrics PoolControl::metrics() const {
  PoolMetrics metrics = metricsOf(*pool_);
  metrics.config = config_.status();
  return metrics;
}

void PoolControl::requireRunning() const {
  if (!pool_->lifecycle.isRunning())
    throw PoolShutDown("pool \"" + name_ + "\" is shut down, and takes no more changes");
}

void PoolControl::prepareFor(const ConfigLayers& next) {
  const ResolvedConfig& config = next.inForce;
  if (config.queueTimeout != off || config.runTimeout != off || config.growth == Growth::adaptive)
    pool_->upkeep.noteChores();
  if (next.revertDeadline != never) pool_->upkeep.start();
}

void PoolControl::adopt(const ConfigLayers& layers) noexcept {
  const ResolvedConfig& config = layers.inForce;
  BothLocks both(pool_->context.locks);
  const int ceiling = upkeep_.adopt(both, layers);
  pool_->context.settings.edit(both) = {.limits = {.core = config.corePoolSize,
                                                   .ceiling = ceiling,
                                                   .capacity = config.queueCapacity,
                                                   .eager = config.growth != Growth::queueFirst},
                                        .keepAlive = config.keepAlive,
                                        .coreTimesOut = config.allowCoreThreadTimeOut,
                                        .blockTimeout = config.blockTimeout,
                                        .queueTimeout = config.queueTimeout,
                                        .runTimeout = config.runTimeout,
                                        .drainTimeout = config.drainTimeout};
  pool_->admission.setHandler(both, config.rejectHandler.name());
  pool_->workers.wakeAll(both);
  pool_->admission.wakeAll(both);
}

void PoolControl::changed(const ConfigRevision& revision, const std::string& line) {
  // The change is in force, so nothing here may make it seem to have failed.
  ErrorSink& errors = pool_->context.errors();
  errors.guard({}, [&] {
    if (revision.before.threadNamePrefix != revision.after.threadNamePrefix) renameWorkers();
    BothLocks both(pool_->context.locks);
    pool_->threads.startForBacklog(both);
  });
  errors.log(line);
}

void PoolControl::renameWorkers() {
  pool_->threads.rename([&] { return config_.status().config.threadNamePrefix; });
}

}  // namespace livepool::detail
