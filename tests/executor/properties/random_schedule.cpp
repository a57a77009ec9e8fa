#include "executor/properties/random_schedule.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "base/sync_point.h"

namespace livepool {
namespace {

std::atomic<std::uint64_t> scheduleSeed{1};
/// One synchronisation point in this many delays its thread.
std::atomic<std::uint32_t> delayOdds{1024};

}  // namespace

// Relaxed throughout, so that the delays add no ordering that could hide a race from TSan.
void detail::syncPoint() noexcept {
  thread_local std::uint64_t state = scheduleSeed.fetch_add(1, std::memory_order_relaxed);
  state = state * 6364136223846793005U + 1442695040888963407U;
  if ((state >> 33) % delayOdds.load(std::memory_order_relaxed) != 0) return;
  const auto length = std::chrono::microseconds((state >> 20) % 32);
  if (length.count() % 8 == 0) {
    std::this_thread::sleep_for(length);
  } else if (length.count() % 8 == 1) {
    std::this_thread::yield();
  } else {
    for (const auto end = std::chrono::steady_clock::now() + length / 4;
         std::chrono::steady_clock::now() < end;)
      continue;
  }
}

namespace test {

std::int64_t numberFromEnvironment(const char* name, std::int64_t otherwise) {
  const char* const text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoll(text);
}

void forEachSeedWhile(const std::function<bool()>& wantsMore,
                      const std::function<void(Dice&)>& round) {
  const auto first = static_cast<std::uint64_t>(numberFromEnvironment("LIVEPOOL_SEED", 1));
  const auto end = std::chrono::steady_clock::now() +
                   std::chrono::seconds(numberFromEnvironment("LIVEPOOL_SECONDS", 0));
  std::cout << "LIVEPOOL_SEED=" << first << '\n' << std::flush;
  std::uint64_t seed = first;
  for (; !::testing::Test::HasFailure() && (wantsMore() || std::chrono::steady_clock::now() < end);
       ++seed) {
    Dice dice(seed);
    scheduleSeed.store(seed << 20, std::memory_order_relaxed);
    delayOdds.store(dice.among({8U, 64U, 1024U, 65536U}), std::memory_order_relaxed);
    round(dice);
  }
  std::cout << seed - first << " seeds, the last LIVEPOOL_SEED=" << seed - 1 << '\n';
}

void forEachSeed(int rounds, const std::function<void(Dice&)>& round) {
  forEachSeedWhile([&] { return rounds-- > 0; }, round);
}

}  // namespace test
}  // namespace livepool
