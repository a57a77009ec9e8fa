#pragma once

#include <livepool/admin_api.h>
#include <livepool/pool_collector.h>

#include <list>

#include "api/collectable_thread.h"

namespace livepool::admin {

/// `/metrics`: the pools' series and the program's own. A slow collectable holds up no other
/// series.
class MetricsPage {
 public:
  /// Throws `std::invalid_argument` for a bad label name or a null collectable.
  MetricsPage(const Registry& registry, const AdminApiOptions& options,
              CollectionLimits limits = {});

  HttpResponse render() const;

 private:
  PoolCollector pools_;
  std::list<CollectableThread> others_;
};

}  // namespace livepool::admin
