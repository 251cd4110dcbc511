#pragma once

#include "runtime/Birthplace.h"
#include "runtime/Memory.h"

#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace kiln::runtime {

/// The number of CPUs that this process may use, by its affinity and by its
/// control group's quota.
int availableCpus();
/// `requested`, or `availableCpus()` if it is zero. Throws if it is negative.
int threadCount(int requested);

/// Fork and join for kernels. The caller is worker 0, and worker N is always
/// the same thread, so data stays in the cache that last used it; but the
/// caller takes over a share that has not been started when its own is done.
/// Idle workers spin briefly and then sleep. In the child of a `fork`, they
/// start anew.
class ThreadPool {
public:
  using Task = void (*)(void *context, int64_t worker, int64_t workers);

  /// `size` counts the caller, so a pool of one starts no thread.
  explicit ThreadPool(int size);
  ~ThreadPool();

  int size() const { return static_cast<int>(mailboxes.size()) + 1; }

  /// Runs `task` on up to `workers` workers and waits for them. While another
  /// thread has the pool, the caller works alone.
  void run(int64_t workers, Task task, void *context);

  /// Waits until all `workers` of the running task have arrived.
  void barrier(int64_t workers);

private:
  /// Where a worker is handed its share of a task. Each mailbox has its own
  /// cache line, so that a fork moves just one line for each worker.
  struct alignas(kAlignment) Mailbox {
    /// Tries to take share `number`. The worker and the caller of `run` both
    /// try, and only one succeeds.
    bool claim(uint32_t number) {
      uint32_t previous = number - 1;
      return claimed.load(std::memory_order_relaxed) == previous &&
             claimed.compare_exchange_strong(previous, number);
    }

    /// The numbers of the last share that was posted, the last that was
    /// claimed, and the last that the mailbox's own thread finished.
    std::atomic<uint32_t> posted = 0, claimed = 0, finished = 0;
    std::atomic<int> callerCpu = -1;
    Task task = nullptr; // Null asks the thread to stop.
    void *context = nullptr;
    int64_t workers = 0;
  };

  static void serve(Mailbox &mailbox, int64_t worker);
  void start();
  void stop();
  void forgetParentsThreads();

  std::vector<Mailbox> mailboxes;
  std::vector<std::thread> threads;
  /// The process that started `threads`, by which a fork is detected.
  Birthplace birthplace;
  std::mutex busy;
  alignas(kAlignment) std::atomic<int64_t> arrived = 0;
  std::atomic<uint32_t> phase = 0;
};

} // namespace kiln::runtime
