#pragma once

#include "kiln/Function.h"
#include "lib/Api/Eager/Context.h"
#include "lib/Model/Graph/NameTable.h"

#include "llvm/ADT/DenseSet.h"

namespace kiln::eager {

class Trace;

/// One output of a step.
struct Port {
  int step, index;
};

/// An op of a trace, or a tensor that enters it.
struct Step {
  proto::DataType type(int index = 0) const {
    return kind->results.types[index];
  }
  bool isOp() const { return !argument && !captured; }

  std::shared_ptr<const OpKind> kind;
  std::string name, device;
  llvm::SmallVector<Port, 2> inputs;
  /// The position of an argument.
  std::optional<size_t> argument;
  /// The eager tensor or handle that it always is.
  std::optional<Output> captured;
  /// The branches of an `If`, or the test and the body of a `While`. Their
  /// arguments are the step's inputs, but for the condition of an `If`.
  std::vector<std::shared_ptr<Trace>> bodies;
  /// For each output, or empty until they have been inferred.
  std::vector<PartialShape> shapes;
  /// Whether the inputs can tell no more about the outputs than `shapes` does.
  bool isOpaque = false;
  /// Whether it takes a variable that the function has written by then.
  bool followsWrite = false;
};

/// The outputs of some steps, by the steps' numbers.
using StepValues = llvm::DenseMap<int, Outputs>;

/// What the bodies of a branch or a loop take from the code around them, and so
/// have as further arguments.
struct Captures {
  Outputs tensors;
  llvm::DenseMap<TensorId, size_t> positions;
};

/// The ops of a function, or of a branch or a loop in one, in their order. One
/// thread records it, and then any may read it.
class Trace : public std::enable_shared_from_this<Trace> {
public:
  struct Parameter {
    std::string name;
    proto::DataType type;
    PartialShape shape;
  };

  /// Records a function.
  static std::shared_ptr<Trace> ofFunction(std::shared_ptr<Context> context,
                                           llvm::ArrayRef<Parameter> parameters,
                                           const Function::Body &body);
  /// Records a part of this trace.
  std::shared_ptr<Trace> ofPart(Captures &captures,
                                llvm::ArrayRef<Parameter> parameters,
                                const Function::Body &body);

  /// The trace that `tensor` belongs to, or null, and its place there.
  static Trace *of(const Output &tensor);
  static Port portOf(const Output &tensor);

  explicit Trace(std::shared_ptr<Context> context)
      : context(std::move(context)) {}

  /// Throws unless `owner`, the session of `what`, is that of the trace.
  void checkSession(const Context &owner, const std::string &what) const;
  Operation record(std::shared_ptr<const OpKind> kind,
                   const OperationSpec &spec);
  /// `step` lacks only its inputs.
  Operation record(Step step, const Outputs &inputs);

  PartialShape shapeOf(Port port);
  /// For each step, whether one of `roots` needs it or, with `effects`, whether
  /// it has an effect or such a step needs it.
  std::vector<bool> liveSteps(llvm::ArrayRef<Port> roots, bool effects) const;
  /// The strongest that a step has.
  Effect effect() const;

  const std::shared_ptr<Context> context;
  std::deque<Step> steps;
  std::vector<Port> results;
  /// What initial values have needed so far, while it is recorded.
  StepValues evaluated;

private:
  /// What a function and its parts have in common while they are recorded.
  struct Recording {
    model::NameTable names;
    llvm::DenseSet<TensorId> written;
  };

  void run(llvm::ArrayRef<Parameter> parameters, const Function::Body &body);
  Operation append(Step step);
  Port capture(const Output &tensor);
  void inferShapes(int step);

  std::shared_ptr<Recording> recording;
  /// Null for a function.
  Captures *captures = nullptr;
  size_t numParameters = 0;
  llvm::DenseMap<TensorId, Port> entered;
  std::mutex shapesMutex;
};

/// All that is known from either shape, or only what is known from both.
PartialShape merge(const PartialShape &a, const PartialShape &b);
PartialShape join(const PartialShape &a, const PartialShape &b);

} // namespace kiln::eager
