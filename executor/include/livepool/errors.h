#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace livepool {

/// A config that a pool refuses. Nothing was changed.
class InvalidConfig : public std::invalid_argument {
 public:
  /// `what()` is "<field>: <problem>". The problem should say what would be accepted.
  InvalidConfig(std::string field, const std::string& problem)
      : std::invalid_argument(field + ": " + problem), field_(std::move(field)) {}
  /// For a veto that no one field is to blame for.
  explicit InvalidConfig(const std::string& problem) : std::invalid_argument(problem) {}

  /// The field at fault, or empty.
  const std::string& field() const noexcept { return field_; }

 private:
  std::string field_;
};

/// A change to a pool that has been shut down.
class PoolShutDown : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A conditional change found that another came first.
class RevisionMismatch : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A task was not accepted. The message has the pool's name and figures, and what to change.
class RejectedExecution : public std::runtime_error {
 public:
  RejectedExecution(const std::string& message, bool shutDown)
      : std::runtime_error(message), shutDown_(shutDown) {}

  /// True if the pool was shut down, so that trying again is useless; false if it was saturated.
  bool isShutDown() const noexcept { return shutDown_; }

 private:
  bool shutDown_;
};

/// Thrown in place of the result of a task that never ran. The message says why.
class TaskCancelled : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A timed `invokeAny` had no result by its deadline.
class TimedOut : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace livepool
