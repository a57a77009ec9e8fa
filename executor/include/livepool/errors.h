#pragma once

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace livepool {

/// A config that a pool refuses. Nothing was changed.
class InvalidConfig : public std::invalid_argument {
 public:
  /// `what()` is "<field>: <problem>". The problem should say what would be accepted.
  InvalidConfig(std::string field, const std::string& problem)
      : std::invalid_argument(field.empty() ? problem : field + ": " + problem),
        field_(std::move(field)) {}
  /// For a veto that no one field is to blame for.
  explicit InvalidConfig(const std::string& problem) : std::invalid_argument(problem) {}

  /// The field at fault, or empty.
  const std::string& field() const noexcept { return field_; }
  /// `what()` without the field.
  std::string problem() const { return what() + (field_.empty() ? 0 : field_.size() + 2); }

 private:
  std::string field_;
};

/// A change that is valid only while a temporary one is in force, and would outlast it.
class ChangeTooLong : public InvalidConfig {
 public:
  ChangeTooLong(const InvalidConfig& cause, std::chrono::nanoseconds longest,
                std::uint64_t revision)
      : InvalidConfig(cause), longest_(longest), revision_(revision) {}

  std::chrono::nanoseconds longest() const noexcept { return longest_; }
  /// That of the temporary change, for `ConfigChange::revertWith`.
  std::uint64_t revision() const noexcept { return revision_; }

 private:
  std::chrono::nanoseconds longest_;
  std::uint64_t revision_;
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
