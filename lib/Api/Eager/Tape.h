#pragma once

#include "kiln/GradientTape.h"
#include "lib/Api/Eager/Node.h"

#include "llvm/ADT/DenseSet.h"

#include <deque>

namespace kiln::eager {

/// Takes the gradients of some work's outputs, and whether that of each input
/// is wanted, and gives those of the inputs. That of a list is a tensor with at
/// least a row for each item. A null function hands its gradients on.
using BackwardFunction = std::function<SlicedGradients(
    std::span<const Output> inputs, const Gradients &upstream,
    const std::vector<bool> &wanted)>;

/// Applies the rule for the type of `op`. `isInLoop` makes the gradient of a
/// slice of one row sliced too.
BackwardFunction
backwardOf(const Operation &op,
           std::shared_ptr<const std::map<std::string, AttrValue>> attrs,
           bool isInLoop = false);

SlicedGradients asSliced(const Gradients &gradients);
/// Adds a gradient of `source` to a sum of them.
void addTo(std::optional<SlicedGradient> &sum, const SlicedGradient &term,
           const Output &source);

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
  /// The weight of a list is its gradient. With `keeps`, even a tape that is
  /// not persistent keeps its record.
  SlicedGradients gradient(const std::vector<Output> &targets,
                           const Gradients &weights,
                           const std::vector<Output> &sources,
                           bool keeps = false);
  /// Stops for good, and drops what it holds.
  void finish();

  bool isRecording() const { return !isFinished && !isPaused; }

  /// Another thread may be the one that finishes it.
  std::atomic<bool> isFinished = false;
  bool isPaused = false;
  std::vector<Output> variables;
  const TapeOptions options;

private:
  struct Entry {
    std::vector<Output> inputs, outputs;
    /// The inputs that were watched at the time.
    std::vector<bool> followed;
    BackwardFunction backward;
  };
  using Sums = llvm::DenseMap<TensorId, std::optional<SlicedGradient>>;

  void propagate(const Entry &entry, const llvm::DenseSet<TensorId> &useful,
                 const llvm::DenseSet<TensorId> &sources, Sums &sums) const;

  /// They may grow while one is in use.
  std::deque<Entry> entries;
  llvm::DenseSet<TensorId> watched;
  /// Keeps the ids of the tensors that no entry holds from being reused.
  std::vector<Output> roots;
};

/// Whether a tape of this thread would record work on any of `inputs`.
bool isOnTape(llvm::ArrayRef<Output> inputs);
bool anyTapeRecords();
/// Whether no gradient of such work could itself be recorded.
bool isOnOneTapeOnce(llvm::ArrayRef<Output> inputs);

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
