#pragma once

#include <livepool/keyed_executor.h>

#include "executor/fixtures.h"

namespace livepool::test {

/// Takes `key` until the gate opens.
inline Gate occupy(KeyedExecutor<int>& keyed, int key) {
  const Gate gate;
  keyed.execute(key, gate.task());
  EXPECT_TRUE(gate.reachedBy(1));
  return gate;
}

}  // namespace livepool::test
