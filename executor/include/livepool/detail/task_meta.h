#pragma once

#include <livepool/task_options.h>

#include <cstdint>
#include <source_location>
#include <string_view>
#include <utility>

namespace livepool::detail {

/// Everything about a task but its callable. It is copied whole from the submission to the queue
/// and back, so a new attribute is added here and nowhere on the way. It borrows its text.
class TaskMeta {
 public:
  /// All but the site and the text itself: what a queue stores as it is.
  struct Attributes {
    std::uint8_t textSize = 0;
    Priority priority = Priority::normal;
  };

  TaskMeta() noexcept = default;
  TaskMeta(std::source_location site, Attributes attributes, const char* text = nullptr) noexcept
      : site_(site), text_(text), attributes_(attributes) {}
  TaskMeta(const TaskOptions& options, std::source_location site) noexcept
      : TaskMeta(site, Attributes{.priority = options.priority}) {
    setText(options.name.view());
  }

  std::source_location site() const noexcept { return site_; }
  std::string_view name() const noexcept { return text(); }
  Priority priority() const noexcept { return attributes_.priority; }
  Attributes attributes() const noexcept { return attributes_; }

  /// Whether the site and the priority are all there is, so that a queue need store no more.
  bool isPlain() const noexcept { return attributes_.textSize == 0; }
  /// Takes from `other` each option that is not set here.
  void fillFrom(const TaskMeta& other) noexcept {
    if (text().empty()) setText(other.text());
    if (priority() == Priority::normal) attributes_.priority = other.priority();
  }

  /// The bytes that it borrows. Whoever keeps a copy keeps these too, and points the copy at them.
  std::string_view text() const noexcept { return {text_, attributes_.textSize}; }
  void setText(std::string_view text) noexcept {
    text_ = text.data();
    attributes_.textSize = static_cast<std::uint8_t>(text.size());
  }

 private:
  std::source_location site_;
  const char* text_ = nullptr;
  Attributes attributes_;
};

/// A `TaskMeta` with its own copy of the text.
class OwnedTaskMeta {
 public:
  OwnedTaskMeta() noexcept = default;
  explicit OwnedTaskMeta(const TaskMeta& meta) : meta_(meta) {
    if (!meta.text().empty()) copyText();
  }
  OwnedTaskMeta(OwnedTaskMeta&& other) noexcept : meta_(other.meta_) { other.meta_.setText({}); }
  OwnedTaskMeta& operator=(OwnedTaskMeta&& other) noexcept {
    freeText();
    meta_ = other.meta_;
    other.meta_.setText({});
    return *this;
  }
  ~OwnedTaskMeta() { freeText(); }

  /// `meta` may borrow this object's text, which then stays where it is.
  void assign(const TaskMeta& meta) {
    if (meta.text().size() == meta_.text().size() &&
        (meta.text().empty() || meta.text().data() == meta_.text().data())) {
      meta_ = meta;
    } else {
      *this = OwnedTaskMeta(meta);
    }
  }
  const TaskMeta& operator*() const noexcept { return meta_; }
  const TaskMeta* operator->() const noexcept { return &meta_; }

 private:
  void copyText();
  void freeText() noexcept {
    if (!meta_.text().empty()) delete[] meta_.text().data();
  }

  [[no_unique_address]] TaskMeta meta_;
};

}  // namespace livepool::detail
