// A batch far larger than the queue: `run` waits for room, so memory stays flat.

#include <livepool/task_group.h>
#include <livepool/thread_pool_executor.h>

#include <atomic>
#include <iostream>

namespace {

bool isPrime(int number) {
  for (int divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return number > 1;
}

}  // namespace

int main() {
  livepool::ThreadPoolExecutor pool("batch");
  std::atomic<int> primes = 0;
  livepool::TaskGroup jobs(pool);
  for (int number = 1; number <= 1'000'000; ++number) {
    jobs.run([&primes, number] {
      if (isPrime(number)) ++primes;
    });
  }
  jobs.wait();
  std::cout << primes << " primes\n";
}
