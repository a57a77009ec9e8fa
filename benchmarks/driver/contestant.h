#pragma once

#include <sys/types.h>

#include <cstdio>
#include <optional>
#include <string>

namespace bench {

/// A process that answers one request at a time, and sleeps while the others run.
class Contestant {
 public:
  explicit Contestant(const std::string& shellCommand);
  ~Contestant();
  Contestant(const Contestant&) = delete;
  Contestant& operator=(const Contestant&) = delete;

  /// Nothing, if it cannot run that workload. Throws if it has died, as it does after a failed
  /// check.
  std::optional<double> ask(const std::string& request);

 private:
  std::string command_;
  pid_t pid_;
  std::FILE* requests_;
  std::FILE* answers_;
};

}  // namespace bench
