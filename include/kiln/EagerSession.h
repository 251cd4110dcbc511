#pragma once

#include "kiln/ExecutionEnvironment.h"
#include "kiln/Session.h"

#include <functional>

namespace kiln {

namespace eager {
class Context;
} // namespace eager

/// What happens to an input that is on another device than its op.
enum class DevicePlacementPolicy {
  /// InvalidArgument, except for `Identity`.
  Explicit,
  /// It is copied, and a warning is logged.
  Warn,
  /// It is copied.
  Silent,
  /// As `Silent` for int32, and otherwise as `Explicit`.
  SilentForInt32,
};

/// When the memory of a tensor is released, once its last handle has gone.
enum class ResourceCleanupStrategy {
  /// Promptly, by a thread of the session.
  InBackground,
  /// On the next call of `opBuilder`, which every op makes.
  OnSafePoints,
  /// By `close`.
  OnSessionClose,
};

struct EagerConfig {
  /// As in `SessionOptions`.
  int threads = 0;
  /// Whether an op may run on the CPU when its device is missing or cannot run
  /// it. If not, that gives InvalidArgument.
  bool allowSoftPlacement = false;
  /// Logs the type and the device of each op that runs.
  bool logDevicePlacement = false;
  /// For each op and each call of a function, as in `RunOptions`.
  std::optional<Milliseconds> timeout = {};
  /// Sessions that are given the same resources share their named state.
  std::optional<Resources> resources = {};
  /// Ops may read, or read and write, whatever is below these folders.
  std::vector<std::string> allowRead = {}, allowWrite = {};
  /// Takes each line of the log, which by default goes to standard error. It
  /// must not use the session.
  std::function<void(const std::string &)> log = {};
  DeviceChoice device = DeviceChoice::Default;
  /// For functions and loaded models. A lone op has no weights.
  Precision precision = Precision::Float32;
};

struct EagerStatistics {
  /// The memory of the tensors that ops have returned, until it is released.
  int64_t liveBytes = 0;
  /// Memory that has been released, and is kept for reuse.
  int64_t spareBytes = 0;
  int64_t compilations = 0;
  Milliseconds compileTime{};
  /// The places in the compiled code that launch a kernel.
  int64_t kernels = 0;
  /// The memory of the GPU that the process holds, in use or kept for reuse. It
  /// is released with its last tensor, whatever the strategy.
  int64_t gpuBytes = 0;
};

/// The environment in which each op runs as it is built.
///
///     EagerSession session = EagerSession::create();
///     Ops ops(session);
///     std::cout << ops.constant<float>({2}, {1, 2}) * 3 + 1;
///
/// Methods throw `Error`, and any number of threads may call them at once.
class EagerSession final : public ExecutionEnvironment {
public:
  class Options {
  public:
    /// Whether ops are queued, fused, and run on a thread of the session. An op
    /// then reports its failure when its result is read; see `wait`. A thread
    /// that has created the session or queued an op waits for the queue when it
    /// ends or calls `exit`.
    Options &async(bool enabled);
    Options &devicePlacementPolicy(DevicePlacementPolicy policy);
    Options &resourceCleanupStrategy(ResourceCleanupStrategy strategy);
    Options &config(EagerConfig config);

    EagerSession build() const;

  private:
    friend class eager::Context;

    bool isAsync = false;
    DevicePlacementPolicy policy = DevicePlacementPolicy::Silent;
    ResourceCleanupStrategy strategy = ResourceCleanupStrategy::InBackground;
    EagerConfig settings;
  };

  static Options options() { return {}; }
  static EagerSession create() { return options().build(); }

  /// The session of the whole process, which is created when first asked for.
  static EagerSession &getDefault();
  /// Creates that session. Throws FailedPrecondition if it exists.
  static EagerSession &initDefault(const Options &options);

  /// Tensors, variables and functions go with the session, but an `Ops` of the
  /// old object does not. That object can only be assigned to or destroyed.
  EagerSession(EagerSession &&other) noexcept;
  EagerSession &operator=(EagerSession &&other) noexcept;
  /// As `close`, but logs an error rather than throw it.
  ~EagerSession() override;

  /// Runs the queued ops, cancels those that other threads are running, and
  /// frees what the session owns. Its tensors, variables, functions and
  /// builders then throw FailedPrecondition, as does closing the default
  /// session. If a queued op has failed, and nothing has thrown its error yet,
  /// that is thrown once the session is closed.
  void close();

  /// Waits for the queued ops, and throws the error of one that has failed.
  /// Until `clearError`, that error is also thrown by every later op.
  void wait();
  /// Waits for the queued ops, and lets ops run again. The results of those
  /// that failed stay failed.
  void clearError();

  /// Full names, such as "/job:localhost/replica:0/task:0/device:CPU:0".
  std::vector<std::string> devices() const;
  void setLogDevicePlacement(bool enabled);
  void setAllowSoftPlacement(bool enabled);

  /// Makes each seeded random op, eager or traced, start its stream again.
  void resetRandomStreams();

  /// Works after `close` too, and then counts the `Tensor`s that are left.
  EagerStatistics statistics() const;

private:
  friend class eager::Context;
  explicit EagerSession(const Options &options);

  void admit(const std::string &type) override;
  Operation build(const OperationSpec &spec) override;

  std::shared_ptr<eager::Context> context;
};

/// While it lasts, a stop request makes this thread's eager ops, functions and
/// waits fail with Cancelled, while they compile, run or are blocked.
class CancellationScope {
public:
  explicit CancellationScope(std::stop_token token);
  CancellationScope(const CancellationScope &) = delete;
  CancellationScope &operator=(const CancellationScope &) = delete;
  ~CancellationScope();

private:
  std::stop_token outer;
};

} // namespace kiln
