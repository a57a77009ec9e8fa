#include "pool/dropper.h"

namespace livepool::detail {

static_assert(static_cast<int>(NotRun::shutdown) == static_cast<int>(DropReason::shutdown));

TaskInfo Dropper::announce(Place place, const QueuedTask& queued, DropReason reason) const {
  TaskInfo task = infoOf(queued.meta);
  if (pool_.options.hooks.empty()) return task;
  const os::Nanos now = pool_.now();
  task.queueWait = os::elapsed(pool_.queue.readySince(place, now) - queued.heldFor, now);
  pool_.runner.dropped(task, reason);
  return task;
}

[[gnu::flatten]] void Dropper::drop(BothLocks& both, Place place, DropReason reason) {
  dropTogether(both, 1, {&place, 1}, reason, [&] {
    const QueuedTask task = pool_.queue.view(place);
    pool_.runner.finish(task.callable, announce(place, task, reason), static_cast<NotRun>(reason));
  });
}

void Dropper::dropExpired(BothLocks& both, const std::function<bool()>& goesOn) {
  // The time is read once, so that a stream of submissions cannot keep the caller here.
  const os::Nanos now = pool_.now();
  while (const Place place = pool_.queue.claimExpired(pool_.settings(both).expiredBefore(now))) {
    drop(both, place, DropReason::expired);
    if (goesOn && !goesOn()) return;
  }
}

void Dropper::dropIfUnattended(BothLocks& both) {
  // It looks before each task, since dropping one may bring a thread back.
  dropEach(both, "the loss of its last thread", [&] {
    return workers_.sizeWithStarting(both) == 0 ? pool_.queue.claimFirst() : Place{};
  });
}

}  // namespace livepool::detail
