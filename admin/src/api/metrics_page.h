#pragma once

#include <livepool/admin_api.h>
#include <livepool/pool_collector.h>

#include <memory>
#include <vector>

namespace livepool::admin {

/// `/metrics`: the pools' series and the program's own.
class MetricsPage {
 public:
  /// Throws `std::invalid_argument` for a bad label name or a null collectable.
  MetricsPage(const Registry& registry, const AdminApiOptions& options);

  HttpResponse render() const;

 private:
  PoolCollector pools_;
  std::vector<std::shared_ptr<prometheus::Collectable>> others_;
};

}  // namespace livepool::admin
