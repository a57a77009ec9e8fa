// How long ten processes take to have a change: from just before the put to the moment at which the
// last of them is seen, over its admin port, to have it. Needs etcd and etcdctl on the PATH.

#include <algorithm>
#include <cstdio>

#include "fleet/cluster.h"
#include "sources/etcd_client.h"

int main() {
  using namespace livepool::test;
  constexpr int changes = 50;
  constexpr double targetMilliseconds = 200;

  const EtcdCluster etcd;
  etcd.put(withCapacity(0));
  const TenInstances fleet(etcd);
  if (!fleet.convergeOn(0)) throw std::runtime_error("the instances never read the first value");
  livepool::admin::EtcdClient writer({.endpoints = etcd.endpoints(), .key = fleetKey});

  std::vector<double> times;
  for (int capacity = 1; capacity <= changes; ++capacity) {
    const auto old = writer.read();
    const auto took = timeOf([&] {
      writer.replace(old, withCapacity(capacity));
      for (const int port : fleet.ports()) {
        const auto hasIt = [&] {
          return fetch(port, {"GET", "/pools/orders/config"}).json()["queueCapacity"] == capacity;
        };
        if (!eventually(hasIt)) throw std::runtime_error("an instance missed a change");
      }
    });
    times.push_back(std::chrono::duration<double, std::milli>(took).count());
  }

  std::ranges::sort(times);
  std::printf(
      "Ten instances have a change from etcd in %.1f ms (median of %d; slowest %.1f ms). "
      "Target %.0f ms: %s\n",
      times[changes / 2], changes, times.back(), targetMilliseconds,
      times.back() <= targetMilliseconds ? "met" : "missed");
}
