#pragma once

#include <livepool/detail/deadline.h>
#include <pthread.h>

#include <cerrno>
#include <condition_variable>
#include <mutex>

namespace livepool::detail {

/// Use this in place of a condition variable's own timed waits. A libstdc++ that was built for an
/// old glibc, such as conda-forge's, times those by the wall clock. Setting that clock back then
/// lengthens a wait, and `never` overflows, so that the wait spins.
template <class Predicate>
bool waitUntil(std::condition_variable& condition, std::unique_lock<std::mutex>& lock,
               Deadline deadline, Predicate ready) {
  const timespec at = toTimespec(deadline);
  while (!ready()) {
    if (pthread_cond_clockwait(condition.native_handle(), lock.mutex()->native_handle(),
                               CLOCK_MONOTONIC, &at) == ETIMEDOUT)
      return ready();
  }
  return true;
}

}  // namespace livepool::detail
