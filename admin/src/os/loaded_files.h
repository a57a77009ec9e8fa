#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace livepool::admin {

/// Differs once the file has been written, replaced or removed, also behind a symbolic link.
using FileStamp = std::array<std::int64_t, 5>;
FileStamp stampOf(const std::string& path);

/// The path that still names the file after the program changes its directory. Empty stays empty.
std::string anchored(const std::string& path);

/// What some files load as, loaded again when one of them has changed. For one thread.
template <class Value>
class LoadedFiles {
 public:
  /// Throws whatever `load` throws.
  LoadedFiles(std::vector<std::string> paths, std::function<Value()> load)
      : paths_(std::move(paths)), load_(std::move(load)), stamps_(stamps()), value_(load_()) {}

  /// While the files cannot be loaded, as when only one of a pair is new, the last value stays.
  const Value& current() {
    fault_.clear();
    try {
      if (auto now = stamps(); now != stamps_) {
        value_ = load_();
        stamps_ = std::move(now);
      }
    } catch (const std::exception& error) {
      fault_ = error.what();
    }
    return value_;
  }

  /// Why `current` last gave an old value. Empty if it did not.
  const std::string& fault() const { return fault_; }

 private:
  std::vector<FileStamp> stamps() const {
    std::vector<FileStamp> all;
    all.reserve(paths_.size());
    for (const auto& path : paths_) all.push_back(stampOf(path));
    return all;
  }

  std::vector<std::string> paths_;
  std::function<Value()> load_;
  /// From before `value_` was loaded, so that no change is missed.
  std::vector<FileStamp> stamps_;
  Value value_;
  std::string fault_;
};

}  // namespace livepool::admin
