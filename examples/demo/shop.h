#pragma once

#include <livepool/registry.h>
#include <livepool/scheduled_executor.h>
#include <livepool/thread_pool_executor.h>

#include <cstdint>

namespace demo {

/// A make-believe web shop with three pools, one of them too small for its load.
class Shop {
 public:
  Shop();

  livepool::Registry& pools() { return pools_; }
  /// Starts the customers, and a report whenever `orders` starts or stops rejecting them.
  void open();
  /// Stops the customers, lets accepted work finish, and prints each pool's ledger.
  void close();

 private:
  void takeOrders();
  void resizePicture();
  void reportRejections();

  livepool::Registry pools_;
  livepool::ThreadPoolExecutor orders_;
  livepool::ThreadPoolExecutor thumbnails_;
  // Each is used by one periodic task, whose runs never overlap.
  std::int64_t lastOrder_ = 1000;
  std::int64_t rejectedSoFar_ = 0;
  bool wasRejecting_ = false;
  // Last, so that it stops first: its tasks use all of the above.
  livepool::ScheduledThreadPoolExecutor timers_;
};

}  // namespace demo
