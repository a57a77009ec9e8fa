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
  TaskMeta() noexcept = default;
  explicit TaskMeta(std::source_location site, Priority priority = Priority::normal) noexcept
      : site_(site), priority_(priority) {}
  TaskMeta(const TaskOptions& options, std::source_location site) noexcept
      : TaskMeta(site, options.priority) {
    setText(options.name.view());
  }

  std::source_location site() const noexcept { return site_; }
  std::string_view name() const noexcept { return text(); }
  Priority priority() const noexcept { return priority_; }

  /// Whether the site and the priority are all there is, so that a queue need store no more.
  bool isPlain() const noexcept { return textSize_ == 0; }
  /// Takes from `other` each option that is not set here.
  void fillFrom(const TaskMeta& other) noexcept {
    if (textSize_ == 0) setText(other.text());
    if (priority_ == Priority::normal) priority_ = other.priority_;
  }

  /// The bytes that it borrows. Whoever keeps a copy keeps these too, and points the copy at them.
  std::string_view text() const noexcept { return {text_, textSize_}; }
  void setText(std::string_view text) noexcept {
    text_ = text.data();
    textSize_ = static_cast<std::uint8_t>(text.size());
  }

 private:
  std::source_location site_;
  const char* text_ = nullptr;
  std::uint8_t textSize_ = 0;
  Priority priority_ = Priority::normal;
};

/// A `TaskMeta` with its own copy of the text.
class OwnedTaskMeta {
 public:
  OwnedTaskMeta() noexcept = default;
  explicit OwnedTaskMeta(const TaskMeta& meta) : meta_(meta) {
    if (!meta.text().empty()) copyText();
  }
  OwnedTaskMeta(OwnedTaskMeta&& other) noexcept : meta_(other.meta_) { other.meta_.setText({}); }
  OwnedTaskMeta& operator=(OwnedTaskMeta other) noexcept {
    const TaskMeta replaced = meta_;
    meta_ = other.meta_;
    other.meta_ = replaced;
    return *this;
  }
  ~OwnedTaskMeta() {
    if (!meta_.text().empty()) delete[] meta_.text().data();
  }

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

  [[no_unique_address]] TaskMeta meta_;
};

}  // namespace livepool::detail
