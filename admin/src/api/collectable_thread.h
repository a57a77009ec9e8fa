#pragma once

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <chrono>
#include <memory>
#include <vector>

#include "os/service_thread.h"

namespace livepool::admin {

/// Both count from the start of a collection.
struct CollectionLimits {
  /// How long scrapes wait for it.
  std::chrono::milliseconds wait{250};
  /// How long the figures of the one before stand in for it.
  std::chrono::milliseconds standIn{10'000};
};

/// Calls one of the program's collectables on a thread of its own, so that a scrape can go on
/// without it. Safe from any number of threads. The destructor waits for a call that is under way.
class CollectableThread {
 public:
  struct Figures {
    std::vector<prometheus::MetricFamily> families;
    /// If so, `families` is from an earlier collection, or empty.
    bool late = false;
  };

  CollectableThread(std::shared_ptr<prometheus::Collectable> collectable, CollectionLimits limits);

  /// Starts a collection, unless one is under way.
  void start() const;
  /// Throws a `Problem` of 500 if the collection was in time, and threw.
  Figures await() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
  CollectionLimits limits_;
  ServiceThread thread_;
};

}  // namespace livepool::admin
