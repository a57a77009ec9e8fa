#include "os/writer_watch.h"

#include <sys/inotify.h>

#include <cstring>
#include <functional>
#include <utility>

namespace livepool::admin {
namespace {

constexpr std::uint32_t replaced = IN_MOVED_TO | IN_MOVED_FROM | IN_DELETE;
constexpr std::uint32_t watched = IN_OPEN | IN_MODIFY | IN_CLOSE | replaced | IN_EXCL_UNLINK;
/// After each of these, the name no longer has a writer that we know of. An overflow may have lost
/// the close.
constexpr std::uint32_t writerGone = IN_CLOSE_WRITE | replaced | IN_Q_OVERFLOW;

}  // namespace

WriterWatch::WriterWatch(std::filesystem::path path)
    : path_(std::move(path)), inotify_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  if (works()) followPath();
}

bool WriterWatch::isBeingWritten(std::string_view content) {
  if (!works()) return false;
  readEvents();
  followPath();
  const std::size_t hash = std::hash<std::string_view>()(content);
  // Only its time was set if the content is as it was, or if nobody holds it open after a save.
  const bool onlyTouched = hash == settled_ || (activity_.saved && activity_.opens == 0);
  if (activity_.modified && !onlyTouched) return true;
  // Content is read before its events, so it takes two calls to know that the two belong together.
  if (std::exchange(latest_, hash) == hash || !settled_) {
    settled_ = hash;
    activity_ = {};
  }
  return false;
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
      if (named || event.wd == fileWatch_ || (event.mask & IN_Q_OVERFLOW) != 0) note(event.mask);
      // The file that we watched has lost the name, and what happens to it now is not our affair.
      if (named && (event.mask & replaced) != 0) {
        ::inotify_rm_watch(inotify_.get(), std::exchange(fileWatch_, -1));
      }
    }
  }
}

void WriterWatch::note(std::uint32_t event) {
  if ((event & IN_OPEN) != 0) ++activity_.opens;
  if ((event & IN_CLOSE_NOWRITE) != 0 && activity_.opens > 0) --activity_.opens;
  if ((event & IN_MODIFY) != 0) activity_.modified = true;
  if ((event & writerGone) != 0) activity_ = {.saved = true};
  if ((event & (IN_MODIFY | writerGone)) != 0) latest_.reset();
}

void WriterWatch::followPath() {
  std::error_code missing;
  if (auto target = std::filesystem::canonical(path_, missing); !missing && target != target_) {
    target_ = std::move(target);
    note(IN_MOVED_TO);
  }
  rewatch(folderWatch_, target_.parent_path());
  rewatch(fileWatch_, target_);
}

void WriterWatch::rewatch(int& watch, const std::filesystem::path& path) {
  const int current = ::inotify_add_watch(inotify_.get(), path.c_str(), watched);
  if (watch >= 0 && watch != current) ::inotify_rm_watch(inotify_.get(), watch);
  watch = current;
}

}  // namespace livepool::admin
