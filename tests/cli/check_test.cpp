#include "cli/command.h"

namespace livepool::test {
namespace {

struct CheckedFiles : ::testing::Test {
  Finished check(const std::string& text, const std::string& root = "pools") const {
    return command({"check", folder.write("app.yaml", text), "--root", root});
  }

  TempDir folder;
};

TEST_F(CheckedFiles, OneThatLoadsWithDoubtsFailsWithEachOfThem) {
  const Finished checked = check(R"(spring.config.activate.on-profile: staging
pools:
  mail:
    thread-name-prefix: ${service}-mail-
    rejection-policy: ${policy}
)");
  EXPECT_TRUE(exits(checked, 1, "app.yaml:1: these pools belong to the Spring profile 'staging'"));
  EXPECT_TRUE(exits(checked, 1, "app.yaml:4: mail: threadNamePrefix: '${service}-mail-' has a"));
  EXPECT_TRUE(exits(checked, 1, "app.yaml:5: mail: rejectHandler: '${policy}' has a placeholder"));
  EXPECT_EQ(checked.output, "");
}

TEST_F(CheckedFiles, ProfilesAndPlaceholdersOfOtherSectionsAreNoFault) {
  EXPECT_TRUE(exits(check("pools: {mail: {}}\n---\nspring.profiles: dev\nport: ${PORT}\n"), 0,
                    "app.yaml is valid"));
}

TEST_F(CheckedFiles, OneInAnotherFormatOrLayoutFailsWithItsName) {
  EXPECT_TRUE(exits(check("pools.mail.max-size=8\n"), 1, "a .properties file"));
  EXPECT_TRUE(exits(check("pools:\n- name: mail\n"), 1, "a list of pools"));
  EXPECT_TRUE(
      exits(check("spring.task.execution:\n  thread-name-prefix: a-\n", "spring.task.execution"), 1,
            "app.yaml:2: this is Spring Boot's layout"));
}

}  // namespace
}  // namespace livepool::test
