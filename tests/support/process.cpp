#include "support/process.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <regex.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <sstream>
#include <system_error>

namespace livepool::test {
namespace {

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

std::optional<std::string> search(const std::string& text, const std::string& pattern) {
  regex_t compiled;
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NEWLINE) != 0) {
    throw std::invalid_argument("bad pattern: " + pattern);
  }
  std::array<regmatch_t, 2> groups{};
  const bool found = regexec(&compiled, text.c_str(), groups.size(), groups.data(), 0) == 0;
  regfree(&compiled);
  if (!found) return std::nullopt;
  const regmatch_t& group = groups[1].rm_so >= 0 ? groups[1] : groups[0];
  return text.substr(group.rm_so, group.rm_eo - group.rm_so);
}

/// `env` sets the folder and the variables, so that the forked child need not allocate.
std::vector<std::string> throughEnv(const std::vector<std::string>& command,
                                    const ProcessOptions& options) {
  std::vector<std::string> words{"/usr/bin/env"};
  if (!options.directory.empty()) words.push_back("--chdir=" + options.directory.string());
  for (const auto& [name, value] : options.environment) {
    words.emplace_back(name).append("=").append(value);
  }
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

}  // namespace

TempDir::TempDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "livepool-test-XXXXXX";
  checked(mkdtemp(pattern.data()) != nullptr ? 0 : -1, "mkdtemp");
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::write(const std::string& name, const std::string& content) const {
  const auto file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  if (!(std::ofstream(file, std::ios::binary) << content << std::flush)) {
    throw std::runtime_error("cannot write " + file.string());
  }
  return file;
}

std::string readFile(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

int freePort() {
  // The socket stays bound and never listens, which is what reserves the port.
  const int holder = checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  const int on = 1;
  checked(setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "setsockopt");
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  checked(bind(holder, reinterpret_cast<sockaddr*>(&address), size), "bind");
  checked(getsockname(holder, reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  return ntohs(address.sin_port);
}

Process::Process(const std::vector<std::string>& command, const ProcessOptions& options)
    : program_(command.at(0)) {
  const std::array streams{files_.write("input", options.input), files_.write("output", ""),
                           files_.write("errors", "")};
  auto words = throughEnv(command, options);
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();

  pid_ = checked(fork(), "fork");
  if (pid_ != 0) return;
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const int file = open(streams[stream].c_str(), O_RDWR | O_APPEND | O_CLOEXEC);
    if (file < 0 || dup2(file, stream) < 0) _exit(127);
  }
  execv(argv[0], argv.data());
  _exit(127);
}

Process::~Process() {
  // The child is reaped only here, so until now its id cannot have gone to another process.
  kill(pid_, SIGKILL);
  kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::string Process::awaitOutput(const std::string& pattern, std::chrono::seconds limit) {
  std::optional<std::string> match;
  const auto matchedOrEnded = [&] {
    const bool ended = !isRunning();
    match = search(output() + "\n" + errors(), pattern);
    return match || ended;
  };
  if (!eventually(matchedOrEnded, limit) || !match) fail("did not print " + pattern);
  return *match;
}

void Process::signal(int number) { checked(kill(pid_, number), "kill"); }

bool Process::isRunning() {
  siginfo_t info{};
  checked(waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT), "waitid");
  if (info.si_pid != 0) status_ = info.si_status + (info.si_code == CLD_EXITED ? 0 : 128);
  return !status_;
}

int Process::wait(std::chrono::seconds limit) {
  if (!eventually([&] { return !isRunning(); }, limit)) fail("did not end");
  return *status_;
}

void Process::fail(const std::string& problem) const {
  throw std::runtime_error(program_ + " " + problem + ". It wrote:\n" + output() + errors());
}

std::ostream& operator<<(std::ostream& out, const Finished& finished) {
  return out << "exit status " << finished.status << "\n" << finished.output << finished.errors;
}

Finished run(const std::vector<std::string>& command, const ProcessOptions& options,
             std::chrono::seconds limit) {
  Process process(command, options);
  const int status = process.wait(limit);
  return {status, process.output(), process.errors()};
}

std::vector<std::string> onTarget(const std::vector<std::string>& command) {
  std::vector<std::string> words;
  std::istringstream emulator(LIVEPOOL_EMULATOR);
  for (std::string word; emulator >> word;) words.push_back(word);
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

}  // namespace livepool::test
