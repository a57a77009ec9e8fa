// What Spring's files may hold and livepool does not follow.

#include <gmock/gmock.h>

#include "admin/support/document_faults.h"
#include "config/document.h"
#include "config/patch.h"

namespace livepool::admin {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

const std::string pools = "pools:\n  orders: {core-size: 2}\n";

std::vector<std::string> doubtsIn(const std::string& text) {
  EXPECT_EQ(faultIn(text), "no fault");
  std::vector<std::string> doubts;
  for (const auto& doubt : doubtsAbout(text, "pools")) doubts.push_back(doubt.in("f"));
  return doubts;
}

TEST(SpringFiles, PoolsUnderAProfileLoadWithADoubtThatNamesIt) {
  const std::pair<std::string, std::string> cases[] = {
      {"spring:\n  config:\n    activate:\n      on-profile: dev\n", "f:4: % profile 'dev'"},
      {"a: 1\n---\nspring.config.activate.on-profile: '!prod'\n", "f:3: % profile '!prod'"},
      {"spring:\n  config.activate: {onProfile: [dev, qa]}\n", "f:2: % profile 'dev, qa'"},
      {"spring:\n  profiles: dev\n", "f:2: % profile 'dev'"},
      {"x: &x {profiles: dev}\nspring: {<<: *x}\n", "f:1: % profile 'dev'"},
      {"spring.config.activate.on-cloud-platform: heroku\n", "f:1: % cloud platform 'heroku'"},
  };
  for (auto [condition, doubt] : cases) {
    doubt.replace(doubt.find('%'), 1, "these pools belong to the Spring");
    EXPECT_THAT(doubtsIn(condition + pools), ElementsAre(StartsWith(doubt)));
  }
}

TEST(SpringFiles, WhatDoesNotBearOnThePoolsRaisesNoDoubt) {
  for (const std::string& text : {
           pools + "---\nspring.config.activate.on-profile: dev\nserver: {port: 1}\n",
           "spring.profiles: dev\n---\n" + pools,
           "spring:\n  profiles:\n    active: dev\n" + pools,
           "spring.profiles.active: dev\n" + pools,
           "spring: {<<: 5}\n" + pools,
           "spring.task.execution.pool.core-size: 3\nurl: ${DB_URL}\n" + pools,
           pools + "  mail: {threadName: '$mail{1}'}  # not ${this}\n",
       }) {
    EXPECT_THAT(doubtsIn(text), IsEmpty()) << text;
  }
}

TEST(SpringFiles, PoolsThatAProfileGivesAgainAreRefusedForThatReason) {
  const std::string profiled = "spring.profiles: dev\n" + pools;
  EXPECT_THAT(faultIn(pools + "---\n" + profiled), StartsWith("f:4: these pools belong to the"));
  EXPECT_THAT(faultIn(profiled + "---\n" + pools), StartsWith("f:1: these pools belong to the"));
}

TEST(SpringFiles, APlaceholderInTextLoadsWithADoubt) {
  EXPECT_THAT(
      doubtsIn(pools + "  mail:\n    thread-name-prefix: ${app}-io-\n"),
      ElementsAre(StartsWith("f:4: mail: threadNamePrefix: '${app}-io-' has a placeholder")));
  std::string many = pools;
  for (int i = 0; i < 100; ++i) many += "  p" + std::to_string(i) + ": {threadName: '${x}'}\n";
  EXPECT_EQ(doubtsIn(many).size(), 20);
}

TEST(SpringFiles, APlaceholderInAnyOtherValueIsRefusedAsOne) {
  for (const std::string key : {"core-size", "queue-capacity", "keep-alive", "keep-alive-seconds",
                                "run-timeout", "growth", "allow-core-thread-timeout"}) {
    EXPECT_THAT(faultIn("pools:\n  orders:\n    " + key + ": ${VALUE:8}\n"),
                AllOf(StartsWith("f:3: orders: "), HasSubstr("'${VALUE:8}' has a placeholder")));
  }
  EXPECT_THAT(faultIn("pools:\n  orders: {core-size: ${CORE}}\n"),
              StartsWith("f:2: has a ${...} placeholder"));
  EXPECT_THAT([] { withKnownHandler({.rejectHandler = RejectHandler::named("${H}")}, {"abort"}); },
              ThrowsMessage<InvalidConfig>(HasSubstr("has a placeholder")));
}

TEST(SpringFiles, APropertiesFileIsRefusedAsOneAndNotQuoted) {
  for (const char* text : {
           "\npools.orders.core-size=4\npools.orders.max-size=8\n",
           "\xef\xbb\xbf# pools\r\npools.orders.core-size = 4\r\n# more\r\npassword=secret\r\n",
           "! note\npassword=secret: [\npools[0].name=orders\n",
       }) {
    EXPECT_THAT(faultIn(text), AllOf(StartsWith("f:2: is key=value, as in a .properties file"),
                                     Not(HasSubstr("secret"))));
  }
  EXPECT_THAT(faultIn("url: db?ssl=true\n"), StartsWith("f: has no section 'pools'"));
  EXPECT_THAT(faultIn("<?xml version=\"1.0\"?>\n"), StartsWith("f: has no section 'pools'"));
}

TEST(SpringFiles, BootsLayoutIsRefusedAsThatUnderAnyRoot) {
  const auto namesIt = HasSubstr("Spring Boot's layout for one unnamed pool");
  const std::string layout = "{pool: {core-size: 3}, thread-name-prefix: job-}";
  for (const char* root :
       {"pools", "spring.task", "spring.task.execution", "spring.task.execution.pool"}) {
    EXPECT_THAT(faultIn("spring:\n  task:\n    execution: " + layout, root), namesIt) << root;
  }
  EXPECT_THAT(faultIn("mailer: " + layout, "mailer"), namesIt);
  EXPECT_THAT(faultIn("spring.task.execution.pool.core-size: 3"), namesIt);
  EXPECT_THAT(faultIn("spring.task.execution.pool.core-size: 3", "spring.task.execution"), namesIt);
  EXPECT_THAT(faultIn("spring.task.scheduling: {pool: {size: 2}}", "spring.task.scheduling"),
              namesIt);
  EXPECT_THAT(faultIn("spring.task.execution: {orders: {coreSize: x}}", "spring.task.execution"),
              StartsWith("f:1: orders: corePoolSize: 'x' is not a number"));
}

}  // namespace
}  // namespace livepool::admin
