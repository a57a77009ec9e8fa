#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "control/config_layers.h"

namespace livepool::detail {

/// The one path of every change to a pool's config: compare the revision, validate, apply, record.
class ConfigStore {
 public:
  /// The pool whose config this is.
  class Subject {
   public:
    /// Throws `PoolShutDown` if the pool takes no more changes.
    virtual void requireRunning() const = 0;
    /// Gets what `next` will need, or throws. Nothing has changed yet.
    virtual void prepareFor(const ConfigLayers& next) = 0;
    /// Puts `layers` in force as one step. Runs none of the program's code.
    virtual void adopt(const ConfigLayers& layers) noexcept = 0;
    /// Follows up a change, with no lock held. `line` describes it, for the log.
    virtual void changed(const ConfigRevision& revision, const std::string& line) = 0;

   protected:
    ~Subject() = default;
  };

  /// Tests give their own.
  using Clock = std::function<Deadline()>;

  ConfigStore(const ConfigRules& rules, const PoolConfig& given, Subject& subject,
              Clock clock = std::chrono::steady_clock::now);

  ChangeResult change(const ConfigChange& change);
  /// Ends the temporary changes whose time is up.
  void revertIfDue();

  ConfigStatus status() const;
  ConfigLayers layers() const;
  std::vector<ConfigRevision> history() const;

 private:
  class ChangeLock;

  ConfigLayers layersAfter(const ConfigChange& change, ConfigRevision& entry) const;
  TemporaryChange asTemporary(const ConfigChange& change, const ConfigRevision& entry,
                              Deadline now) const;
  std::uint64_t rollBack(ConfigLayers& layers, std::uint64_t revision, Deadline now) const;
  ConfigRevision beginEntry(const ConfigChange& change) const;
  ChangeResult conclude(ConfigLayers next, ConfigRevision entry, const ConfigChange& change,
                        ChangeLock& changing);
  ConfigStatus statusOf(const ConfigLayers& layers, std::uint64_t revision) const;

  const ConfigRules& rules_;
  Subject& subject_;
  const Clock clock_;
  const std::uint64_t incarnation_;

  /// Held for a whole change, the program's `validate` included.
  std::mutex changing_;
  std::atomic<std::thread::id> changer_;

  /// Held only briefly, so that a slow `validate` stalls no scrape. Writers hold both mutexes.
  mutable std::mutex reading_;
  ConfigLayers layers_;
  /// Newest first, and never empty.
  std::list<ConfigRevision> history_;
};

}  // namespace livepool::detail
