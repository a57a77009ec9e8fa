#pragma once

#include <livepool/task.h>

struct Job {
  void operator()() const {}
  int id = 0;
};

// In a shared library that is built with RTTI, and hides all else.
[[gnu::visibility("default")]] livepool::Task taskFromLibrary(int id);
[[gnu::visibility("default")]] const Job* jobSeenByLibrary(livepool::Task& task);
