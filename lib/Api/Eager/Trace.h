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

/// A step that has one takes its results, its sources, and then what `backward`
/// captures. That takes the results' gradients, and then those captures.
struct CustomGradient {
  std::shared_ptr<const Trace> backward;
  /// For each source, whether `backward` gives its gradient.
  std::vector<bool> isGiven;
};

/// How a loop keeps what its body gives in each trip, besides the next values.
enum class Kept : char {
  /// As rows. The shape must be known.
  Stacked,
  /// Vectors, end to end.
  Joined,
  /// Only that of the last trip, or zeros if there is none.
  Last,
};

/// An op of a trace, or a tensor that enters it.
struct Step {
  proto::DataType type(int index = 0) const {
    return kind->results.types[index];
  }
  /// How many values a loop carries.
  size_t numValues() const {
    return kind->results.types.size() - 1 - kept.size();
  }
  bool isLoop() const { return !bodies.empty() && kind->type() == "While"; }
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
  /// For each result of a loop's body after the values. The loop's outputs are
  /// the values, the number of trips, and then these.
  std::vector<Kept> kept;
  /// What `withGradient` was given, for an `IdentityN`.
  std::shared_ptr<const CustomGradient> gradient;
  /// For a list, the shape of its items.
  PartialShape items = PartialShape::unknownRank();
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

  /// For a function that is to join a graph, and may use its tensors.
  struct Outside {
    const ExecutionEnvironment *graph;
    /// The tensors of values that have become further arguments.
    Outputs arguments;
    /// Gives an eager handle that stands for one of the graph's.
    std::function<Output(const Output &)> mirror;
  };

  /// Records a function.
  static std::shared_ptr<Trace> ofFunction(std::shared_ptr<Context> context,
                                           llvm::ArrayRef<Parameter> parameters,
                                           const Function::Body &body,
                                           Outside *outside = nullptr);
  /// Records a part of this trace.
  std::shared_ptr<Trace> ofPart(Captures &captures,
                                llvm::ArrayRef<Parameter> parameters,
                                const Function::Body &body);

  /// Records more steps at the end of a finished trace, which nothing else may
  /// be using yet. They may take only its own tensors, and constants.
  Output extend(llvm::function_ref<Output()> build);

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

  Operation operationAt(int step);
  /// The tensor at `port` or, if that is always the same, the eager one.
  Output tensorAt(Port port);
  /// The same, but while it is recorded, a tensor that has come from the trace
  /// around it is the one that is there, as its tapes know it.
  Output outsideOf(Port port);
  /// The graph that the function is to join, or null.
  const ExecutionEnvironment *graph() const {
    return recording->outside ? recording->outside->graph : nullptr;
  }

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
  /// While it is, an op that only measures one of its tensors joins it, so that
  /// the tensor need not be kept.
  bool isBeingReversed = false;

private:
  /// What a function and its parts have in common.
  struct Recording {
    model::NameTable names;
    llvm::DenseSet<TensorId> written;
    /// These two are null unless it is being recorded for a graph.
    Outside *outside = nullptr;
    Trace *function = nullptr;
  };

  void run(llvm::ArrayRef<Parameter> parameters, const Function::Body &body);
  Operation append(Step step);
  Port capture(const Output &tensor);
  Output standIn(const Output &ofGraph);
  void inferShapes(int step);

  std::shared_ptr<Recording> recording;
  /// Null for a function.
  Captures *captures = nullptr;
  size_t numParameters = 0;
  llvm::DenseMap<TensorId, Port> entered;
  std::mutex shapesMutex;
};

/// Whether it is neither eager nor traced.
inline bool isOfGraph(const Output &tensor) {
  return !tensor.hasValue() && !Trace::of(tensor);
}

/// For a traced list, what is known of its items' shape.
PartialShape itemShapeOf(const Output &list);

/// All that is known from either shape, or only what is known from both.
PartialShape merge(const PartialShape &a, const PartialShape &b);
PartialShape join(const PartialShape &a, const PartialShape &b);

} // namespace kiln::eager
