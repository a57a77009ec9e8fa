#include "os/writer_watch.h"

#include <gtest/gtest.h>

#include <fstream>

#include "support/process.h"

namespace livepool::test {
namespace {

namespace fs = std::filesystem;

struct Writers : ::testing::Test {
  Writers() { EXPECT_FALSE(seen()); }

  bool seen() { return watch.isBeingWritten(readFile(path)); }
  /// What each of several looks says, since the watch learns from one to the next.
  std::vector<bool> looks() { return {seen(), seen(), seen()}; }
  void save(const std::string& text) const { folder.write("pools.yaml", text); }
  void touch() const { ASSERT_EQ(run({"touch", "-c", "-m", path}).status, 0); }

  const std::vector<bool> never{false, false, false};
  const std::vector<bool> always{true, true, true};
  TempDir folder;
  std::string path = folder.write("pools.yaml", "first");
  admin::WriterWatch watch{path};
};

TEST_F(Writers, SettingTheTimeIsNoWrite) {
  touch();
  EXPECT_EQ(looks(), never);
  fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
  EXPECT_EQ(looks(), never);
}

TEST_F(Writers, NorIsItWhileAReaderHoldsTheFile) {
  const std::ifstream pager(path);
  touch();
  EXPECT_EQ(looks(), never);
  save("second");
  touch();
  EXPECT_EQ(looks(), never);
}

TEST_F(Writers, NorAtAnyMomentAfterASave) {
  for (int looksBetween = 0; looksBetween < 4; ++looksBetween) {
    save("saved " + std::to_string(looksBetween));
    readFile(path);
    for (int look = 0; look < looksBetween; ++look) EXPECT_FALSE(seen());
    touch();
    EXPECT_EQ(looks(), never) << looksBetween;
  }
  fs::rename(folder.write("new", "renamed"), path);
  touch();
  EXPECT_EQ(looks(), never);
}

TEST_F(Writers, OneIsSeenUntilItClosesWhateverElseHappensToTheFile) {
  std::ofstream writer(path);
  writer << "half" << std::flush;
  EXPECT_EQ(looks(), always);
  touch();
  fs::permissions(path, fs::perms::owner_all);
  EXPECT_EQ(looks(), always);
  writer.close();
  EXPECT_EQ(looks(), never);
}

TEST_F(Writers, OneIsSeenAtAnyMomentAfterASave) {
  for (int looksBetween = 0; looksBetween < 4; ++looksBetween) {
    save("saved " + std::to_string(looksBetween));
    for (int look = 0; look < looksBetween; ++look) EXPECT_FALSE(seen());
    std::ofstream writer(path);
    writer << "half" << std::flush;
    EXPECT_EQ(looks(), always) << looksBetween;
  }
}

TEST_F(Writers, OneThatStartsJustAfterTheFileWasReadIsSeenAtTheNextLook) {
  const std::string before = readFile(path);
  std::ofstream writer(path);
  writer << "half" << std::flush;
  EXPECT_FALSE(watch.isBeingWritten(before));
  EXPECT_EQ(looks(), always);
}

TEST_F(Writers, OneThatOpenedTheFileBeforeTheWatchBeganIsSeen) {
  std::ofstream writer(path, std::ios::app);
  admin::WriterWatch late(path);
  EXPECT_FALSE(late.isBeingWritten(readFile(path)));
  writer << " and half" << std::flush;
  for (int look = 0; look < 3; ++look) EXPECT_TRUE(late.isBeingWritten(readFile(path)));
}

}  // namespace
}  // namespace livepool::test
