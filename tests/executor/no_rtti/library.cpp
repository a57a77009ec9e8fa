#include "library.h"

livepool::Task taskFromLibrary(int id) { return Job{id}; }

const Job* jobSeenByLibrary(livepool::Task& task) { return task.target<Job>(); }
