#include "runtime/ThreadPool.h"

#include "kiln/Error.h"
#include "runtime/ControlGroup.h"
#include "runtime/FlushDenormals.h"

#include <algorithm>
#include <chrono>
#include <sched.h>

namespace kiln::runtime {
namespace {

using Clock = std::chrono::steady_clock;

/// Limits how often a worker leaves the caller's CPU, because with more threads
/// than CPUs no move helps for long.
constexpr std::chrono::milliseconds kTimeBetweenMoves(10);

void relax() {
#if defined(__x86_64__)
  _mm_pause();
#else
  asm volatile("yield");
#endif
}

/// Returns once `word` differs from `old`. Yielding between spins keeps more
/// threads than CPUs from starving the one that is waited for.
void awaitChange(const std::atomic<uint32_t> &word, uint32_t old) {

  constexpr int kSpinsPerYield = 256;
  constexpr auto kTimeBeforeSleep = std::chrono::milliseconds(1);
  Clock::time_point start;
  for (bool first = true;; first = false) {
    for (int spin = 0; spin < kSpinsPerYield; ++spin) {
      if (word.load(std::memory_order_acquire) != old)
        return;
      relax();
    }
    if (first)
      start = Clock::now();
    else if (Clock::now() - start > kTimeBeforeSleep)
      return word.wait(old);
    std::this_thread::yield();
  }
}

void advance(std::atomic<uint32_t> &word) {
  word.fetch_add(1);
  word.notify_all();
}

/// Moves this thread to another of its CPUs, and leaves it free to move again.
void leaveCpu(int cpu) {
  cpu_set_t allowed;
  if (cpu < 0 || sched_getaffinity(0, sizeof(allowed), &allowed))
    return;
  cpu_set_t others = allowed;
  CPU_CLR(cpu, &others);
  if (CPU_COUNT(&others) && !sched_setaffinity(0, sizeof(others), &others))
    sched_setaffinity(0, sizeof(allowed), &allowed);
}

int allowedCpus() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof(set), &set) == 0)
    return CPU_COUNT(&set);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

} // namespace

int availableCpus() {
  return static_cast<int>(std::min<int64_t>(
      allowedCpus(), ControlGroup::current().cpus.value_or(INT64_MAX)));
}

int threadCount(int requested) {
  if (requested < 0)
    throw Error(Code::InvalidArgument, "the number of threads is negative");
  return requested ? requested : availableCpus();
}

ThreadPool::ThreadPool(int size) : mailboxes(std::max(size, 1) - 1) { start(); }

void ThreadPool::start() {
  birthplace = {};
  try {
    for (Mailbox &mailbox : mailboxes) {
      mailbox.posted = mailbox.claimed = mailbox.finished = 0;
      threads.emplace_back(serve, std::ref(mailbox), threads.size() + 1);
    }
  } catch (const std::system_error &error) {
    stop();
    throw Error(Code::ResourceExhausted, "cannot start " +
                                             std::to_string(size()) +
                                             " threads: " + error.what());
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::forgetParentsThreads() {
  if (!birthplace.isInherited())
    return;
  // The parent's threads do not exist in the child of a fork, so they can be
  // neither joined nor detached. Overwrite their handles instead.
  for (std::thread &thread : threads)
    std::construct_at(&thread);
  threads.clear();
}

void ThreadPool::stop() {
  forgetParentsThreads();
  for (size_t i = 0; i < threads.size(); ++i) {
    mailboxes[i].task = nullptr;
    advance(mailboxes[i].posted);
    threads[i].join();
  }
  threads.clear();
}

void ThreadPool::serve(Mailbox &mailbox, int64_t worker) {
  FlushDenormals flush;
  Clock::time_point lastMove;
  for (uint32_t seen = 0;;) {
    awaitChange(mailbox.posted, seen);
    seen = mailbox.posted.load();
    // Linux tends to wake a thread on its waker's CPU, and can take most of a
    // second to separate the two, so the worker moves itself.
    if (int cpu = sched_getcpu();
        cpu == mailbox.callerCpu.load(std::memory_order_relaxed) &&
        Clock::now() - lastMove > kTimeBetweenMoves) {
      leaveCpu(cpu);
      lastMove = Clock::now();
    }
    if (!mailbox.claim(seen))
      continue;
    if (!mailbox.task)
      return;
    mailbox.task(mailbox.context, worker, mailbox.workers);
    mailbox.finished = seen;
    mailbox.finished.notify_all();
  }
}

void ThreadPool::run(int64_t workers, Task task, void *context) {
  workers = std::min<int64_t>(workers, size());
  std::unique_lock lock(busy, std::defer_lock);
  if (workers <= 1 || !lock.try_lock())
    return task(context, 0, 1);
  forgetParentsThreads();
  if (threads.empty())
    start();

  for (int64_t i = 0; i + 1 < workers; ++i) {
    mailboxes[i].task = task;
    mailboxes[i].context = context;
    mailboxes[i].workers = workers;
    mailboxes[i].callerCpu.store(sched_getcpu(), std::memory_order_relaxed);
    advance(mailboxes[i].posted);
  }
  task(context, 0, workers);
  for (int64_t i = 0; i + 1 < workers; ++i) {
    Mailbox &mailbox = mailboxes[i];
    uint32_t before = mailbox.finished.load(), number = mailbox.posted.load();
    // Take over a share that its worker has not started, since that thread may
    // be waiting for a CPU.
    if (mailbox.claim(number))
      task(context, i + 1, workers);
    else if (before != number)
      awaitChange(mailbox.finished, before);
  }
}

void ThreadPool::barrier(int64_t workers) {
  if (workers == 1)
    return;
  uint32_t current = phase.load();
  if (arrived.fetch_add(1) + 1 < workers)
    return awaitChange(phase, current);
  arrived.store(0);
  advance(phase);
}

} // namespace kiln::runtime
