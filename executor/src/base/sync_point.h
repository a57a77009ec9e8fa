#pragma once

namespace livepool::detail {

/// Marks a place where the order of threads matters. The tests build the library a second time
/// with `LIVEPOOL_SYNC_POINTS` and define this to delay at random; elsewhere it is nothing.
#ifdef LIVEPOOL_SYNC_POINTS
void syncPoint() noexcept;
#else
inline void syncPoint() noexcept {}
#endif

}  // namespace livepool::detail
