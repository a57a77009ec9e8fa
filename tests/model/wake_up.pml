/* The wake-up protocol of `QueuePool`, for the spin model checker. `run` checks it.
 *
 * One `atomic` block is one hold of the pool's locks, and each `inline` stands for the function of
 * the same name in executor/src/core or executor/src/queue. Whatever the code decides by a clock or
 * a heuristic (to spin, to stand aside, that the keep-alive is over) is a free choice here, so every
 * timing is covered. Any task may block for ever, and any sleep may last for ever, so neither a
 * worker that comes back nor a timeout can hide a lost wake-up.
 *
 * Left out: the scheduler, priorities, timeouts of tasks, inline runs, `discardOldest`, threads that
 * are made to exit, and the memory model. It finds states in which the pool is wrong or stuck, not
 * loops in which it stays busy.
 *
 * A scenario is a set of these macros:
 *   WORKERS       the largest maximum size, 2 or 3. Every valid config up to it is tried.
 *   TASKS         shared between the two submitters, 2 to 5
 *   BLOCK         the handler is `block`, not `abort`
 *   RESERVE       a submission may go through `enqueueByReservation`
 *   FAIL          creating a thread may fail
 *   CANCEL        another thread cancels a queued task
 *   PRESTART, RECONFIGURE, SHUTDOWN    what the controller does meanwhile, in this order
 * Each BUG_ macro plants one fault.
 */

#include "state.pml"
#include "core.pml"
#include "workers.pml"
#include "submitters.pml"
#include "controller.pml"
#include "at_rest.pml"

init {
  atomic {
    chooseConfig();
    run Worker(0);
    run Worker(1);
#if WORKERS > 2
    run Worker(2);
#endif
    run Retirement();
    run Submitter(0);
    run Submitter(1);
#ifdef CANCEL
    run Canceller();
#endif
    run Controller()
  }
  /* `timeout` holds once no thread can take a step. */
  atomic { timeout -> checkAtRest() }
}
