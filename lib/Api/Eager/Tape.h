#pragma once

#include "kiln/GradientTape.h"
#include "lib/Api/Eager/Node.h"

#include "llvm/ADT/DenseSet.h"

#include <deque>

namespace kiln::eager {

/// Takes the gradients of some work's outputs, and whether that of each input
/// is wanted, and gives those of the inputs.
using BackwardFunction = std::function<Gradients(
    std::span<const Output> inputs, const Gradients &upstream,
    const std::vector<bool> &wanted)>;

/// The gradient of a traced loop keeps the loop's values in lists.
constexpr const char *kNoListGradient =
    "no gradient passes through a list, and so a traced loop has no second "
    "derivative";

/// Whether a gradient can pass through a tensor of this type.
bool isDifferentiable(proto::DataType type);

/// The contents of a `GradientTape`.
class Tape {
public:
  explicit Tape(const TapeOptions &options) : options(options) {}

  void watch(const Output &tensor);
  /// Whether work on `input` would be recorded.
  bool follows(const Output &input) const;
  void record(const std::vector<Output> &inputs,
              const std::vector<Output> &outputs,
              const BackwardFunction &backward);
  Gradients gradient(const std::vector<Output> &targets,
                     const Gradients &weights,
                     const std::vector<Output> &sources);
  /// Stops for good, and drops what it holds.
  void finish();

  bool isRecording() const { return !isFinished && !isPaused; }

  /// Another thread may be the one that finishes it.
  std::atomic<bool> isFinished = false;
  bool isPaused = false;
  std::vector<Output> variables;

private:
  struct Entry {
    std::vector<Output> inputs, outputs;
    /// The inputs that were watched at the time.
    std::vector<bool> followed;
    BackwardFunction backward;
  };
  using Sums = llvm::DenseMap<TensorId, std::optional<Output>>;

  void propagate(const Entry &entry, const llvm::DenseSet<TensorId> &useful,
                 const llvm::DenseSet<TensorId> &sources, Sums &sums) const;

  const TapeOptions options;
  /// They may grow while one is in use.
  std::deque<Entry> entries;
  llvm::DenseSet<TensorId> watched;
  /// Keeps the ids of the tensors that no entry holds from being reused.
  std::vector<Output> roots;
};

/// Whether a tape of this thread would record work on any of `inputs`.
bool isOnTape(llvm::ArrayRef<Output> inputs);
bool anyTapeRecords();

/// Offers work to the tapes of this thread.
void recordOnTapes(const std::vector<Output> &inputs,
                   const std::vector<Output> &outputs,
                   const BackwardFunction &backward);
void recordOnTapes(const Operation &op,
                   const std::shared_ptr<const OpKind> &kind,
                   const std::vector<Output> &inputs);

/// The present value of an eager handle's variable, or else `tensor` itself.
Output contentsOf(const Output &tensor);

/// All the outputs.
std::vector<Output> outputsOf(const Operation &op);

} // namespace kiln::eager
