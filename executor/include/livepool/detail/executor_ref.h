#pragma once

#include <livepool/detail/future_core.h>
#include <livepool/task.h>

#include <memory>

namespace livepool {
class Executor;
}

namespace livepool::detail {

class PoolCore;

/// The part of a pool that outlives it, and rejects what comes late.
class Backend : public FutureHost {
 public:
  virtual Admission dispatch(Task&& task) = 0;
  /// Applies the pool's decorator now, on this thread, and not again at `dispatch`.
  virtual void decorate(Task& task) = 0;
  virtual std::shared_ptr<ErrorSink> errorSink() const noexcept = 0;
  virtual PoolCore& core() noexcept = 0;

 protected:
  ~Backend() = default;
};

/// An executor that is used later. For a pool that stays safe after the pool is destroyed; any
/// other executor must outlive it.
class ExecutorRef {
 public:
  explicit ExecutorRef(Executor& executor) noexcept;

  /// Null if the executor is not a pool.
  Backend* backend() const noexcept { return backend_.get(); }
  Admission dispatch(Task&& task) const;
  void decorate(Task& task) const {
    if (backend_) backend_->decorate(task);
  }

 private:
  Executor* executor_;
  std::shared_ptr<Backend> backend_;
};

}  // namespace livepool::detail
