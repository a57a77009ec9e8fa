#pragma once

#include <livepool/detail/executor_ref.h>
#include <livepool/detail/future_core.h>

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>

namespace livepool::detail {

class ParkingLock;
class KeyLines;

/// The tasks of one key. At most one of them, the one whose turn it is, is with the executor.
/// It exists only while it has any, and is guarded by its owner's lock.
class KeyLine final : public FutureHost, private Continuation {
 public:
  void withdraw(FutureCore& future) override;
  Deadline awaitedFromInside(FutureCore& future) override;

 private:
  friend class KeyLines;
  class Turn;

  struct Waiting {
    Task task;
    /// Whether its future knows this place, so that taking it must win against `cancel`.
    bool linked = false;
    std::list<Waiting>::iterator self{};
  };

  /// Ends the present turn and starts the next.
  void resume() noexcept override;
  Admission startTurn(Task& task);

  std::shared_ptr<KeyLines> owner_;
  const void* key_ = nullptr;
  std::list<Waiting> waiting_;
  bool inTurn_ = false;
};

/// The part of a `KeyedExecutor` that does not depend on the type of key.
class KeyLines : public std::enable_shared_from_this<KeyLines> {
 public:
  KeyLines(Executor& executor, int capacity, bool blocks);
  virtual ~KeyLines();

  Admission dispatch(const void* key, Task& task);
  std::size_t activeKeys() const;

 protected:
  /// Returns the line of `key`, made if need be, and the address of the stored key.
  virtual std::pair<KeyLine*, const void*> lineOf(const void* key) = 0;
  virtual void erase(const void* storedKey) noexcept = 0;

 private:
  friend class KeyLine;

  void awaitRoom(std::unique_lock<ParkingLock>& lock);
  void forgetTask(KeyLine& line) noexcept;

  ExecutorRef executor_;
  const int capacity_;
  const bool blocks_;
  std::unique_ptr<ParkingLock> lock_;
  std::condition_variable_any room_;
  int blocked_ = 0;
  int unfinished_ = 0;
  std::size_t activeKeys_ = 0;
};

}  // namespace livepool::detail
