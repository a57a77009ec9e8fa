/* The wake-up protocol of `BasicPool<FifoQueue>`, for the spin model checker. `run` checks it.
 *
 * One `atomic` block is one hold of the submit lock, the worker lock or both. An `inline` stands
 * for the function of its name in executor/src/pool, or says what it stands for. Whatever the code
 * decides by a clock or a heuristic (to spin, to back off, that the keep-alive is over, that the
 * queue has to grow) is a free choice here, so every timing is covered. Any task may block for
 * ever, and any sleep may last for ever, so neither a worker that comes back nor a timeout can hide
 * a lost wake-up.
 *
 * Left out: the scheduler, priorities, timeouts of tasks, inline runs, follow-up work,
 * `discardOldest`, threads that are made to exit, the destructor's wait, failed allocations, and
 * the memory model. So are a second key, the capacity of a `KeyedExecutor`, and cancelling a task
 * that is neither queued nor held. It finds states in which the pool is wrong or stuck, not loops
 * in which it stays busy.
 *
 * A scenario is a set of these macros:
 *   WORKERS       the largest maximum size, 2 or 3. Every valid config up to it is tried.
 *   TASKS         shared between the two submitters, 2 to 5
 *   HELD          how many of them, the last 2 or 3, go through one key of a `KeyedExecutor`
 *   APART         one submitter has all the keyed tasks, and the other all the rest
 *   BLOCK         the handler is `block`, not `abort`
 *   RESERVE       a submission may reserve its place while it makes its task
 *   FAIL          creating a thread may fail, and so may making a task
 *   CANCEL        another thread cancels a queued or held task
 *   PRESTART, RECONFIGURE, SHUTDOWN    what the controller does meanwhile, in this order
 *   CLOSE         in place of SHUTDOWN: the shutdown of a destructor that cannot wait
 * Each BUG_ macro plants one fault.
 */

#include "state.pml"
#include "core.pml"
#include "key.pml"
#include "workers.pml"
#include "submitters.pml"
#include "controller.pml"
#include "at_rest.pml"

init {
  atomic {
    chooseConfig();
    submitterAt[0] = firstStepOf(firstTurnOf(0));
    submitterAt[1] = firstStepOf(firstTurnOf(1));
    run Worker(0);
    run Worker(1);
#if WORKERS > 2
    run Worker(2);
#endif
    run Retirement();
    run Submitter(0);
    run Submitter(1);
#ifdef HELD
    run Handover(firstKeyed + 1);
#if HELD > 2
    run Handover(firstKeyed + 2);
#endif
    run UnrunEnd();
#ifdef FAIL
    run UnattendedDrop();
#endif
#endif
#ifdef CANCEL
    run Canceller();
#endif
    run Controller()
  }
  /* `timeout` holds once no thread can take a step. */
  atomic { timeout -> checkAtRest() }
}
