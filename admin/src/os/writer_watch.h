#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "os/file_descriptor.h"

namespace livepool::admin {

/// Knows whether some process has written to a file and not yet closed it. Content alone cannot
/// tell: the first half of a YAML file is often a valid one. Nor can events alone: setting a file's
/// time, as `touch -c -m` and `rsync` do, is reported like a write, and no close follows.
class WriterWatch {
 public:
  explicit WriterWatch(std::filesystem::path path);

  /// False if the kernel had no inotify instance left. Then no writer is ever seen.
  bool works() const { return static_cast<bool>(inotify_); }
  /// Whether `content`, which the caller has just read, is a writer's unfinished work. It also
  /// follows the path to whichever file it names now.
  bool isBeingWritten(std::string_view content);

 private:
  /// What has happened since the content last stood still.
  struct Activity {
    /// A writer closed the file, or another file took its name.
    bool saved = false;
    /// Reported as written to, and not saved since.
    bool modified = false;
    /// Opens less closes since the save. The kernel merges like events and does not say which opens
    /// are for writing, so this decides only what the content cannot.
    int opens = 0;
  };

  void readEvents();
  void note(std::uint32_t event);
  void followPath();
  void rewatch(int& watch, const std::filesystem::path& path);

  std::filesystem::path path_;
  std::filesystem::path target_;
  FileDescriptor inotify_;
  /// The folder's watch sees a file from its creation; the file's own sees through a bind mount.
  int folderWatch_ = -1;
  int fileWatch_ = -1;
  Activity activity_;
  /// Hashes of the content: at the last call, unless it may have changed since; and when it last
  /// stood still with no writer.
  std::optional<std::size_t> latest_;
  std::optional<std::size_t> settled_;
};

}  // namespace livepool::admin
