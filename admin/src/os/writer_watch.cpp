#include "os/writer_watch.h"

#include <sys/inotify.h>
#include <sys/stat.h>

#include <cstdint>
#include <cstring>
#include <utility>

namespace livepool::admin {
namespace {

/// After each of these, the name no longer has a writer that we know of.
constexpr std::uint32_t writerGone = IN_CLOSE_WRITE | IN_MOVED_TO | IN_MOVED_FROM | IN_DELETE;

/// Setting a file's time, as `rsync` does, is reported like a write, and no close follows. Only a
/// real write leaves the two times equal.
bool wasLastChangedByWriting(const std::filesystem::path& path) {
  struct stat file{};
  return ::stat(path.c_str(), &file) == 0 && file.st_mtim.tv_sec == file.st_ctim.tv_sec &&
         file.st_mtim.tv_nsec == file.st_ctim.tv_nsec;
}

}  // namespace

WriterWatch::WriterWatch(std::filesystem::path path)
    : path_(std::move(path)), inotify_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  isBeingWritten();
}

bool WriterWatch::isBeingWritten() {
  if (!works()) return false;
  readEvents();
  std::error_code missing;
  if (auto target = std::filesystem::canonical(path_, missing); !missing && target != target_) {
    target_ = std::move(target);
    open_ = false;
  }
  rewatch(folderWatch_, target_.parent_path());
  rewatch(fileWatch_, target_);
  return open_ && wasLastChangedByWriting(target_);
}

void WriterWatch::readEvents() {
  char buffer[4096];
  for (ssize_t size = 0; (size = ::read(inotify_.get(), buffer, sizeof buffer)) > 0;) {
    for (const char* at = buffer; at < buffer + size;) {
      inotify_event event{};
      std::memcpy(&event, at, sizeof event);
      const char* name = at + sizeof event;
      at = name + event.len;

      const bool named = event.wd == folderWatch_ && event.len > 0 && target_.filename() == name;
      if (named || event.wd == fileWatch_) {
        open_ = (event.mask & IN_MODIFY) != 0;
        // The file that we watched has lost the name, and what happens to it now is not our affair.
        if (named && (event.mask & writerGone & ~IN_CLOSE_WRITE) != 0) {
          ::inotify_rm_watch(inotify_.get(), std::exchange(fileWatch_, -1));
        }
      }
      // The close may be among the events that were lost.
      if ((event.mask & IN_Q_OVERFLOW) != 0) open_ = false;
    }
  }
}

void WriterWatch::rewatch(int& watch, const std::filesystem::path& path) {
  const int current =
      ::inotify_add_watch(inotify_.get(), path.c_str(), IN_MODIFY | IN_EXCL_UNLINK | writerGone);
  if (watch >= 0 && watch != current) ::inotify_rm_watch(inotify_.get(), watch);
  watch = current;
}

}  // namespace livepool::admin
