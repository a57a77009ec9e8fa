#include "driver/contestant.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <stdexcept>

namespace bench {

Contestant::Contestant(const std::string& shellCommand) : command_(shellCommand) {
  std::array<int, 2> in{};
  std::array<int, 2> out{};
  pid_ = pipe2(in.data(), O_CLOEXEC) == 0 && pipe2(out.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (pid_ < 0) {
    throw std::runtime_error("cannot start " + shellCommand);
  }
  if (pid_ == 0) {
    dup2(in[0], STDIN_FILENO);
    dup2(out[1], STDOUT_FILENO);
    execl("/bin/sh", "sh", "-c", shellCommand.c_str(), nullptr);
    _exit(127);
  }
  close(in[0]);
  close(out[1]);
  requests_ = fdopen(in[1], "w");
  answers_ = fdopen(out[0], "r");
}

Contestant::~Contestant() {
  std::fclose(requests_);
  std::fclose(answers_);
  waitpid(pid_, nullptr, 0);
}

std::optional<double> Contestant::ask(const std::string& request) {
  std::fprintf(requests_, "%s\n", request.c_str());
  std::fflush(requests_);
  std::array<char, 64> answer{};
  if (std::fgets(answer.data(), answer.size(), answers_) == nullptr) {
    throw std::runtime_error(command_ + " died during: " + request);
  }
  if (std::string_view(answer.data()) == "skip\n") return std::nullopt;
  return std::stod(answer.data());
}

}  // namespace bench
