#pragma once

#include <cstdint>
#include <stop_token>

namespace livepool::detail {

class StopRequests;

/// The stop source of one run of a callable that takes a `std::stop_token`. On a pool's worker it
/// is reachable by `shutdownNow` and `runTimeout` for as long as it exists.
class StopScope {
 public:
  StopScope();
  ~StopScope();
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;

  std::stop_source& source() noexcept { return source_; }

 private:
  friend class StopRequests;

  std::stop_source source_;
  StopRequests* signal_ = nullptr;
  StopScope* outer_ = nullptr;
  std::int64_t taskStartedAt_ = 0;
};

}  // namespace livepool::detail
