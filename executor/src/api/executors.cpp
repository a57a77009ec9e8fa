#include <livepool/executors.h>

namespace livepool::executors {
namespace {

constexpr int fixedPoolCapacity = 65'536;

/// Adds, ahead of the program's own `validate`, the veto of whatever would break the order.
PoolOptions singleThreaded(PoolOptions options) {
  options.strictOrder = true;
  options.validate = [own = std::move(options.validate)](const ResolvedConfig& config) {
    const std::string why = ", because a single-thread executor runs one task at a time, in order";
    if (config.corePoolSize > 1) throw InvalidConfig("corePoolSize", "must be 0 or 1" + why);
    if (config.maximumPoolSize > 1) throw InvalidConfig("maximumPoolSize", "must be 1" + why);
    if (config.rejectHandler == RejectHandler::callerRuns()) {
      throw InvalidConfig("rejectHandler", "cannot be callerRuns" + why);
    }
    if (own) own(config);
  };
  return options;
}

}  // namespace

std::unique_ptr<ThreadPoolExecutor> newFixedThreadPool(std::string name, int threads,
                                                       PoolOptions options) {
  const PoolConfig config{.corePoolSize = threads,
                          .maximumPoolSize = threads,
                          .queueCapacity = fixedPoolCapacity,
                          .rejectHandler = RejectHandler::block()};
  return std::make_unique<ThreadPoolExecutor>(std::move(name), config, std::move(options));
}

std::unique_ptr<ThreadPoolExecutor> newSingleThreadExecutor(std::string name, PoolOptions options) {
  return newFixedThreadPool(std::move(name), 1, singleThreaded(std::move(options)));
}

std::unique_ptr<ThreadPoolExecutor> newCachedThreadPool(std::string name, PoolOptions options) {
  const PoolConfig config{
      .corePoolSize = 0, .maximumPoolSize = options.threadLimit, .queueCapacity = 0};
  return std::make_unique<ThreadPoolExecutor>(std::move(name), config, std::move(options));
}

std::unique_ptr<ThreadPoolExecutor> newCpuBoundPool(std::string name, PoolOptions options) {
  return newFixedThreadPool(std::move(name), usableCpus() + 1, std::move(options));
}

std::unique_ptr<ThreadPoolExecutor> newIoBoundPool(std::string name, PoolOptions options) {
  return newFixedThreadPool(std::move(name), 2 * usableCpus(), std::move(options));
}

std::unique_ptr<ScheduledThreadPoolExecutor> newScheduledThreadPool(std::string name, int threads,
                                                                    PoolOptions options) {
  return std::make_unique<ScheduledThreadPoolExecutor>(
      std::move(name), PoolConfig{.corePoolSize = threads}, std::move(options));
}

std::unique_ptr<ScheduledThreadPoolExecutor> newSingleThreadScheduledExecutor(std::string name,
                                                                              PoolOptions options) {
  return newScheduledThreadPool(std::move(name), 1, singleThreaded(std::move(options)));
}

}  // namespace livepool::executors
