#include "config/document.h"

#include <gmock/gmock.h>

#include "admin/support/document_faults.h"
#include "config/document_edit.h"

namespace livepool::admin {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using ::testing::HasSubstr;
using ::testing::StartsWith;

const std::string clean = "pools:\n  orders:\n    corePoolSize: 8\n    keepAlive: 30s\n";
const PoolConfig cleanPatch{.corePoolSize = 8, .keepAlive = 30s};

PoolConfig ordersIn(const std::string& text, const char* root = "pools") {
  return parseDocument(text, root).at("orders").patch;
}

std::string inUtf16(const std::string& ascii) {
  std::string bytes = "\xff\xfe";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

TEST(Documents, ASpringSectionLoadsAsItIs) {
  const auto document = parseDocument(R"(threadpool:
  audit:
    threadName: audit-worker-
    core-pool-size: 6
    max_pool_size: 12
    queueCapacity: 500
    keepAliveSeconds: 45
    rejectedExecutionHandler: CallerRunsPolicy
)",
                                      "threadpool");
  EXPECT_EQ(document.at("audit").patch,
            (PoolConfig{.corePoolSize = 6,
                        .maximumPoolSize = 12,
                        .keepAlive = 45s,
                        .queueCapacity = 500,
                        .rejectHandler = RejectHandler::named("CallerRunsPolicy"),
                        .threadNamePrefix = "audit-worker-"}));
}

TEST(Documents, FilesAsPeopleSaveThemGiveTheSameResultAsACleanOne) {
  for (
      const std::string& text : {
          clean,
          "\xef\xbb\xbf" + clean,
          inUtf16(clean),
          "# old Mac\rpools:\r  orders:\r    corePoolSize: 8\r    keepAlive: 30s\r"s,
          R"({"a": "\ud83d\uDE80 \\ud83d", "pools": {"orders": {"coreSize": 8, "keepAlive": "30s"}}})"s,
          "pools:\r\n  orders:\r\n    corePoolSize: 8\r\n    keepAlive: 30s\r\n"s,
          "# \u8ba2\u5355 \u0437\u0430\u043a\u0430\u0437\u044b \U0001f680\n" + clean + "# caf\xe9",
          "---\n" + clean + "...\n",
          "%YAML 1.1\n---\n" + clean + "---\n",
          "server: {port: !env PORT, list: [1, {a: b}]}\n" + clean + "motd: |\n  pools:\n",
          "other: 1\n---\n" + clean,
          "pools:\n  orders:\n    corePoolSize: \"8\"  # quoted\n    'keepAlive': '30s'"s,
          "Pools:\n  orders:\n    CORE_POOL_SIZE: 8.0 \t\n    Keep-Alive: 30S\n"s,
          "base: &b {coreSize: 2, keepAlive: 30s}\npools:\n  orders:\n    <<: *b\n    corePoolSize: 8"s,
          "a: &a {coreSize: 8}\nb: &b {coreSize: 1, keepAlive: 30s}\npools: {orders: {<<: [*a, *b]}}"s,
          "n: &n 8\nall: &all {orders: {coreSize: *n, keepAlive: !!str 30s}}\npools: {<<: *all}"s,
          "{\n\t\"pools\": {\n\t\t\"orders\":{\"corePoolSize\":8,\"keepAlive\":\"30s\"}\n\t}\n}\n"s,
      }) {
    ASSERT_EQ(faultIn(text), "no fault") << text;
    EXPECT_EQ(ordersIn(text), cleanPatch) << text;
  }
}

TEST(Documents, TheRootMayLieDeepInALargerFileOrBeTheWholeOfIt) {
  const std::string pools = "{orders: {coreSize: 8, keepAlive: 30s}}";
  EXPECT_EQ(ordersIn("app:\n  name: x\n  async: " + pools, "app.async"), cleanPatch);
  EXPECT_EQ(ordersIn("app: {name: x}\napp.async: " + pools, "app.async"), cleanPatch);
  EXPECT_EQ(ordersIn(pools, ""), cleanPatch);
  EXPECT_TRUE(parseDocument("pools: {}", "pools").empty());
}

TEST(Documents, AFaultIsNamedWithItsLineAndKey) {
  const std::pair<std::string, const char*> cases[] = {
      {clean + "    queueCapcity: 5\n", "f:5: orders: queueCapcity: no such field; did you mean"},
      {clean + "    runTimeout: 5\n", "f:5: orders: runTimeout: '5' has no unit"},
      {clean + "    queueCapacity: 010\n", "f:5: orders: queueCapacity: '010' could be octal"},
      {clean + "    queueCapacity:\n", "f:5: orders: queueCapacity: has no value"},
      {clean + "    queueCapacity: !env 5\n", "f:5: orders: queueCapacity: the tag '!env'"},
      {clean + "    corePoolSize: 9\n", "f:5: orders: corePoolSize: is given twice"},
      {clean + "    maxSize: 4\n", "f:3: orders: corePoolSize: "},
      {clean + "  orders: {}\n", "f:5: 'orders' is given twice"},
      {clean + "  mail:\n", "f:5: 'mail' must map fields to values"},
      {clean + "  maxSize: 9\n", "f:5: 'maxSize' is a field; indent it"},
      {clean + "  my pool: {}\n", "f:5: 'my pool' is not a pool's name"},
      {clean + "pools: {}\n", "f:5: 'pools' is given twice"},
      {clean + "---\npools: {}\n", "f:6: 'pools' is given twice"},
      {clean + "pools.mail.coreSize: 1\n", "f:5: 'pools.mail.coreSize' would be ignored"},
      {clean + "\tmaxSize: 9\n", "f:5: is indented with a tab"},
      {clean + "    maxSize:\u00a09\n    growth: adaptive\n", "f:5: has a no-break space"},
      {"```yaml\n" + clean, "f:1: is a Markdown code fence"},
      {clean + "    threadName: @app@\n", "f:5: is not valid YAML at '@'"},
      {"{\n  // sizes\n  \"pools\": {}\n}\n", "f:2: has a // comment"},
      {"// sizes\n{\n  \"pools\": {}\n}\n", "f:1: has a // comment"},
      {clean + "    <<: 5\n", "f:5: '<<' can merge only mappings"},
      {clean + "\0\0\0"s, "f:5: has the control character"},
      {clean + "    threadName: \"a\n    maxSize: 9\n", "f: a quote is never closed"},
      {inUtf16(clean + "    threadName: 'a\n    maxSize: 9\n"), "f: a quote is never closed"},
      {"pools: {orders: {coreSize: 8", "f:1: is not valid YAML"},
      {"pools:\n", "f:1: 'pools' must map pool names"},
      {"pools: []\n", "f:1: 'pools' must map pool names"},
      {"pools:\n  - name: orders\n    coreSize: 8\n", "f:1: 'pools' is a list of pools; make each"},
      {"pool: {}\nx: 1", "f: has no section 'pools'; it has 'pool', 'x'"},
      {"", "f: is empty"},
      {"# nothing\n---\n", "f: is empty"},
  };
  for (const auto& [text, fault] : cases) EXPECT_THAT(faultIn(text), StartsWith(fault)) << text;
}

TEST(Documents, InputMadeToExhaustTheParserIsRefused) {
  EXPECT_THAT(faultIn(clean + std::string(largestDocument, '#')), HasSubstr("larger than 1 MiB"));
  EXPECT_THAT(faultIn(std::string(largestDocument, '{')), HasSubstr("brackets"));
  EXPECT_THAT(faultIn(","), HasSubstr("stray character"));
  EXPECT_THAT(faultIn("pools: " + std::string(100'000, '[')), HasSubstr("nested more than 64"));
  EXPECT_THAT(faultIn("pools: &p {orders: {<<: *p}}"), HasSubstr("contains itself"));

  std::string doubling = "a0: &a0 {coreSize: 8, keepAlive: 30s}\n";
  std::string wide = "pools:\n";
  for (int i = 1; i <= 2000; ++i) {
    const std::string name = "a" + std::to_string(i);
    const std::string last = "*a" + std::to_string(i - 1);
    doubling.append(name).append(": &").append(name).append(" {<<: [").append(last).append(", ");
    doubling.append(last).append("]}\n");
    wide.append("  ").append(name).append(": *a2000\n");
  }
  EXPECT_EQ(ordersIn(doubling + "pools: {orders: *a2000}"), cleanPatch);
  EXPECT_THAT(faultIn(doubling + wide), HasSubstr("aliases expand"));
}

TEST(Editing, KeepsCommentsLayoutAndOtherSections) {
  const std::string before =
      "# top\nother: 1\npools:\n  orders:  # busy\n    core-size: '2'  # tuned\n  mail: {}\n";
  EXPECT_EQ(editDocument(before, "pools", "orders", cleanPatch),
            "# top\nother: 1\npools:\n  orders:  # busy\n    keepAlive: 30s\n"
            "    core-size: 8  # tuned\n  mail: {}\n");
}

TEST(Editing, KeepsJsonJson) {
  EXPECT_EQ(editDocument(R"({"pools": {"mail": {}}})", "pools", "orders", cleanPatch),
            R"({"pools": {"orders": {"keepAlive": "30s", "corePoolSize": 8}, "mail": {}}})");
}

TEST(Editing, MakesWhatIsMissingAndOverridesWhatIsMerged) {
  EXPECT_EQ(editDocument("", "pools", "orders", cleanPatch), clean);
  EXPECT_EQ(ordersIn(editDocument("", "a.b", "orders", cleanPatch), "a.b"), cleanPatch);
  for (const char* text :
       {"pools:\r\n  mail:\r\n    coreSize: 1\r\n", "\xef\xbb\xbf# \u8ba2\npools: {}",
        "pools:\n  orders:\n    keepAliveSeconds: 5\n",
        "pools:\n  mail: &m\n    coreSize: 1\n  orders:\n    <<: *m\n"}) {
    EXPECT_EQ(ordersIn(editDocument(text, "pools", "orders", cleanPatch)), cleanPatch) << text;
  }
}

TEST(Editing, IsRefusedIfTheResultIsBadOrAnotherPoolWouldChange) {
  const auto edit = [](const char* text) {
    return faultOf([&] { editDocument(text, "pools", "orders", cleanPatch); });
  };
  EXPECT_THAT(edit("pools:\n  orders: &o\n    coreSize: 1\n  mail: *o\n"), HasSubstr("anchor"));
  EXPECT_THAT(edit("pools: {orders: {maxSize: 4}}"), HasSubstr("orders: corePoolSize"));
  EXPECT_THAT(edit("pools: {mail: {maxSize: x}}"), HasSubstr("mail: maximumPoolSize"));
}

}  // namespace
}  // namespace livepool::admin
