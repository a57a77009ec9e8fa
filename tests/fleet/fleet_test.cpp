#include <csignal>

#include "fleet/cluster.h"

namespace livepool::test {
namespace {

TEST(TenProcesses, StartWithTheValueAndAllTakeAChange) {
  const EtcdCluster etcd;
  etcd.put(withCapacity(1));
  const TenInstances fleet(etcd);
  EXPECT_TRUE(fleet.convergeOn(1));
  etcd.put(withCapacity(2));
  EXPECT_TRUE(fleet.convergeOn(2));
}

TEST(TenProcesses, ConvergeAfterEtcdIsKilledAndRestartedWithOrWithoutItsData) {
  EtcdCluster etcd;
  for (int i = 1; i <= 5; ++i) etcd.put(withCapacity(i));
  const TenInstances fleet(etcd);
  ASSERT_TRUE(fleet.convergeOn(5));
  for (const bool wiped : {false, true}) {
    etcd.kill(0);
    ASSERT_TRUE(fleet.allReport(0));
    // Without its data it counts revisions from 1 again, below where the instances had got to.
    etcd.restart(0, wiped);
    etcd.put(withCapacity(wiped ? 7 : 6));
    ASSERT_TRUE(fleet.convergeOn(wiped ? 7 : 6));
  }
}

TEST(TenProcesses, ConvergeAfterTheRevisionsThatTheyMissedAreCompacted) {
  EtcdCluster etcd;
  etcd.put(withCapacity(1));
  TenInstances fleet(etcd);
  ASSERT_TRUE(fleet.convergeOn(1));
  fleet.signal(SIGSTOP);
  etcd.kill(0);
  etcd.restart(0);
  etcd.put(withCapacity(2));
  etcd.put(withCapacity(3));
  etcd.control({"put", "unrelated", "value"});
  etcd.compact();
  fleet.signal(SIGCONT);
  EXPECT_TRUE(fleet.convergeOn(3));
  etcd.put(withCapacity(4));
  EXPECT_TRUE(fleet.convergeOn(4));
}

TEST(TenProcesses, ConvergeAfterTheirTokensExpire) {
  EtcdCluster etcd;
  etcd.put(withCapacity(1));
  etcd.requireLogin();
  const TenInstances fleet(etcd, {"root", "secret"});
  ASSERT_TRUE(fleet.convergeOn(1));
  std::this_thread::sleep_for(3s);  // a token's life, and etcd's sweep for expired ones
  etcd.put(withCapacity(2));
  EXPECT_TRUE(fleet.convergeOn(2));
  // Only a new request shows the token to etcd again.
  etcd.kill(0);
  etcd.restart(0);
  etcd.put(withCapacity(3));
  EXPECT_TRUE(fleet.convergeOn(3));
}

TEST(TenProcesses, ConvergeAfterTheirMemberOfThreeIsLost) {
  EtcdCluster etcd(3);
  etcd.put(withCapacity(1));
  const TenInstances fleet(etcd);
  ASSERT_TRUE(fleet.convergeOn(1));
  etcd.kill(0);
  etcd.put(withCapacity(2));
  EXPECT_TRUE(fleet.convergeOn(2));
}

}  // namespace
}  // namespace livepool::test
