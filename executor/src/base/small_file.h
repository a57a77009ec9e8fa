#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace livepool::os {

/// The first line or so of a file of `/proc` or `/sys`, read without allocating. Empty on any
/// error.
class SmallFile {
 public:
  explicit SmallFile(const char* path) noexcept {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return;
    size_ = static_cast<std::size_t>(
        std::max<ssize_t>(0, read(descriptor, bytes_.data(), bytes_.size())));
    close(descriptor);
  }

  std::string_view text() const noexcept { return {bytes_.data(), size_}; }

 private:
  std::array<char, 96> bytes_{};
  std::size_t size_ = 0;
};

}  // namespace livepool::os
