#include <livepool/detail/timed_wait.h>
#include <livepool/etcd_source.h>

#include <algorithm>
#include <condition_variable>
#include <random>

#include "os/service_thread.h"
#include "sources/document_applier.h"
#include "sources/etcd_client.h"

namespace livepool {
namespace admin {
namespace {

using namespace std::chrono_literals;

constexpr auto shortestPause = 25ms;
constexpr auto longestPause = 2000ms;

/// Reads the key, then watches from that revision; after any trouble it starts over. That one cure
/// covers a restart, compaction, an expired token, a lost member and a restore from a backup.
class EtcdFollower {
 public:
  EtcdFollower(const Registry& registry, const EtcdSourceOptions& options)
      : client_(options),
        applier_(DocumentApplier::attach(
            registry, {ChangeSource::etcd, options.key, options.root, options.log})) {
    applier_->announce();
  }

  /// Returns when the first value is applied, every member has failed, or `limit` has passed.
  void awaitStart(Duration limit) {
    std::unique_lock lock(startMutex_);
    if (!detail::waitUntil(started_, lock, detail::deadlineAfter(limit),
                           [&] { return !starting_; }))
      applier_->reportLink("etcd has not answered yet");
  }

  void run(const StopSignal& stop) {
    std::chrono::milliseconds pause{0};
    while (stop.sleep(pause)) {
      try {
        const EtcdValue value = client_.read();
        if (!seenAny_ || value.text != last_) take(value.text);
        client_.watch(value, {.established = [&] { onEstablished(); },
                              .changed = [&](const auto& text) { take(text); }});
      } catch (const std::exception& error) {
        // A dropped stream, or the loss of one member among several, is not worth a report.
        if (!stop.raised() && ++failures_ > client_.memberCount()) reportLink(error.what());
      }
      pause = nextPause();
    }
    applier_->detach();
  }

  void interrupt() { client_.interrupt(); }

 private:
  void take(const std::optional<std::string>& text) {
    if (text) {
      applier_->offer(*text);
    } else {
      applier_->report(DocumentError(0, "is not in etcd"));
    }
    seenAny_ = true;
    last_ = text;
  }

  void onEstablished() {
    failures_ = 0;
    reportLink("");
  }

  void reportLink(const std::string& failure) {
    const std::lock_guard lock(startMutex_);
    applier_->reportLink(failure);
    starting_ = false;
    started_.notify_all();
  }

  /// Doubles with each round of the members, and varies, so that a fleet does not return as one.
  std::chrono::milliseconds nextPause() {
    const auto rounds = std::min<std::size_t>(failures_ / client_.memberCount(), 10);
    const auto pause = std::min(shortestPause * (1 << rounds), longestPause);
    return pause * std::uniform_int_distribution(50, 100)(random_) / 100;
  }

  EtcdClient client_;
  std::shared_ptr<DocumentApplier> applier_;
  std::minstd_rand random_{std::random_device()()};
  /// In a row, since a watch was last established.
  std::size_t failures_ = 0;
  bool seenAny_ = false;
  std::optional<std::string> last_;

  std::mutex startMutex_;
  bool starting_ = true;
  std::condition_variable started_;
};

}  // namespace
}  // namespace admin

struct EtcdSource::Follower : admin::ServiceThread {
  using ServiceThread::ServiceThread;
};

EtcdSource::EtcdSource(const Registry& registry, const EtcdSourceOptions& options) {
  const auto etcd = std::make_shared<admin::EtcdFollower>(registry, options);
  follower_ = std::make_unique<Follower>(
      "livepool-etcd", [etcd](auto& stop) { etcd->run(stop); }, [etcd] { etcd->interrupt(); });
  etcd->awaitStart(options.startTimeout);
}

EtcdSource::~EtcdSource() = default;

}  // namespace livepool
