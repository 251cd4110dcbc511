#pragma once

#include "kiln/Tensor.h"
#include "runtime/ThreadPool.h"

#include <chrono>
#include <condition_variable>
#include <functional>
#include <optional>
#include <stop_token>

namespace kiln::runtime {

using Clock = std::chrono::steady_clock;
using Timeout = std::optional<std::chrono::duration<double, std::milli>>;

class Variable;
struct LaunchSite;

/// When a run that starts now must end. Absent for no limit.
std::optional<Clock::time_point> deadlineAfter(Timeout timeout);

struct LaunchRecord {
  const LaunchSite *site;
  Clock::time_point start, end;
  int64_t flops, bytes;
};

/// What the caller decides about one run.
struct RunContext {
  /// Gives the run its whole `timeout` from now on.
  void startClock() { deadline = deadlineAfter(timeout); }
  /// Throws Cancelled or DeadlineExceeded if the run must stop.
  void poll() const;
  /// Blocks until `ready()`, which `changed` announces, or throws as `poll`
  /// does. Either way, `lock` is held again afterwards.
  void wait(std::condition_variable_any &changed,
            std::unique_lock<std::mutex> &lock,
            const std::function<bool()> &ready) const;

  /// The one of `variables` that `name` stands for, or null.
  Variable *argumentNamed(std::string_view name) const;

  ThreadPool &threads;
  /// It moves on by the time that the run spends compiling.
  mutable std::optional<Clock::time_point> deadline;
  /// If not null, receives a record of each launch.
  std::vector<LaunchRecord> *launches = nullptr;
  /// A stop request cancels the run, and wakes it if it is blocked.
  std::stop_token cancellation = {};
  /// What the caller fed. Ops may read the files that these name.
  std::span<const std::pair<std::string, Tensor>> feeds = {};
  /// What the names in `kArgumentContainer` stand for.
  std::span<Variable *const> variables = {};
  /// If not null, the run's memory comes from here.
  Allocator *allocator = nullptr;
  Timeout timeout = {};
  /// Whether the run may return while the GPU is still at work.
  bool runsAhead = false;
  /// As in `RunOptions`.
  bool unsharesResults = false;
  /// What host calls have made that must last until the run ends, and no
  /// longer.
  mutable std::vector<std::shared_ptr<void>> belongings = {};
};

} // namespace kiln::runtime
