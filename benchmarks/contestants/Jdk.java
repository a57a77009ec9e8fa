import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** The JDK's side of workloads/common.h: the same protocol and the same loops. */
public final class Jdk {
  private static final int MOST_IN_FLIGHT = 65_536;
  private static final int STRIDE = 512;
  private static final long RUN_NANOS = 100_000_000;

  /** Counts its own tasks, so that counting is not what is measured. */
  private static final class Worker extends Thread {
    final AtomicLong ran = new AtomicLong();
    /** Keeps two workers' counters off one cache line. */
    final long[] padding = new long[16];

    Worker(Runnable body) {
      super(body);
    }
  }

  public static void main(String[] arguments) throws Exception {
    for (int i = 0; i < 4; i++) { // for the compiler
      for (int capacity : new int[] {MOST_IN_FLIGHT, 16, 0}) flood(1 + i, 2, capacity, 1);
      timers(200_000);
    }
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split(" ");
      int producers = Integer.parseInt(words[1]);
      int workers = Integer.parseInt(words[2]);
      int size = Integer.parseInt(words[3]);
      int scale = Integer.parseInt(words[4]);
      Object answer = switch (words[0]) {
        case "empty" -> flood(producers, workers, MOST_IN_FLIGHT, scale);
        case "bounded" -> flood(producers, workers, size, scale);
        case "timers" -> timers(size * scale);
        default -> "skip";
      };
      System.gc(); // now, not during another contestant's run
      System.out.println(answer);
    }
  }

  private static long total(List<Worker> workers) {
    long sum = 0;
    for (Worker worker : workers) sum += worker.ran.get();
    return sum;
  }

  private static double flood(int producers, int threads, int capacity, int scale) throws Exception {
    BlockingQueue<Runnable> queue =
        capacity == 0 ? new SynchronousQueue<>() : new ArrayBlockingQueue<>(capacity);
    List<Worker> workers = new ArrayList<>();
    ThreadPoolExecutor pool = new ThreadPoolExecutor(threads, threads, 60, TimeUnit.SECONDS, queue,
        body -> {
          workers.add(new Worker(body));
          return workers.get(workers.size() - 1);
        },
        (task, full) -> { // the usual way to make submitters wait
          try {
            queue.put(task);
          } catch (InterruptedException e) {
            throw new IllegalStateException(e);
          }
        });
    pool.prestartAllCoreThreads();
    Runnable task = () -> {
      AtomicLong ran = ((Worker) Thread.currentThread()).ran;
      ran.setRelease(ran.getPlain() + 1);
    };

    AtomicLong submitted = new AtomicLong();
    AtomicLong start = new AtomicLong();
    CyclicBarrier ready = new CyclicBarrier(producers, () -> start.set(System.nanoTime()));
    List<FutureTask<Void>> loops = new ArrayList<>();
    for (int p = 0; p < producers; p++) {
      loops.add(new FutureTask<>(() -> {
        ready.await();
        for (long seenDone = 0; System.nanoTime() < start.get() + RUN_NANOS * scale; ) {
          long upTo = submitted.addAndGet(STRIDE);
          while (upTo - seenDone > MOST_IN_FLIGHT
              && upTo - (seenDone = total(workers)) > MOST_IN_FLIGHT) {
            LockSupport.parkNanos(50_000);
          }
          for (int i = 0; i < STRIDE; i++) pool.execute(task);
        }
        return null;
      }));
      new Thread(loops.get(p)).start();
    }
    for (FutureTask<Void> loop : loops) loop.get();
    while (total(workers) < submitted.get()) LockSupport.parkNanos(50_000);
    double nanos = (double) (System.nanoTime() - start.get()) / submitted.get();
    pool.shutdown();
    if (!pool.awaitTermination(1, TimeUnit.MINUTES) || total(workers) != submitted.get()) {
      throw new IllegalStateException("the number of tasks that ran is not the number submitted");
    }
    return nanos;
  }

  private static double timers(int count) {
    ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(1);
    pool.setRemoveOnCancelPolicy(true);
    List<Future<?>> pending = new ArrayList<>(count);
    long start = System.nanoTime();
    for (long i = 0; i < count; i++) {
      long delay = 3_600_000_000L + i * 2_654_435_761L % 3_600_000_000L;
      pending.add(pool.schedule(() -> {}, delay, TimeUnit.MICROSECONDS));
    }
    for (Future<?> timer : pending) timer.cancel(false);
    double nanos = (double) (System.nanoTime() - start) / count;
    if (!pool.shutdownNow().isEmpty()) throw new IllegalStateException("a timer was left");
    return nanos;
  }
}
