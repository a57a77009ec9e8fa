#include "cli/command.h"
#include "text/spelling.h"

namespace livepool::test {
namespace {

/// One `sh` block of the page: a task, done first with curl and then with the command.
struct PageTask {
  std::string curl;
  std::string command;
};

std::vector<PageTask> tasksOn(const std::string& page) {
  std::vector<PageTask> tasks;
  bool inside = false;
  for (const auto line : admin::split(page, '\n')) {
    if (line.starts_with("```")) {
      inside = line == "```sh";
      if (inside) tasks.emplace_back();
    } else if (inside) {
      auto& script = line.starts_with("livepool ") ? tasks.back().command : tasks.back().curl;
      script.append(line).append("\n");
    }
  }
  return tasks;
}

Json stateOf(const Service& service) {
  Json pool = service.get("/pools/orders").json();
  return {pool["revision"], pool["config"], pool["overridden"], pool["temporary"]};
}

TEST(OperatingPage, EachTasksCurlLineAndLivepoolLineWorkAndHaveTheSameEffect) {
  const std::string page = readFile(LIVEPOOL_SOURCE_DIR "/docs/operating.md");
  const TempDir folder;
  folder.write(".curlrc", "fail-with-body\nsilent\nnoproxy = *\n");
  const auto yaml = page.find("```yaml\n") + 8;
  folder.write("pools.yaml", page.substr(yaml, page.find("```", yaml) - yaml));
  std::filesystem::create_symlink(LIVEPOOL_COMMAND, folder / "livepool");

  const auto type = [&](std::string script, const Service& service) {
    const std::string documented = "localhost:9464";
    const std::string real = "127.0.0.1:" + std::to_string(service.port());
    for (std::size_t at = 0; (at = script.find(documented)) != script.npos;) {
      script.replace(at, documented.size(), real);
    }
    const auto result =
        shell("set -e; PATH=$PWD:$PATH\n" + script,
              {.environment = {{"CURL_HOME", folder.path()}, {"LIVEPOOL_URL", real}},
               .directory = folder.path()});
    EXPECT_EQ(result.status, 0) << script << result;
    EXPECT_NE(result.output, "") << script;
  };

  const Service byCurl;
  const Service byCommand;
  const auto tasks = tasksOn(page);
  for (const auto& task : tasks) {
    if (!task.command.starts_with("livepool check")) type(task.curl, byCurl);  // it needs no server
    type(task.command, byCommand);
    EXPECT_EQ(stateOf(byCurl), stateOf(byCommand)) << task.command;
  }
  EXPECT_GE(tasks.size(), 10);
  EXPECT_GE(stateOf(byCurl)[0], 5);
}

}  // namespace
}  // namespace livepool::test
