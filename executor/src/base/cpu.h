#pragma once

#include <sched.h>

#include <array>
#include <cstddef>

namespace livepool::os {

/// 8,192 CPUs, the most that Linux supports.
using CpuMask = std::array<cpu_set_t, 8>;

inline constexpr std::size_t cacheLine = 64;
/// Data that different threads write is kept this far apart: CPUs fetch cache lines in pairs.
inline constexpr std::size_t falseSharingRange = 128;

/// One step of a spin-wait.
inline void pause() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb" ::: "memory");
#endif
}

inline void prefetchForWrite(const void* address) noexcept {
#if defined(__x86_64__)
  // The builtin gives a read prefetch unless the whole program is built for a recent CPU.
  asm("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

inline void prefetchForWrite(const void* address, std::size_t bytes) noexcept {
  for (std::size_t offset = 0; offset < bytes; offset += cacheLine)
    prefetchForWrite(static_cast<const char*>(address) + offset);
}

/// Whether spinning can pay: the process has two usable CPUs, by its affinity and its cgroup's
/// quota. The first call reads files, and the answer is kept.
bool hasSeveralCpus() noexcept;

void yield() noexcept;

}  // namespace livepool::os
