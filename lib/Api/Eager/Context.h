#pragma once

#include "lib/Api/Eager/Placement.h"
#include "lib/Api/Eager/Queue.h"

namespace kiln::eager {

/// The contents of an `EagerSession`, which its tensors keep alive.
/// Thread-safe.
class Context final : public ExecutionEnvironment,
                      public std::enable_shared_from_this<Context> {
public:
  explicit Context(const EagerSession::Options &options);

  static const std::shared_ptr<Context> &of(const EagerSession &session) {
    return session.context;
  }
  static const std::shared_ptr<runtime::ResourceManager> &
  managerOf(const Resources &resources) {
    return resources.manager;
  }

  void admit(const std::string &type) override;
  Operation build(const OperationSpec &spec) override;
  /// Waits for those queued ops, cancels all else, and frees what the session
  /// owns. Returns the error of a queued op if the user has not been given it,
  /// or else what cut the wait short.
  [[nodiscard]] std::optional<Error> close(Queue::Extent extent);
  /// For when there is nobody to throw to.
  void closeAndLog(Queue::Extent extent);
  EagerStatistics statistics() const;

  // What follows needs a pass through the gate.

  Executor &executor() { return *open->executor; }
  /// Null unless the session is async.
  Queue *queue() { return open->queue.get(); }

  /// The node of an eager tensor of this session. Throws InvalidArgument for
  /// any other tensor.
  const Node &own(const Output &tensor) const;
  /// Waits until `node` has its results, or throws its error.
  void await(const Node &node);
  /// Waits for the queued ops, and throws if one has failed.
  void synchronize();
  /// Makes an eager tensor of what something other than an op has computed.
  Output wrap(Tensor value, std::string name, Device device = Device::Cpu);

  const EagerConfig config;
  Gate gate;
  Roster roster;
  Placement placement;
  /// Is stopped by `close`.
  std::stop_source closing;

private:
  /// What `close` frees.
  struct Open {
    OpKinds kinds;
    std::unique_ptr<Executor> executor;
    std::unique_ptr<Queue> queue;
  };

  Operation dispatch(std::shared_ptr<const OpKind> kind,
                     const OperationSpec &spec);
  Device deviceFor(const OpKind &kind, const OperationSpec &spec) const;
  [[noreturn]] void report(const Error &error);
  bool canQueue(const Node &node, llvm::ArrayRef<Input> inputs) const;

  const std::shared_ptr<Heap> heap;
  std::unique_ptr<Open> open;
  std::weak_ptr<runtime::Gpu> gpu;
  const runtime::Birthplace birthplace;
  const bool hasThreads;
  /// The first is held for all of `close`, and the second to change `open`.
  mutable std::mutex finishMutex, closeMutex;
  SessionStatistics lastStatistics;
};

/// The inputs of an op, with its lists flattened.
std::vector<Output> inputsOf(const OperationSpec &spec);

} // namespace kiln::eager
