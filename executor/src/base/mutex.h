#pragma once

#include <mutex>

// clang's -Wthread-safety checks the members that name their mutex with this. It cannot follow a
// pool's own two locks, so their types stand in signatures instead (see pool/locks.h).
#ifdef __clang__
#define LIVEPOOL_LOCK_ANALYSIS(attribute) __attribute__((attribute))
#else
#define LIVEPOOL_LOCK_ANALYSIS(attribute)
#endif
#define LIVEPOOL_GUARDED_BY(mutex) LIVEPOOL_LOCK_ANALYSIS(guarded_by(mutex))
#define LIVEPOOL_REQUIRES(mutex) LIVEPOOL_LOCK_ANALYSIS(requires_capability(mutex))

namespace livepool::detail {

class LIVEPOOL_LOCK_ANALYSIS(capability("mutex")) Mutex : public std::mutex {};

class LIVEPOOL_LOCK_ANALYSIS(scoped_lockable) MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) LIVEPOOL_LOCK_ANALYSIS(acquire_capability(mutex))
      : lock_(mutex) {}
  ~MutexLock() LIVEPOOL_LOCK_ANALYSIS(release_capability()) {}

 private:
  std::lock_guard<std::mutex> lock_;
};

}  // namespace livepool::detail
