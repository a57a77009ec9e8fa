#pragma once

#include <livepool/thread_pool_executor.h>

namespace livepool::detail {

/// Stands for a whole `Task`, which its callable's address alone would not give back.
struct TaskSubmission : Submission {
  TaskSubmission(Task& submitted, const TaskMeta& given)
      : Submission{TaskAccess::callable(submitted), take, given}, task(submitted) {
    requireNotEmpty(submitted);
  }

  static Task take(const Submission& self) {
    Task& taken = static_cast<const TaskSubmission&>(self).task;
    TaskAccess::setMeta(taken, self.meta);
    return std::move(taken);
  }

  Task& task;
};

/// For `tryExecute`, whose callable must stay untouched until there is room for it.
struct DecoratedOnceAdmitted : Submission {
  DecoratedOnceAdmitted(const Submission& plain, Backend& decorator) noexcept
      : Submission{{}, take, plain.meta}, original(plain), pool(decorator) {}

  static Task take(const Submission& self) {
    const auto& late = static_cast<const DecoratedOnceAdmitted&>(self);
    Task task = late.original.toTask(late.original);
    late.pool.decorate(task);
    return task;
  }

  const Submission& original;
  Backend& pool;
};

}  // namespace livepool::detail
