#pragma once

// What a pool says when its end loses work, or takes long.

#include <livepool/hooks.h>

#include <string>
#include <string_view>

#include "task/error_sink.h"
#include "task/site_counter.h"

namespace livepool::detail {

/// One line for all the tasks that are dropped on one occasion. With no occasion it does nothing.
class DropLog {
 public:
  DropLog(ErrorSink& errors, std::string_view occasion) noexcept
      : errors_(errors), occasion_(occasion) {}

  void add(std::source_location site) noexcept;
  /// Says nothing if nothing was dropped. No pool lock may be held.
  void write() const noexcept;
  bool isEmpty() const noexcept { return count_ == 0; }

 private:
  ErrorSink& errors_;
  std::string_view occasion_;
  std::int64_t count_ = 0;
  SiteCounter sites_;
};

std::string describeSlowClose(Duration waited, const TaskListing& tasks);

}  // namespace livepool::detail
