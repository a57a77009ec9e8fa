#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <random>

namespace livepool::test {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  int between(int least, int most) { return std::uniform_int_distribution(least, most)(engine_); }
  bool oneIn(int odds) { return between(1, odds) == 1; }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }
  Dice fork() { return Dice(engine_()); }

 private:
  std::mt19937_64 engine_;
};

/// Runs `round` with one seed after another, each time with other delays at the library's
/// synchronisation points, and stops at the first failure. It prints the first seed.
///
///   LIVEPOOL_SEED      the first seed; 1 by default
///   LIVEPOOL_SECONDS   go on for this long, in place of `rounds`
void forEachSeed(int rounds, const std::function<void(Dice&)>& round);

/// The same, while `wantsMore` says so.
void forEachSeedWhile(const std::function<bool()>& wantsMore,
                      const std::function<void(Dice&)>& round);

/// The number in an environment variable, or `otherwise`.
std::int64_t numberFromEnvironment(const char* name, std::int64_t otherwise);

}  // namespace livepool::test
