#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "support/gates.h"

namespace livepool::test {

/// A new, empty folder that is removed with all that it holds.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ / name; }
  /// Writes a file here, in place, and returns its path.
  std::string write(const std::string& name, const std::string& content) const;

 private:
  std::filesystem::path path_;
};

/// Throws if the file cannot be opened.
std::string readFile(const std::filesystem::path& path);

/// A loopback port for a program that cannot pick its own. The kernel gives it to nobody else
/// while this test program runs, and a server that sets `SO_REUSEADDR` can listen on it.
int freePort();

struct ProcessOptions {
  /// Added to the test's own environment.
  std::map<std::string, std::string> environment{};
  std::filesystem::path directory{};
  std::string input{};
};

/// A child process. It is killed, with its own children, when this object is destroyed, and alone
/// when the thread that started it ends.
class Process {
 public:
  /// Looks `command[0]` up on the PATH. A program that cannot be run exits with 127 and says why.
  explicit Process(const std::vector<std::string>& command, const ProcessOptions& options = {});
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }
  /// All that it has written so far to standard output, and to standard error.
  std::string output() const { return readFile(files_ / "output"); }
  std::string errors() const { return readFile(files_ / "errors"); }

  /// Waits until either stream matches the POSIX extended `pattern`, and returns its first group,
  /// or else the whole match. Throws, with both streams, if the process ends or time runs out
  /// first.
  std::string awaitOutput(const std::string& pattern, std::chrono::seconds limit = patience);
  void signal(int number);
  bool isRunning();
  /// The exit status, or 128 plus the signal that ended it. Throws if time runs out first.
  int wait(std::chrono::seconds limit = patience);

 private:
  [[noreturn]] void fail(const std::string& problem) const;

  TempDir files_;
  std::string program_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

struct Finished {
  int status = 0;
  std::string output;
  std::string errors;
};

/// For `EXPECT_EQ(result.status, 0) << result`.
std::ostream& operator<<(std::ostream& out, const Finished& finished);

/// Runs a command to its end.
Finished run(const std::vector<std::string>& command, const ProcessOptions& options = {},
             std::chrono::seconds limit = patience);

/// Runs a line as a user would type it.
inline Finished shell(const std::string& line, const ProcessOptions& options = {}) {
  return run({"bash", "-o", "pipefail", "-c", line}, options);
}

/// `command`, whose program is of this build, behind the emulator if this is a cross build.
std::vector<std::string> onTarget(const std::vector<std::string>& command);

}  // namespace livepool::test
