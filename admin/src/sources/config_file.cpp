#include <livepool/config_file.h>

#include <optional>

#include "os/service_thread.h"
#include "os/writer_watch.h"
#include "sources/document_applier.h"

namespace livepool {
namespace admin {
namespace {

/// A change is in force after two of these at most.
constexpr std::chrono::milliseconds lookInterval{200};

/// What one look at the file found.
struct Sight {
  std::string text{};
  /// Why there is no text to use.
  std::string fault{};
  /// So that saving a refused file again, unchanged, offers it again.
  std::filesystem::file_time_type saved{};

  bool operator==(const Sight&) const = default;
};

/// Reads the file by its path at short intervals. Events alone would need a case for each way of
/// replacing it (a rename, a swapped symlink anywhere in the path, a network mount); reading needs
/// none, and the file is small.
class FileFollower {
 public:
  FileFollower(const Registry& registry, const std::filesystem::path& path,
               ConfigFileOptions options)
      : path_(std::filesystem::absolute(path)),
        writer_(path_),
        applier_(DocumentApplier::attach(
            registry, {ChangeSource::file, path, std::move(options.root), std::move(options.log)})),
        handled_(look()),
        previous_(handled_) {
    try {
      if (!handled_.fault.empty()) throw DocumentError(0, handled_.fault);
      applier_->apply(handled_.text);
    } catch (const DocumentError& error) {
      throw InvalidConfig(error.in(path.native()));
    }
    if (!writer_.works()) {
      applier_->log(path.native() + ": no inotify instance is left, so a writer that pauses " +
                    "cannot be seen; replace the file by renaming");
    }
  }

  void run(const StopSignal& stop) {
    while (stop.sleep(lookInterval)) {
      try {
        follow();
      } catch (const std::bad_alloc&) {
        continue;  // The next look tries again.
      }
    }
    applier_->detach();
  }

 private:
  /// Acts only on what two looks in a row agree on, so the moments within a save go unreported.
  void follow() {
    const Sight sight = look();
    if (std::exchange(previous_, sight) != sight || sight == handled_) return;
    if (sight.fault.empty()) {
      applier_->offer(sight.text);
    } else {
      applier_->report(DocumentError(0, sight.fault));
    }
    handled_ = sight;
  }

  Sight look() {
    Sight sight;
    std::error_code unknown;
    // Opening a pipe would block this thread, and with it the destructor.
    if (std::filesystem::is_other(path_, unknown)) return {.fault = "is not a regular file"};
    try {
      sight.text = readDocumentFile(path_);
      sight.saved = std::filesystem::last_write_time(path_, unknown);
    } catch (const DocumentError& error) {
      sight.fault = error.what();
    }
    return writer_.isBeingWritten(sight.text) ? Sight{.fault = "is still being written"} : sight;
  }

  std::filesystem::path path_;
  WriterWatch writer_;
  std::shared_ptr<DocumentApplier> applier_;
  Sight handled_;
  Sight previous_;
};

}  // namespace
}  // namespace admin

struct ConfigFile::Follower : admin::ServiceThread {
  using ServiceThread::ServiceThread;
};

ConfigFile::ConfigFile(const Registry& registry, const std::filesystem::path& path,
                       ConfigFileOptions options) {
  if (path.empty()) throw InvalidConfig("the config file's path is empty");
  const auto file = std::make_shared<admin::FileFollower>(registry, path, std::move(options));
  follower_ = std::make_unique<Follower>("livepool-file", [file](auto& stop) { file->run(stop); });
}

ConfigFile::~ConfigFile() = default;

}  // namespace livepool
