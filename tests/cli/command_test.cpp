#include "cli/command.h"

#include <livepool/executors.h>
#include <livepool/keyed_executor.h>

namespace livepool::test {
namespace {

using ::testing::ContainsRegex;

struct Command : ::testing::Test, Service {
  Finished ask(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"--url", url()});
    return command(arguments);
  }
  Json askJson(std::vector<std::string> arguments) const {
    arguments.emplace_back("--json");
    return admin::parseJson(ask(arguments).output);
  }
};

TEST_F(Command, ListIsAnAlignedTableOrTheApisJson) {
  const auto timers = executors::newScheduledThreadPool("t", 1);
  pools.add(*timers);
  patch(R"({"maximumPoolSize": 100})", "?revertAfter=1h");
  EXPECT_EQ(
      ask({"list"}).output,
      "POOL    STATE    ACTIVE  THREADS  CORE  MAX  QUEUED  CAPACITY  DONE  REJECTED  REVISION\n"
      "orders  running       0        0     2  100       0        10     0         0         2  "
      "temporary\n"
      "t       running       0        0     1    -       0   1048576     0         0         1\n");
  EXPECT_EQ(askJson({"list"})["pools"][1]["name"], "t");
}

TEST_F(Command, HeldTasksAreShownApartFromThoseThatFillTheQueue) {
  const Gate busy;
  KeyedExecutor<int> keyed(orders);
  for (int i = 0; i < 31; ++i) keyed.execute(7, busy.task());
  EXPECT_TRUE(busy.reachedBy(1));
  EXPECT_THAT(ask({"list"}).output, ContainsRegex(" 0 \\+ 30 held +10 "));
  EXPECT_THAT(ask({"top", "-n", "1", "--interval", "10ms"}).output,
              ContainsRegex(" 0 \\+ 30 held "));
  EXPECT_THAT(ask({"why", "orders"}).output, ContainsRegex("with 0 queued now and 30 held"));
  const Json stats = askJson({"get", "orders"})["stats"];
  busy.open();
  EXPECT_EQ(stats["queueSize"], 30);
  EXPECT_EQ(stats["heldCount"], 30);
}

TEST_F(Command, SetShowsBeforeAndAfterAndRecordsItsReason) {
  const auto set =
      ask({"set", "orders", "core-size=8", "maxSize=16", "--reason", "50% off & more"});
  EXPECT_EQ(set.output,
            "orders changed\n"
            "FIELD            BEFORE  AFTER\n"
            "corePoolSize          2  8\n"
            "maximumPoolSize       4  16\n")
      << set;
  EXPECT_EQ(orders.config().maximumPoolSize, 16);
  EXPECT_THAT(ask({"history", "orders"}).output,
              ContainsRegex("2 .* http +127.0.0.1 +corePoolSize 2 -> 8, .* 50% off & more\n"));
  EXPECT_TRUE(exits(ask({"set", "orders", "coreSize=8"}), 0, "no value changes"));
}

TEST_F(Command, ADryRunChangesNothingAndForMakesAChangeTemporary) {
  Json preview = askJson({"set", "orders", "keepAliveSeconds=5", "--dry-run"});
  EXPECT_EQ(preview["changed"].dump(), R"({"keepAlive":{"from":"60s","to":"5s"}})");
  EXPECT_EQ(orders.config().keepAlive, 60s);
  EXPECT_TRUE(exits(ask({"set", "orders", "keepAlive=5s", "--for", "10m"}), 0, "changed for 10m"));
  EXPECT_THAT(ask({"get", "orders"}).output, ContainsRegex("keepAlive +5s +temporary, for 9m"));
  EXPECT_TRUE(exits(ask({"set", "orders", "keepAlive=6s", "--for", ""}), 1, "revertAfter"));
}

TEST_F(Command, RollbackReturnsToTheLastOtherConfigOrToARevision) {
  EXPECT_TRUE(exits(ask({"rollback", "orders"}), 1, "no other config"));
  patch(R"({"queueCapacity": 20})");
  patch(R"({"queueCapacity": 30})");
  patch(R"({"queueCapacity": 40})", "?revertAfter=1h");
  for (const int expected : {30, 20}) {
    EXPECT_TRUE(exits(ask({"rollback", "orders"}), 0));
    EXPECT_EQ(orders.config().queueCapacity, expected);
  }
  EXPECT_TRUE(exits(ask({"rollback", "orders", "1"}), 0));
  EXPECT_EQ(orders.config().queueCapacity, 10);
  EXPECT_EQ(askJson({"history", "orders"})["changes"][0]["reason"], "rollback to revision 1");
  EXPECT_TRUE(exits(ask({"rollback", "orders", "99"}), 1, "no revision 99"));
}

TEST_F(Command, SetSaysWhatItDidWhenItOnlyExtendsOrKeepsAValue) {
  ask({"set", "orders", "keepAlive=5s", "--for", "10m"});
  EXPECT_THAT(
      ask({"set", "orders", "keepAlive=5s", "--for", "1h"}).output,
      ContainsRegex("stay\nThis holds keepAlive=5s for its time.\nThis replaces .* change 2.\n"
                    "It is temporary change 3, until 2"));
  EXPECT_TRUE(exits(ask({"set", "orders", "keepAlive=5s", "--for", "1m"}), 0,
                    "none of these values is due to end sooner"));
  EXPECT_TRUE(exits(ask({"set", "orders", "keepAlive=5s"}), 0,
                    "This keeps keepAlive=5s of temporary change 3."));
  EXPECT_THAT(ask({"history", "orders"}).output, ContainsRegex("\\(kept at 2.*\\(replaced at 2"));
}

TEST_F(Command, GetListsEachTemporaryChangeAndKeepMakesOneLast) {
  ask({"set", "orders", "queueCapacity=99", "--for", "8h", "--reason", "sale"});
  ask({"set", "orders", "keepAlive=5s", "--for", "10m"});
  EXPECT_THAT(ask({"get", "orders"}).output,
              ContainsRegex("2 +7h59m +127.0.0.1 +queueCapacity=99 +sale\n *3 +9m"));
  EXPECT_TRUE(exits(ask({"keep", "orders", "3"}), 0, "keeps keepAlive=5s"));
  EXPECT_EQ(get("/pools/orders").json()["temporary"].dump(), R"(["queueCapacity"])");
  EXPECT_TRUE(exits(ask({"keep", "orders", "3"}), 1, "has ended"));
}

TEST_F(Command, AChangeThatReliesOnATemporaryOneCanEndWithIt) {
  ask({"set", "orders", "maxSize=16", "--for", "8h"});
  EXPECT_TRUE(exits(ask({"set", "orders", "coreSize=8", "--for", "8h"}), 1,
                    "relies on revision 2, so it can last 7h59m"));
  EXPECT_TRUE(exits(ask({"set", "orders", "coreSize=8", "--with", "2"}), 0, "change 3, until"));
  EXPECT_TRUE(
      exits(ask({"rollback", "orders", "--dry-run"}), 0, "This is a rollback to revision 2."));
}

TEST_F(Command, ResetUndoesEveryOverride) {
  patch(R"({"queueCapacity": 20})");
  EXPECT_THAT(ask({"reset", "orders"}).output, ContainsRegex("queueCapacity +20 +10"));
  EXPECT_EQ(orders.config().queueCapacity, 10);
}

TEST_F(Command, RefusalsExitWith1AndUsageErrorsWith2) {
  EXPECT_TRUE(exits(ask({"set", "orders", "corePoolSize=99"}), 1, "corePoolSize: "));
  EXPECT_TRUE(exits(ask({"set", "orders", "coreSize=1", "corePoolSize=2"}), 1, "twice"));
  EXPECT_TRUE(exits(ask({"get", "order"}), 1, "did you mean 'orders'?"));
  EXPECT_TRUE(exits(command({"--url", deadUrl(), "list"}), 1, "unavailable"));
  EXPECT_TRUE(exits(ask({"set", "orders", "corePoolSize"}), 2, "FIELD=VALUE"));
  EXPECT_TRUE(exits(ask({"set", "orders"}), 2));
  EXPECT_TRUE(exits(ask({"lst"}), 2, "lst"));
  EXPECT_TRUE(exits(ask({}), 2, "Examples:"));
  EXPECT_TRUE(exits(ask({"top", "--interval", "5"}), 2, "no unit"));
  EXPECT_TRUE(exits(command({"--url", "ftp://x:y", "list"}), 2, "not a URL"));
  EXPECT_TRUE(exits(command({"set", "--help"}), 0, "threadNamePrefix"));
}

TEST_F(Command, TextFromTheServerCannotSendEscapeCodes) {
  const std::string hostile = "\033]0;x\007\u009b2J\r\x7f";
  pools.find("orders")->changeConfig(
      {.set = {.keepAlive = 1s}, .client = hostile, .reason = hostile});
  const Gate gate;
  orders.execute(gate.task(), {.name = hostile});
  ASSERT_TRUE(gate.reachedBy(1));
  for (const auto& result : {ask({"history", "orders"}), ask({"tasks", "orders"}),
                             ask({"--json", "tasks", "orders"}), ask({"get", hostile})}) {
    const std::string shown = result.output + result.errors;
    EXPECT_THAT(shown, HasSubstr("]0;x"));
    EXPECT_EQ(shown.find_first_of("\033\007\x9b\r\x7f"), std::string::npos) << shown;
  }
  gate.open();
}

TEST_F(Command, TasksShowsWhatRunsAndWhatWaits) {
  EXPECT_TRUE(exits(ask({"tasks", "orders"}), 0, "Nothing is running"));
  const Gate gate;
  for (int i = 0; i < 5; ++i) orders.execute(gate.task(), {.name = "refund"});
  ASSERT_TRUE(gate.reachedBy(2));
  EXPECT_THAT(ask({"tasks", "orders"}).output,
              ContainsRegex("command_test.cpp:[0-9]+ +refund\n\nQUEUED.*\n3 .*command_test.cpp"));
  gate.open();
}

TEST_F(Command, WhyGivesAVerdictAndACommandThatThePoolAccepts) {
  const Load load(orders);
  ASSERT_TRUE(eventually([&] { return orders.stats().rejectedTaskCount > 0; }));
  Finished why;
  ASSERT_TRUE(eventually([&] {
    why = ask({"why", "orders"});
    return why.output.starts_with("orders: needsThreads\n");
  })) << why;
  const std::string advice = "Try: livepool";
  const auto arguments = why.output.substr(why.output.find(advice) + advice.size());
  ASSERT_THAT(arguments, HasSubstr(" --url " + url() + " set orders "));
  EXPECT_TRUE(exits(shell(LIVEPOOL_COMMAND + arguments), 0, "changed"));
  EXPECT_GT(orders.config().maximumPoolSize, 4);
}

TEST_F(Command, TopWorksOutRatesAndQueueWait) {
  const Load load(orders);
  Json pool = askJson({"top", "--interval", "500ms"})["pools"][0];
  // Four threads, tasks of 1 ms or more, and ten ahead in the queue.
  EXPECT_GT(pool["completedPerSecond"], 0);
  EXPECT_LT(pool["completedPerSecond"], 4500);
  EXPECT_GT(pool["rejectedPerSecond"], 0);
  EXPECT_GE(pool["meanRunSeconds"], 0.001);
  EXPECT_GT(pool["meanWaitSeconds"], 0);
  const auto frames = ask({"top", "--interval", "50ms", "-n", "2"});
  EXPECT_THAT(frames.output, ContainsRegex("^POOL .*WAIT.*\norders .*\nPOOL .*\norders [^\n]*\n$"));
}

TEST_F(Command, TopRedrawsOnATerminalAndOutlivesItsServer) {
  Process top(
      {"script", "-qfec", LIVEPOOL_COMMAND " top --interval 50ms --url " + url(), "/dev/null"});
  const auto shows = [&](const char* pattern) {
    return eventually([&] { return ::testing::Value(top.output(), ContainsRegex(pattern)); });
  };
  ASSERT_TRUE(shows("\033\\[H.*orders.*\033\\[H.*orders"));
  server.reset();
  EXPECT_TRUE(shows("unavailable.*unavailable"));
  EXPECT_TRUE(top.isRunning());
}

TEST(CommandAccess, TheTokenAndTheUrlComeFromTheEnvironmentAndCertificatesAreVerified) {
  const TempDir folder;
  const ServerTls files = makeCertificate(folder);
  const Service service({.token = "s3cret", .tls = files});
  ProcessOptions options{.environment = {{"LIVEPOOL_URL", service.url()}}};
  EXPECT_TRUE(exits(command({"--cacert", files.certificateFile, "list"}, options), 1,
                    "set LIVEPOOL_ADMIN_TOKEN"));
  options.environment["LIVEPOOL_ADMIN_TOKEN"] = "s3cret";
  EXPECT_TRUE(exits(command({"--cacert", files.certificateFile, "list"}, options), 0, "orders"));
  EXPECT_TRUE(exits(command({"list"}, options), 1, "verification failed"));
  EXPECT_TRUE(exits(command({"--cacert", folder.write("empty.crt", ""), "list"}, options), 2,
                    "cannot read the CA file"));
  const std::string stranger = makeCertificate(folder, "stranger").certificateFile;
  EXPECT_TRUE(exits(command({"--cacert", stranger, "list"}, options), 1, "verification failed"));
}

TEST(CommandCheck, PrintsTheFieldsGivenInTheirStandardSpellingOrTheFault) {
  const TempDir folder;
  const auto check = [&](const std::string& fields, std::vector<std::string> more = {}) {
    const auto path = folder.write("app.yaml", "app:\n  async:\n    audit:\n      " + fields);
    more.insert(more.begin(), {"--json", "check", path, "--root", "app.async"});
    return command(more);
  };
  EXPECT_EQ(admin::parseJson(check("{rejectionPolicy: BlockPolicy, core-size: '6'}").output).dump(),
            R"({"pools":{"audit":{"corePoolSize":6,"rejectHandler":"block"}}})");
  EXPECT_TRUE(exits(check("keepAlive: 5"), 1, "app.yaml:4: audit: keepAlive: '5' has no unit"));
  EXPECT_TRUE(exits(check("rejectHandler: spill"), 1, "--handler"));
  EXPECT_TRUE(exits(check("rejectHandler: Spill", {"--handler", "spill"}), 0, "\"spill\""));
  EXPECT_TRUE(exits(command({"check", folder / "absent"}), 1, "absent: cannot be read"));
}

}  // namespace
}  // namespace livepool::test
