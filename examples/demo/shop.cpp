#include "shop.h"

#include <chrono>
#include <iostream>
#include <random>
#include <string>
#include <thread>

namespace demo {
namespace {

using namespace std::chrono_literals;

// 200 orders a second, of 50 ms each, keep ten threads busy. The pool starts with four at most.
constexpr auto orderTick = 10ms;
constexpr int meanOrdersPerTick = 2;
constexpr int meanPaymentMilliseconds = 50;
// A tenth of a core.
constexpr auto pictureTick = 40ms;
constexpr int meanPictureMicroseconds = 4000;

/// Anything from half of `mean` to one and a half times it.
int around(int mean) {
  thread_local std::minstd_rand random(std::random_device{}());
  return std::uniform_int_distribution(mean / 2, mean + mean / 2)(random);
}

void awaitPayment() {
  std::this_thread::sleep_for(std::chrono::milliseconds(around(meanPaymentMilliseconds)));
}

void burnCpu() {
  const auto end =
      std::chrono::steady_clock::now() + std::chrono::microseconds(around(meanPictureMicroseconds));
  while (std::chrono::steady_clock::now() < end) {
  }
}

}  // namespace

Shop::Shop()
    : orders_("orders", {.corePoolSize = 2, .maximumPoolSize = 4, .queueCapacity = 50}),
      thumbnails_("thumbnails", {.corePoolSize = 2,
                                 .queueCapacity = 200,
                                 .rejectHandler = livepool::RejectHandler::callerRuns()}),
      timers_("timers", {.corePoolSize = 1}) {
  pools_.add(orders_);
  pools_.add(thumbnails_);
  pools_.add(timers_);
}

void Shop::open() {
  timers_.scheduleAtFixedRate([this] { takeOrders(); }, 0ms, orderTick);
  timers_.scheduleAtFixedRate([this] { resizePicture(); }, 0ms, pictureTick);
  timers_.scheduleWithFixedDelay([this] { reportRejections(); }, 1s, 1s);
}

void Shop::close() {
  timers_.shutdown();
  for (const auto& [pool, task] : pools_.drain(10s)) {
    std::cout << pool << ": still running " << livepool::toString(task.site) << '\n';
  }
  for (const auto& pool : pools_.pools()) {
    const livepool::PoolStats stats = pool->stats();
    std::cout << pool->name() << ": accepted " << stats.acceptedTaskCount << ", completed "
              << stats.completedTaskCount << ", dropped " << stats.droppedTaskCount << ", rejected "
              << stats.rejectedTaskCount << '\n';
  }
}

void Shop::takeOrders() {
  for (int customers = around(meanOrdersPerTick); customers > 0; --customers) {
    try {
      orders_.execute(awaitPayment, {.name = "order " + std::to_string(++lastOrder_)});
    } catch (const livepool::RejectedExecution&) {
      continue;  // A real shop would answer 503. The pool has counted it.
    }
  }
}

void Shop::resizePicture() { thumbnails_.execute(burnCpu, {.name = "resize"}); }

void Shop::reportRejections() {
  const std::int64_t rejected = orders_.stats().rejectedTaskCount - rejectedSoFar_;
  rejectedSoFar_ += rejected;
  if (wasRejecting_ == (rejected > 0)) return;
  wasRejecting_ = rejected > 0;
  std::cout << (wasRejecting_ ? "orders is rejecting work\n"
                              : "orders has stopped rejecting work\n");
}

}  // namespace demo
