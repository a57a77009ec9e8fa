#include "executor/fixtures.h"

#include <algorithm>
#include <condition_variable>
#include <filesystem>
#include <fstream>

namespace livepool::test {
namespace {

std::string textOf(const std::exception_ptr& error) {
  return messageOf<std::exception>([&] { std::rethrow_exception(error); });
}

class JournalHooks final : public ExecutorHooks {
 public:
  explicit JournalHooks(Journal journal) : journal_(std::move(journal)) {}

  void beforeExecute(const TaskInfo& task) override { add("before", task); }
  void afterExecute(const TaskInfo& task, std::exception_ptr error) override {
    add(error ? "after(" + textOf(error) + ")" : "after", task);
  }
  void rejected(const TaskInfo& task) override { add("rejected", task); }
  void dropped(const TaskInfo& task, DropReason reason) override {
    add(std::string(toString(reason)), task);
  }
  void terminated() override { journal_.add("terminated"); }

 private:
  void add(const std::string& event, const TaskInfo& task) const {
    if (!task.name.empty()) journal_.add(event + " " + std::string(task.name));
  }

  Journal journal_;
};

std::vector<std::filesystem::path> foldersOfThreadsNamed(const std::string& name) {
  std::vector<std::filesystem::path> folders;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string found;
    std::ifstream(thread.path() / "comm") >> found;
    if (found == name) folders.push_back(thread.path());
  }
  return folders;
}

}  // namespace

void Journal::add(std::string line) const {
  const std::lock_guard lock(state_->mutex);
  state_->lines.push_back(std::move(line));
}

std::vector<std::string> Journal::lines() const {
  const std::lock_guard lock(state_->mutex);
  return state_->lines;
}

ErrorHandler Journal::onError() const {
  return [journal = *this](const TaskInfo&, const std::exception_ptr& error) {
    journal.add(textOf(error));
  };
}

Log Journal::log() const {
  return [journal = *this](std::string_view line) { journal.add(std::string(line)); };
}

std::shared_ptr<ExecutorHooks> journalHooks(const Journal& journal) {
  return std::make_shared<JournalHooks>(journal);
}

PoolOptions quiet(PoolOptions options) {
  options.log = [](std::string_view) {};
  return options;
}

PoolConfig sized(int threads, int capacity, RejectHandler handler) {
  return {.corePoolSize = threads,
          .maximumPoolSize = threads,
          .queueCapacity = capacity,
          .rejectHandler = std::move(handler)};
}

Occupation::Occupation(Executor& pool, int threads) {
  for (int i = 1; i <= threads; ++i) {
    pool.execute(gate_.task());
    EXPECT_TRUE(gate_.reachedBy(i));
  }
}

::testing::AssertionResult balances(const PoolStats& stats) {
  if (stats.queueSize >= 0 && stats.activeCount >= 0 &&
      stats.failedTaskCount <= stats.completedTaskCount &&
      stats.acceptedTaskCount ==
          stats.queueSize + stats.activeCount + stats.completedTaskCount + stats.droppedTaskCount) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure()
         << stats.acceptedTaskCount << " accepted, but " << stats.queueSize << " queued, "
         << stats.activeCount << " active, " << stats.completedTaskCount << " completed and "
         << stats.droppedTaskCount << " dropped";
}

::testing::AssertionResult sizeBecomes(const Pool& pool, int threads) {
  return eventually([&] { return pool.stats().poolSize == threads; })
         << ": the pool has " << pool.stats().poolSize << " threads";
}

PoolMetrics metricsOf(const Pool& pool) { return pool.managed()->metrics(); }

std::int64_t droppedAs(const Pool& pool, DropReason reason) {
  return metricsOf(pool).droppedByReason.at(static_cast<std::size_t>(reason));
}

std::int64_t rejectedBy(const Pool& pool, const std::string& handler) {
  for (const auto& [name, count] : metricsOf(pool).rejectedByHandler) {
    if (name == handler) return count;
  }
  return -1;
}

bool awaitStop(const std::stop_token& token) {
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock(mutex);
  never.wait_for(lock, token, patience, [] { return false; });
  return token.stop_requested();
}

int threadsNamed(const std::string& name) {
  return static_cast<int>(foldersOfThreadsNamed(name).size());
}

::testing::AssertionResult fallsAsleep(pid_t thread) {
  return eventually([&] {
           std::string stat;
           std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread) + "/stat"), stat);
           return stat.contains(") S ");
         })
         << ": thread " << thread << " is not asleep";
}

::testing::AssertionResult sleepUntilWoken(const std::string& name) {
  const auto hasNoTimeLimit = [](const std::filesystem::path& thread) {
    // The call's number, then its arguments. The fourth of a futex call is the time limit.
    std::ifstream call(thread / "syscall");
    std::string word;
    for (int i = 0; i < 5; ++i) call >> word;
    return call && word == "0x0";
  };
  return eventually([&] {
           const std::vector<std::filesystem::path> threads = foldersOfThreadsNamed(name);
           return !threads.empty() && std::ranges::all_of(threads, hasNoTimeLimit);
         })
         << ": " << name << " is missing, awake or due to wake";
}

std::chrono::nanoseconds cpuTimeOfThisThread() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

void burnCpu(std::chrono::nanoseconds time) {
  for (const auto end = cpuTimeOfThisThread() + time; cpuTimeOfThisThread() < end;) continue;
}

std::shared_ptr<void> onDestruction(std::function<void()> action) {
  return {nullptr, [action = std::move(action)](void*) { action(); }};
}

}  // namespace livepool::test
