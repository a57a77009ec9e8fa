#include "base/parking_lock.h"

#include <unistd.h>

#include <mutex>
#include <thread>

#include "executor/fixtures.h"
#include "pool/locks.h"

namespace livepool::test {
namespace {

using detail::ParkingLock;

TEST(ParkingLock, AdmitsOneThreadAtATimeByEveryWayIn) {
  constexpr int threads = 12;
  constexpr int rounds = 5'000;
  ParkingLock lock;
  int count = 0;
  {
    std::vector<std::jthread> contenders;
    contenders.reserve(threads);
    for (int way = 0; way < threads; ++way) {
      contenders.emplace_back([&, way] {
        for (int round = 0; round < rounds; ++round) {
          if (way % 3 == 0) {
            lock.lockToSubmit();
          } else if (way % 3 == 1 || !lock.tryLock()) {
            lock.lock();
          }
          const int seen = count;
          if (round % 500 == 0) std::this_thread::yield();  // so that others park
          count = seen + 1;
          lock.unlock();
        }
      });
    }
  }
  EXPECT_EQ(count, threads * rounds);
  EXPECT_EQ(lock.parked(), 0);
}

TEST(ParkingLock, TellsWhetherItHadToWaitAndTryLockNeverDoes) {
  ParkingLock lock;
  EXPECT_FALSE(lock.lock());
  std::jthread waiter([&] {
    EXPECT_FALSE(lock.tryLock());
    EXPECT_TRUE(lock.lock());
    lock.unlock();
  });
  EXPECT_TRUE(eventually([&] { return lock.parked() == 1; }));
  lock.unlock();
}

/// With no limit on a park, only a wake-up can end it.
struct ParksForEver {
  ParksForEver() noexcept { ParkingLock::longestPark = off; }
  ~ParksForEver() { ParkingLock::longestPark = usual; }

  const Duration usual = ParkingLock::longestPark;
};

TEST(ParkingLock, OneUnlockLeadsToTheWakingOfEveryParkedWaiter) {
  const ParksForEver noLimit;
  ParkingLock lock;
  std::array<std::atomic<int>, 8> threadIds{};
  std::atomic<std::size_t> through = 0;
  lock.lock();
  std::vector<std::jthread> waiters;
  waiters.reserve(threadIds.size());
  for (std::atomic<int>& id : threadIds) {
    waiters.emplace_back([&] {
      id = gettid();
      const std::lock_guard held(lock);
      ++through;
    });
  }
  EXPECT_TRUE(eventually([&] { return lock.parked() == std::ssize(threadIds); }));
  for (const std::atomic<int>& id : threadIds) EXPECT_TRUE(fallsAsleep(id));
  lock.unlock();
  waiters.clear();
  EXPECT_EQ(through, threadIds.size());
}

TEST(ParkingLock, IsHandedToALongWaiterAheadOfAThreadThatComesStraightBack) {
  ParkingLock lock;
  bool waiterWasIn = false;
  lock.lock();
  const std::jthread waiter([&] {
    const std::lock_guard held(lock);
    waiterWasIn = true;
  });
  EXPECT_TRUE(eventually([&] { return lock.isHandOffRequested(); }));
  lock.unlock();
  const std::lock_guard held(lock);
  EXPECT_TRUE(waiterWasIn);
}

TEST(PoolLocks, AThreadThatWaitsForOneLockDoesNotKeepTheOther) {
  detail::PoolLocks locks;
  std::optional<detail::WorkerLock> worker(std::in_place, locks);
  const std::jthread snapshot([&] { const detail::BothLocks both(locks); });
  EXPECT_TRUE(eventually([&] { return locks.work.lock.parked() == 1; }));
  const bool submitterGetsIn = locks.submit.lock.tryLock();
  EXPECT_TRUE(submitterGetsIn);
  worker.reset();
  if (!submitterGetsIn) return;

  EXPECT_TRUE(eventually([&] { return locks.submit.lock.parked() == 1; }));
  const bool workerGetsIn = locks.work.lock.tryLock();
  EXPECT_TRUE(workerGetsIn);
  if (workerGetsIn) locks.work.lock.unlock();
  locks.submit.lock.unlock();
}

TEST(PoolLocks, TakingBothCancelsTheSubmittersCredit) {
  detail::PoolLocks locks;
  detail::SubmitLock submit(locks);
  submit->credit = 5;
  {
    const detail::Unlocked unlocked(submit);
  }
  EXPECT_EQ(submit->credit, 5);
  EXPECT_EQ(detail::BothLocks(locks, std::move(submit))->credit, 0);
}

}  // namespace
}  // namespace livepool::test
