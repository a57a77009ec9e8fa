#pragma once

#include <livepool/log.h>
#include <livepool/registry.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/document.h"

namespace livepool::admin {

/// Brings a registry's pools in line with each version of one document, from a file or from etcd,
/// and keeps that source's log lines and gauges. Safe from any thread.
class DocumentApplier {
 public:
  struct Options {
    ChangeSource source;
    /// The path or the key.
    std::string origin;
    std::string root;
    Log log;
  };

  /// From now on, a pool that is added gets its section of the last good document.
  static std::shared_ptr<DocumentApplier> attach(const Registry& registry, Options options);
  DocumentApplier(const Registry& registry, Options options);

  /// Gives each pool its section. The pool keeps it as a layer, and acts on what is new in it.
  /// Throws `DocumentError`, and changes no pool, if the text is bad or any pool refuses it.
  void apply(std::string_view text);
  /// For a source that may answer late: takes its place among each pool's sources now.
  void announce();
  /// As `apply`, but it reports a failure instead of throwing it.
  void offer(std::string_view text);
  /// The source has nothing usable. Logged, unless it is the fault that was reported last.
  void report(const DocumentError& fault);
  /// The source can be reached, or cannot for the reason given. Only a change is logged.
  void reportLink(const std::string& failure);
  void log(const std::string& line) const noexcept;

  /// Once this returns, no pool is changed and nothing is logged.
  void detach();

 private:
  /// What it takes to bring one pool up to date.
  struct Step {
    ManagedPool& pool;
    Section section;
    ConfigChange change;
  };

  void adopt(ManagedPool& pool);
  Step plan(ManagedPool& pool, const std::optional<Document>& document) const;
  static void take(const Step& step, bool dryRun);
  void publish();

  Registry registry_;
  const Options options_;
  std::shared_ptr<SourceHealth> health_;
  std::shared_ptr<Registry::PoolListener> listener_;

  /// Recursive, since a pool's `validate` or the log may add a pool.
  std::recursive_mutex mutex_;
  std::optional<Document> lastGood_;
  std::vector<std::string> unmatched_;
  std::string fault_;
  bool linkDown_ = false;
  bool detached_ = false;
};

}  // namespace livepool::admin
