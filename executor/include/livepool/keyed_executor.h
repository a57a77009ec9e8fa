#pragma once

#include <livepool/detail/strands.h>
#include <livepool/executor.h>

#include <functional>
#include <memory>
#include <unordered_map>

namespace livepool {

struct KeyedOptions {
  /// Unfinished tasks of all keys together. If a few keys have taken it, a quarter as many again
  /// are let in from the keys that have less than an even share.
  int capacity = 65'536;
  /// At the capacity a submitter waits; if false, or on any pool's worker, it gets
  /// `RejectedExecution`.
  bool blockWhenFull = true;
};

/// Runs the tasks of one key in order and one at a time, and different keys in parallel, on another
/// executor. Each is a task of that executor, with its own hooks and metrics, so a busy key cannot
/// starve the others. No memory is kept for an idle key.
///
/// The first task of an idle key is submitted as any other, and may be rejected. Those behind it
/// are held: a pool counts, lists and times them as queued, but they use none of its capacity. They
/// run even if the pool is full or in an orderly shutdown, and even if this object is destroyed,
/// and `shutdownNow` returns them in order. No keyed task is evicted. A task that waits for a later
/// one of its own key gets `std::logic_error`.
template <class Key, class Hash = std::hash<Key>, class Equal = std::equal_to<Key>>
class KeyedExecutor {
 public:
  /// An executor that is not a pool must outlive the tasks.
  explicit KeyedExecutor(Executor& executor, KeyedOptions options = {})
      : strands_(detail::Strands::make(executor, options.capacity, options.blockWhenFull,
                                       std::make_unique<Table>())) {}

  template <detail::Runnable F>
  Admission execute(const Key& key, F&& callable, const TaskOptions& options = {},
                    std::source_location site = std::source_location::current()) {
    Task&& task = detail::asTask(std::forward<F>(callable), options, site);
    return strands_->dispatch(&key, task);
  }

  template <detail::Runnable F>
  Future<detail::ResultOf<F>> submit(const Key& key, F&& callable, const TaskOptions& options = {},
                                     std::source_location site = std::source_location::current()) {
    auto packaged = detail::package<detail::ResultOf<F>>(std::forward<F>(callable), options, site);
    strands_->dispatch(&key, packaged.task);
    return std::move(packaged.future);
  }

  /// Keys that have an unfinished task.
  std::size_t activeKeys() const { return strands_->activeKeys(); }

  // These only explain a call that does not compile.
  template <class F, class Next = TaskOptions, class... Rest>
  detail::WrongCall<F, Next, Rest...> execute(const Key&, F&&, Next&& = {}, Rest&&...);
  template <class F, class Next = TaskOptions, class... Rest>
  detail::WrongCall<F, Next, Rest...> submit(const Key&, F&&, Next&& = {}, Rest&&...);

 private:
  class Table final : public detail::StrandTable {
    detail::Strand& of(const void* key) override {
      auto& [stored, strand] = *map_.try_emplace(*static_cast<const Key*>(key)).first;
      strand.storedKey = &stored;
      return strand;
    }
    void erase(const detail::Strand& strand,
               const std::function<void()>& thenUnlock) noexcept override {
      const auto node = map_.extract(*static_cast<const Key*>(strand.storedKey));
      constexpr std::size_t bucketsKept = 1024;
      if (map_.empty() && map_.bucket_count() > bucketsKept) map_ = Map();
      thenUnlock();
    }
    std::size_t size() const noexcept override { return map_.size(); }

    using Map = std::unordered_map<Key, detail::Strand, Hash, Equal>;
    Map map_;
  };

  std::shared_ptr<detail::Strands> strands_;
};

}  // namespace livepool
