#include <livepool/testing.h>

#include "task/inline_run.h"

namespace livepool {

Admission InlineExecutor::dispatch(Task&& task) {
  if (!detail::InlineRun::hasStack()) detail::InlineRun::throwTooDeep();
  const detail::InlineRun nested;
  task();
  return Admission::ranInCaller;
}

}  // namespace livepool
