#pragma once

#include <livepool/detail/executor_ref.h>
#include <livepool/detail/intrusive_list.h>

#include <cstddef>
#include <functional>
#include <memory>

namespace livepool::detail {

class KeyedTask;

/// A task's place among those of its key.
struct StrandLink {
  ListHook<StrandLink> inStrand;
};

/// The unfinished tasks of one key. It exists only while there are any.
struct Strand {
  /// The one task that has been given to the executor.
  KeyedTask* active = nullptr;
  IntrusiveList<StrandLink, &StrandLink::inStrand> held;
  int size = 0;
  const void* storedKey = nullptr;
};

/// The part of a `KeyedExecutor` that depends on the type of key.
class StrandTable {
 public:
  virtual ~StrandTable() = default;
  /// The strand of `key`, made if need be, with its `storedKey` set.
  virtual Strand& of(const void* key) = 0;
  /// Calls `thenUnlock` once the strand is out of the table, and before its key is destroyed.
  virtual void erase(const Strand& strand, const std::function<void()>& thenUnlock) noexcept = 0;
  virtual std::size_t size() const noexcept = 0;
};

/// The rest of it. The tasks share this, so they outlive the `KeyedExecutor`.
class Strands {
 public:
  static std::shared_ptr<Strands> make(Executor& executor, int capacity, bool blocks,
                                       std::unique_ptr<StrandTable> table);

  virtual Admission dispatch(const void* key, Task& task) = 0;
  virtual std::size_t activeKeys() = 0;

 protected:
  ~Strands() = default;
};

}  // namespace livepool::detail
