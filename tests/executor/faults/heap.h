#pragma once

#include <cstdint>

// This test program replaces `operator new`.
namespace livepool::test::heap {

std::int64_t bytesInUse();
/// Made by this thread.
std::int64_t allocations();

/// Lets `count` allocations of any thread succeed, then fails the next one or, if `persists`, all.
void failAfter(std::int64_t count, bool persists);
/// Ends that, and returns whether an allocation failed.
bool heal();

}  // namespace livepool::test::heap
