// Making a pool, and putting configs in force.

#include "pool/pool_core.h"

namespace livepool::detail {

PoolCore::PoolCore(std::string name, PoolKind kind, const PoolConfig& config, PoolOptions options)
    : name_(std::move(name)),
      options_(std::move(options)),
      rules_(name_, kind, options_),
      runner_(name_, options_),
      rejections_(rules_.handlerNames(), options_),
      workers_(options_.threadFactory, runner_.errors()),
      config_(rules_, config, *this) {}

void PoolCore::open() {
  const ConfigLayers layers = config_.layers();
  adopt(layers);
  renameWorkers();
  prepareFor(layers);
}

void PoolCore::adoptAfterFork() const {
  if (!origin_.hasStartedThread()) {
    forkGeneration_ = os::forkGeneration();
    return;
  }
  if (!isInForkedChild()) return;  // another thread of the child has just adopted it
  throw std::logic_error("livepool: pool \"" + name_ +
                         "\" belongs to the process that forked this one, and has no threads here; "
                         "make a new pool in the child");
}

ConfigStatus PoolCore::configStatus() const {
  requireSameProcess();
  return config_.status();
}

ChangeResult PoolCore::changeConfig(const ConfigChange& change) {
  requireSameProcess();
  return config_.change(change);
}

std::vector<ConfigRevision> PoolCore::history() const {
  requireSameProcess();
  return config_.history();
}

void PoolCore::requireRunning() const {
  if (stats().state != RunState::running) {
    throw PoolShutDown("pool \"" + name_ + "\" is shut down, and takes no more changes");
  }
}

void PoolCore::prepareFor(const ConfigLayers& next) {
  const ResolvedConfig& config = next.inForce;
  if (config.queueTimeout != off || config.runTimeout != off || config.growth == Growth::adaptive)
    hasChores_ = true;
  if (next.revertAt || (hasChores_ && hasNeededWorker_)) startHousekeeper();
}

void PoolCore::adopt(const ConfigLayers& layers) noexcept {
  const ResolvedConfig& config = layers.inForce;
  Guard guard = lockBoth();
  int ceiling = config.maximumPoolSize;
  if (config.growth == Growth::adaptive) {
    const int present = adaptiveRange_ ? limits_.ceiling : workers_.size() + workers_.starting();
    adaptiveRange_ = {std::max(1, config.corePoolSize), config.maximumPoolSize};
    ceiling = std::clamp(present, adaptiveRange_->first, adaptiveRange_->second);
  } else {
    adaptiveRange_.reset();
  }
  limits_ = {.core = config.corePoolSize,
             .ceiling = ceiling,
             .capacity = config.queueCapacity,
             .eager = config.growth != Growth::queueFirst};
  handler_ = &rejections_.named(config.rejectHandler.name());
  keepAlive_ = config.keepAlive;
  coreTimesOut_ = config.allowCoreThreadTimeOut;
  blockTimeout_ = config.blockTimeout;
  queueTimeout_ = config.queueTimeout.count();
  runTimeout_ = config.runTimeout;
  drainTimeout_ = config.drainTimeout;
  revertAt_ = layers.revertDeadline;

  pokeWorkers(guard);
  pokeSubmitters(guard);
  guard.wake(housekeeper_.signal());
}

void PoolCore::changed(const ConfigRevision& revision, const std::string& line) {
  // The change is in force, so nothing here may make it seem to have failed.
  runner_.errors().guard({}, [&] {
    if (revision.before.threadNamePrefix != revision.after.threadNamePrefix) renameWorkers();
    Guard guard = lockBoth();
    startWorkersForBacklog(guard);
  });
  runner_.errors().log(line);
}

void PoolCore::renameWorkers() {
  workers_.rename([&](std::string& prefix) {
    prefix = config_.status().config.threadNamePrefix;
    const Guard guard = lockBoth();
    return std::vector(workers_.roster().begin(), workers_.roster().end());
  });
}

}  // namespace livepool::detail
