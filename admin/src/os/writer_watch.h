#pragma once

#include <filesystem>

#include "os/file_descriptor.h"

namespace livepool::admin {

/// Knows whether some process has written to a file and not yet closed it. Content alone cannot
/// tell: the first half of a YAML file is often a valid one.
class WriterWatch {
 public:
  explicit WriterWatch(std::filesystem::path path);

  /// False if the kernel had no inotify instance left. Then no writer is ever seen.
  bool works() const { return static_cast<bool>(inotify_); }
  /// As of this call. It also follows the path to whichever file it names now.
  bool isBeingWritten();

 private:
  void readEvents();
  void rewatch(int& watch, const std::filesystem::path& path);

  std::filesystem::path path_;
  std::filesystem::path target_;
  FileDescriptor inotify_;
  /// The folder's watch sees a file from its creation; the file's own sees through a bind mount.
  int folderWatch_ = -1;
  int fileWatch_ = -1;
  bool open_ = false;
};

}  // namespace livepool::admin
