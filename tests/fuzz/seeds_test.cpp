#include "support/process.h"
#include "targets.h"

namespace livepool::fuzz {
namespace {

TEST(FuzzSeeds, AreAcceptedOrRefusedAsTheirNamesSayAndKeepEveryProperty) {
  for (const auto& [name, target] : targets()) {
    int seeds = 0;
    for (const auto& seed : std::filesystem::directory_iterator(LIVEPOOL_SEEDS_DIR "/" + name)) {
      const bool good = !seed.path().filename().native().starts_with("bad-");
      EXPECT_EQ(target(test::readFile(seed.path())), good) << seed.path();
      ++seeds;
    }
    EXPECT_GE(seeds, 3) << name;
  }
}

}  // namespace
}  // namespace livepool::fuzz
