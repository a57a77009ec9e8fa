#include <numeric>
#include <random>

#include "executor/parts/queue_driver.h"
#include "queues/fifo_queue.h"
#include "queues/timer_queue.h"

namespace livepool::test {
namespace {

using detail::FifoQueue;
using detail::TimerQueue;

std::vector<int> upTo(int count) {
  std::vector<int> numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// What every queue must do. A new one joins this list.

template <class Queue>
class AnyQueue : public ::testing::Test, public QueueDriver<Queue> {};
using Queues = ::testing::Types<FifoQueue, TimerQueue>;
TYPED_TEST_SUITE(AnyQueue, Queues, );

TYPED_TEST(AnyQueue, GivesEqualTasksInOrderAcrossItsBlocksOfMemory) {
  for (const int number : upTo(5000)) this->add(number);
  EXPECT_GT(this->allocations, 2);
  EXPECT_THAT(this->list(), SizeIs(5000));
  EXPECT_EQ(this->drain(), upTo(5000));
  EXPECT_FALSE(this->queue.oldestReady(0));
}

TYPED_TEST(AnyQueue, ReusesItsMemoryInASteadyFlow) {
  for (const int number : upTo(20'000)) {
    this->add(number);
    ASSERT_EQ(this->finish(this->queue.claimNext(this->always)), number);
  }
  EXPECT_LE(this->allocations, 2);
}

TYPED_TEST(AnyQueue, KeepsEveryAttributeOfATask) {
  const std::string longest(255, 'n');
  for (const std::string& name : {std::string(), std::string("x"), longest}) {
    for (const os::Nanos heldFor : {0, 77}) {
      this->add(1, {.task = {name, Priority::high}, .heldFor = heldFor});
      const Place place = this->queue.claimFirst();
      const detail::QueuedTask task = this->queue.view(place);
      EXPECT_EQ(task.meta.name(), name);
      EXPECT_EQ(task.meta.priority(), Priority::high);
      EXPECT_THAT(task.meta.site().file_name(), HasSubstr("queue_driver.h"));
      EXPECT_EQ(task.heldFor, heldFor);
      this->finish(place);
    }
  }
}

TYPED_TEST(AnyQueue, AClaimedTaskStaysValidWhileOthersComeAndGo) {
  this->add(-7);
  const Place kept = this->queue.claimFirst();
  for (const int number : upTo(5000)) this->add(number);
  EXPECT_THAT(this->drain(), SizeIs(5000));
  EXPECT_EQ(this->finish(kept), -7);
}

TYPED_TEST(AnyQueue, AClaimPassesOverATaskThatIsBeingCancelled) {
  Future<void> first = this->addWithFuture(1);
  this->add(2);
  Future<void> third = this->addWithFuture(3);
  this->add(4);
  EXPECT_TRUE(third.cancel());
  this->duringCancel = [&] { EXPECT_THAT(this->drain(), ElementsAre(2, 4)); };
  EXPECT_TRUE(first.cancel());
  EXPECT_THAT(this->drain(), IsEmpty());
}

TYPED_TEST(AnyQueue, CanBeEmptiedDuringAListing) {
  for (const int number : upTo(5000)) this->add(number);
  EXPECT_THAT(this->list([&] { this->drain(); }).size(),
              AllOf(::testing::Gt(0U), ::testing::Lt(5000U)));
}

class Fifo : public ::testing::Test, public QueueDriver<FifoQueue> {
 protected:
  static Options at(Priority priority, os::Nanos now = 0) {
    return {.task = {.priority = priority}, .now = now};
  }
};

TEST_F(Fifo, HigherPrioritiesGoFirstAlsoWhenAllAreClaimed) {
  const auto fill = [&] {
    int number = 0;
    for (const Priority priority :
         {Priority::low, Priority::normal, Priority::high, Priority::normal})
      add(number++, at(priority));
  };
  fill();
  EXPECT_THAT(drain(), ElementsAre(2, 1, 3, 0));
  fill();
  std::vector<Place> places;
  places.reserve(4);
  queue.claimAll(1, places);
  std::vector<int> claimed;
  std::ranges::transform(places, std::back_inserter(claimed),
                         [&](Place place) { return finish(place); });
  EXPECT_THAT(claimed, ElementsAre(1, 3, 0));
  EXPECT_THAT(drain(), ElementsAre(2));
}

TEST_F(Fifo, AnExpiredTaskIsNotNextAndIsFoundInAnyLane) {
  add(1, at(Priority::low, 10));
  add(2, at(Priority::normal, 20));
  add(3, {.now = 30, .heldFor = 29});
  EXPECT_EQ(queue.oldestReady(100), 10);
  EXPECT_THAT(list(), UnorderedElementsAre(10, 20, 1));
  EXPECT_FALSE(queue.claimNext(21));
  EXPECT_EQ(finish(queue.claimExpired(21)), 1);
  EXPECT_EQ(finish(queue.claimExpired(21)), 2);
  EXPECT_FALSE(queue.claimExpired(21)) << "the wait behind a key does not count";
  EXPECT_EQ(finish(queue.claimNext(21)), 3);
}

TEST_F(Fifo, EvictsTheOldestOfTheLowestPriorityButNoFollowUp) {
  add(1, at(Priority::high));
  add(2, {.isFollowUp = true});
  add(3);
  add(4, at(Priority::low));
  EXPECT_EQ(finish(queue.claimEvictable(Priority::normal)), 4);
  EXPECT_EQ(finish(queue.claimEvictable(Priority::normal)), 3);
  EXPECT_FALSE(queue.claimEvictable(Priority::normal));
  EXPECT_THAT(drain(), ElementsAre(1, 2));
}

TEST_F(Fifo, AListingEndsThoughTasksKeepComing) {
  for (const int number : upTo(2000)) add(number);
  const auto addMore = [&] {
    for (const int number : upTo(2000)) add(number);
  };
  EXPECT_LT(list(addMore).size(), 2000 + detail::Listing::longestSlice);
}

TEST_F(Fifo, ItsTailsChangeWithEachPush) {
  add(0);
  const auto before = queue.tails();
  drain();
  EXPECT_EQ(queue.tails(), before);
  add(1);
  EXPECT_NE(queue.tails(), before);
}

class Timers : public ::testing::Test, public QueueDriver<TimerQueue> {
 protected:
  static Options in(Duration delay) { return {.timing = {.delay = delay}}; }
};

TEST_F(Timers, AreHeldUntilTheyFallDue) {
  EXPECT_EQ(queue.nextDue(), detail::never);
  add(1, in(1h));
  EXPECT_GT(queue.nextDue(), detail::deadlineAfter(59min));
  EXPECT_FALSE(queue.oldestReady(0));
  add(2);
  EXPECT_TRUE(queue.oldestReady(0));
  EXPECT_THAT(drain(), ElementsAre(2));
  EXPECT_EQ(finish(queue.claimFirst()), 1);
}

TEST_F(Timers, StayInOrderWhateverIsCancelled) {
  std::mt19937 random(13);
  std::vector<int> hours = upTo(3000);
  std::ranges::shuffle(hours, random);
  std::vector<Future<void>> futures;
  futures.reserve(hours.size());
  for (const int hour : hours) futures.push_back(addWithFuture(hour, in(hour * 1h)));
  std::vector<int> expected;
  for (std::size_t i = 0; i < hours.size(); ++i) {
    if (random() % 3 != 0) {
      futures[i].cancel();
    } else {
      expected.push_back(hours[i]);
    }
  }
  std::ranges::sort(expected);
  for (const int hour : expected) ASSERT_EQ(finish(queue.claimFirst()), hour);
  EXPECT_FALSE(queue.claimFirst());
}

TEST_F(Timers, ClaimMatchingFindsEachMatchThoughTheHeapShifts) {
  for (const int number : upTo(1000))
    add(number, {.timing = {.delay = (number * 7919 % 1000) * 1h}, .isFollowUp = number % 2 == 0});
  const auto isFollowUp = [](detail::Timer& timer) { return timer.record().isFollowUp(); };
  int found = 0;
  for (; const Place place = queue.claimMatching(isFollowUp); ++found)
    EXPECT_EQ(finish(place) % 2, 0);
  EXPECT_EQ(found, 500);
  EXPECT_FALSE(queue.contains(isFollowUp));
  EXPECT_TRUE(queue.contains(std::not_fn(isFollowUp)));
}

TEST_F(Timers, APeriodicOneGoesBackUnlessItWasCancelledDuringItsRun) {
  Future<void> future = addWithFuture(1);
  detail::FutureAccess::state(future).markRepeating();
  const detail::Deadline next = detail::deadlineAfter(1h);
  EXPECT_TRUE(queue.requeue(queue.claimFirst(), *this, next));
  EXPECT_EQ(queue.nextDue(), next);
  const Place running = queue.claimFirst();
  future.cancel();
  EXPECT_FALSE(queue.requeue(running, *this, next));
  finish(running);
}

}  // namespace
}  // namespace livepool::test
