#pragma once

#include <livepool/detail/callable.h>
#include <livepool/detail/stop_scope.h>
#include <livepool/detail/type_id.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <typeinfo>
#include <utility>

namespace livepool::detail {

class FutureCore;

/// Why a task ended without running. The first four are `DropReason`'s.
enum class NotRun : std::uint8_t { cancelled, evicted, expired, shutdown, rejected, abandoned };

/// What can be done with a stored callable whose type is not known. A queue keeps four flags in
/// the low bits of its address.
struct alignas(16) TaskOps {
  void (*invoke)(void* stored);
  /// Move-constructs at `to`. The source still needs its `finish`.
  void (*move)(void* from, void* to) noexcept;
  /// Ends its life, whether or not it ran: destroys the captures, then resolves any future. Returns
  /// whether other work ran meanwhile, such as a continuation. Null if there is nothing to do.
  bool (*finish)(void* stored, NotRun why);
  /// Null for a plain callable; a `TaskBody` may still answer null.
  FutureCore* (*future)(void* stored) noexcept;
  void* (*target)(void* stored, const std::type_info& type) noexcept;
  /// A multiple of `storedAlignment`.
  std::size_t size;
};

/// The base of the library's own stored types, which have a member for each of the operations.
struct TaskBody {};

inline constexpr std::size_t storedAlignment = 8;
/// Larger callables would waste too much at the end of a queue chunk.
inline constexpr std::size_t largestStored = 256;

/// Whether an `F` can be moved into a queue while a pool lock is held.
template <class F>
concept StoredInPlace = sizeof(F) <= largestStored && alignof(F) <= storedAlignment &&
                        std::is_nothrow_move_constructible_v<F>;

template <class F>
void invokeCallable(F& callable) {
  if constexpr (TakesStopToken<F>) {
    StopScope scope;
    static_cast<void>(callStored(callable, scope.source().get_token()));
  } else {
    static_cast<void>(callStored(callable));
  }
}

template <class F>
void* addressIf(F& callable, const std::type_info& type) noexcept {
  return type == typeId<F>() ? static_cast<void*>(std::addressof(callable)) : nullptr;
}

/// Holds on the heap a callable that is large, over-aligned, or may throw when moved.
template <class F>
class Boxed : TaskBody {
 public:
  template <class Source>
  Boxed(std::in_place_t /*unused*/, Source&& source)
      : callable_(new F(std::forward<Source>(source))) {}
  Boxed(Boxed&& other) noexcept : callable_(std::exchange(other.callable_, nullptr)) {}

  void invoke() { invokeCallable(*callable_); }
  bool finish(NotRun /*why*/) {
    delete callable_;  // not a unique_ptr, which would end the process if a destructor threw
    return false;
  }
  FutureCore* future() noexcept { return nullptr; }
  void* target(const std::type_info& type) noexcept { return addressIf(*callable_, type); }

 private:
  F* callable_;
};

template <StoredInPlace Stored>
consteval TaskOps makeOps() {
  TaskOps ops{};
  ops.size = (sizeof(Stored) + storedAlignment - 1) / storedAlignment * storedAlignment;
  ops.move = [](void* from, void* to) noexcept {
    ::new (to) Stored(std::move(*static_cast<Stored*>(from)));
  };
  if constexpr (std::is_base_of_v<TaskBody, Stored>) {
    ops.invoke = [](void* stored) { static_cast<Stored*>(stored)->invoke(); };
    ops.finish = [](void* stored, NotRun why) {
      const std::unique_ptr<Stored, decltype([](Stored* ended) { ended->~Stored(); })> body(
          static_cast<Stored*>(stored));
      return body->finish(why);
    };
    ops.future = [](void* stored) noexcept { return static_cast<Stored*>(stored)->future(); };
    ops.target = [](void* stored, const std::type_info& type) noexcept {
      return static_cast<Stored*>(stored)->target(type);
    };
  } else {
    ops.invoke = [](void* stored) { invokeCallable(*static_cast<Stored*>(stored)); };
    if constexpr (!std::is_trivially_destructible_v<Stored>) {
      ops.finish = [](void* stored, NotRun /*why*/) {
        std::destroy_at(static_cast<Stored*>(stored));
        return false;
      };
    }
    ops.target = [](void* stored, const std::type_info& type) noexcept {
      return addressIf(*static_cast<Stored*>(stored), type);
    };
  }
  return ops;
}

template <class Stored>
inline constexpr TaskOps opsFor = makeOps<Stored>();

/// A stored callable, wherever it lives: in a `Task`, in a queue, or in the submitter's frame.
struct Callable {
  const TaskOps* ops = nullptr;
  void* stored = nullptr;

  void invoke() const { ops->invoke(stored); }
  bool finish(NotRun why) const { return ops->finish != nullptr && ops->finish(stored, why); }
  FutureCore* future() const noexcept {
    return ops->future != nullptr ? ops->future(stored) : nullptr;
  }
};

}  // namespace livepool::detail
