#pragma once

namespace livepool::os {

/// Whether the caller is in the last quarter of its thread's stack, which is kept for the frames of
/// one more task. On a stack that the system does not know, such as a fiber's, it is false.
bool stackIsLow() noexcept;

}  // namespace livepool::os
