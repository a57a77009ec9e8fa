#include "pool/idle_workers.h"

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

using detail::IdleWorkers;
using enum IdleWorkers::State;

class IdleWorkersTest : public ::testing::Test {
 protected:
  static constexpr int threads = 3;

  std::vector<const IdleWorkers::Member*> asleep() const {
    std::vector<const IdleWorkers::Member*> members;
    idle.forEachAsleep([&](const IdleWorkers::Member& member) { members.push_back(&member); });
    return members;
  }

  IdleWorkers idle;
  IdleWorkers::Member a, b, c;
};

TEST_F(IdleWorkersTest, CountsEveryWorkerThatIsNotBusy) {
  for (const IdleWorkers::State state : {available, spinning, polling, parked, notified}) {
    idle.set(a, state);
    EXPECT_EQ(idle.count(), 1);
    EXPECT_EQ(idle.hasSpinner(), state == spinning);
    EXPECT_EQ(idle.poller(), state == polling ? &a : nullptr);
  }
  idle.set(a, busy);
  EXPECT_EQ(idle.count(), 0);
  EXPECT_FALSE(idle.needsSearcher(threads));
  EXPECT_EQ(idle.chooseSearcher(), nullptr);
}

TEST_F(IdleWorkersTest, OneSearcherIsEnoughAndAWorkerThatIsMerelyAvailableIsNone) {
  idle.set(a, parked);
  for (const IdleWorkers::State state : {busy, available, spinning, notified, parked}) {
    idle.set(b, state);
    EXPECT_EQ(idle.needsSearcher(threads), state != spinning && state != notified);
  }
}

TEST_F(IdleWorkersTest, ThePollerIsLeftAloneOnlyWhileAnotherWorkerIsBusy) {
  idle.set(a, polling);
  idle.set(b, parked);
  EXPECT_FALSE(idle.needsSearcher(threads));
  idle.set(c, parked);
  EXPECT_TRUE(idle.needsSearcher(threads));
  EXPECT_EQ(idle.chooseSearcher(), &a);
  EXPECT_EQ(a.state, notified);
  EXPECT_FALSE(idle.needsSearcher(threads));
}

TEST_F(IdleWorkersTest, TheLastToParkIsWokenFirstAndParkingAgainKeepsAPlace) {
  for (IdleWorkers::Member* member : {&a, &b, &c, &a}) idle.set(*member, parked);
  EXPECT_THAT(asleep(), ElementsAre(&c, &b, &a));
  idle.set(b, busy);
  EXPECT_EQ(idle.chooseSearcher(), &c);
  EXPECT_EQ(idle.chooseSearcher(), &a);
  EXPECT_THAT(asleep(), IsEmpty());
  EXPECT_EQ(idle.count(), 2);
}

}  // namespace
}  // namespace livepool::test
