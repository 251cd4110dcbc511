#pragma once

#include "lib/Api/Eager/Executor.h"

#include <deque>

namespace kiln::eager {

/// The ops of an async session, and the thread that runs them. Ops without
/// effects gather in an open batch, which runs as one program once a result is
/// awaited, an effect follows, or it is long enough. Thread-safe.
class Queue {
public:
  /// Which of the queued ops to wait for.
  enum class Extent {
    All,
    /// Those up to the last that has an effect.
    Effects,
    None,
  };

  explicit Queue(Executor &executor);

  void push(std::shared_ptr<Node> node, std::vector<Output> inputs);
  /// Waits until `node` is not pending.
  void await(const Node &node);
  /// Waits for all the ops that have been pushed.
  void drain();

  /// Throws the error of the earliest op that has failed since `clearError`.
  void throwIfFailed();
  void clearError();
  /// Notes that the user has been given an op's error.
  void noteReported(const Error &error);

  struct Ending {
    /// A failure that the user has not been given, or else what cut the wait
    /// short.
    std::optional<Error> error;
    bool hasEffectsLeft = false;
  };
  /// Refuses further ops, and waits for those that it has.
  Ending finish(Extent extent);

private:
  struct Job {
    std::shared_ptr<Node> node;
    std::vector<Output> inputs;
    /// Counts the ops in the order in which they were pushed.
    uint64_t number;
    /// False if only its batch can ever ask for its results.
    bool isNeeded = true;
  };
  using Batch = std::vector<Job>;
  struct Failure {
    uint64_t number;
    Error error;
    bool isReported = false;
  };

  /// Throws in the child of a fork, which does not have the thread.
  std::unique_lock<std::mutex> enter();
  void submit(Batch batch);
  void closeBatch();
  void wait(std::unique_lock<std::mutex> &lock,
            const std::function<bool()> &isOver);
  void work(const std::stop_token &stop);
  bool runTogether(const Batch &batch);
  void runAlone(const Job &job);

  Executor &executor;
  const runtime::Birthplace birthplace;
  std::mutex mutex;
  std::condition_variable_any hasWork, hasProgressed;
  Batch open;
  std::deque<Batch> ready;
  /// Counts of jobs.
  uint64_t pushed = 0, submitted = 0, finished = 0;
  /// What `submitted` was after the last op with an effect.
  uint64_t throughEffects = 0;
  bool isFinishing = false;
  std::optional<Failure> failure;
  std::jthread worker;
};

} // namespace kiln::eager
