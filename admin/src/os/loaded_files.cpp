#include "os/loaded_files.h"

#include <sys/stat.h>

#include <filesystem>

namespace livepool::admin {

FileStamp stampOf(const std::string& path) {
  struct stat file{};
  if (::stat(path.c_str(), &file) != 0) return {};
  return {static_cast<std::int64_t>(file.st_dev), static_cast<std::int64_t>(file.st_ino),
          file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
}

std::string anchored(const std::string& path) {
  return path.empty() ? path : std::filesystem::absolute(path).string();
}

}  // namespace livepool::admin
