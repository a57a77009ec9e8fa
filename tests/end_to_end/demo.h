#pragma once

#include <string>
#include <vector>

#include "support/process.h"

namespace livepool::test {

/// The real livepool-demo, on a port of its own choice.
struct Demo {
  explicit Demo(std::vector<std::string> arguments = {}, const ProcessOptions& options = {})
      : process(commandWith(std::move(arguments)), options),
        address(process.awaitOutput("serving http://([^/]+)/")) {}

  /// The line that it tells the user to paste.
  std::string cure() { return process.awaitOutput("^  (curl -X PATCH .*/config)$"); }

  Process process;
  std::string address;

 private:
  static std::vector<std::string> commandWith(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {LIVEPOOL_DEMO, "--port", "0"});
    return arguments;
  }
};

}  // namespace livepool::test
