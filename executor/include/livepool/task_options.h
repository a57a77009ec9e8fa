#pragma once

#include <livepool/detail/utf8.h>

#include <array>
#include <concepts>
#include <cstdint>
#include <string_view>

namespace livepool {

/// Strict: a queued task starts only when none of a higher priority waits.
enum class Priority : std::uint8_t { low, normal, high };

/// A copy of the first 255 bytes of any string. Unlike `std::string` it never allocates, and has no
/// destructor for each submission to run.
class TaskName {
 public:
  TaskName() noexcept {}  // NOLINT(modernize-use-equals-default): `{}` need not zero the bytes

  template <std::convertible_to<std::string_view> Text>
  TaskName(const Text& text) noexcept {
    size_ = static_cast<std::uint8_t>(
        detail::firstBytes(text, bytes_.size()).copy(bytes_.data(), bytes_.size()));
  }

  std::string_view view() const noexcept { return {bytes_.data(), size_}; }

 private:
  std::uint8_t size_ = 0;
  std::array<char, 255> bytes_;
};

struct TaskOptions {
  /// Shown to hooks and operators.
  TaskName name{};
  Priority priority = Priority::normal;
};

}  // namespace livepool
