#pragma once

#include "admin/support/service.h"

namespace livepool::test {

/// Runs the real `livepool` binary.
inline Finished command(std::vector<std::string> arguments, const ProcessOptions& options = {}) {
  arguments.insert(arguments.begin(), LIVEPOOL_COMMAND);
  return run(arguments, options);
}

/// An address that this test program holds, and where nothing listens.
inline std::string deadUrl() { return "http://127.0.0.1:" + std::to_string(freePort()); }

inline ::testing::AssertionResult exits(const Finished& finished, int status,
                                        const std::string& text = {}) {
  const std::string& stream = status == 0 ? finished.output : finished.errors;
  if (finished.status == status && stream.contains(text)) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << finished;
}

}  // namespace livepool::test
