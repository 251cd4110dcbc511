#pragma once

#include "lib/Api/Eager/Trace.h"

namespace kiln::eager {

/// What a function would take for the tensor at `port`. For a variable, the
/// shape is that of its value, and `held` the dtype.
struct Argument {
  static Argument at(const Trace &trace, Port port);

  proto::DataType type;
  PartialShape shape;
  proto::DataType held = proto::DT_INVALID;
};

/// Writes the traces of functions into one GraphDef. Needs a pass through their
/// session's gate.
class TraceWriter {
public:
  enum class Purpose {
    /// Resources and streams of random numbers are the session's.
    Run,
    /// Variables are named as users know them. No other resource is allowed.
    Export
  };

  explicit TraceWriter(Purpose purpose) : purpose(purpose) {}

  /// Adds a function whose arguments are `inputs`. Its nodes' names start with
  /// `scope`. Any one of the fetches has all its effects.
  model::Request add(const Trace &trace, const std::vector<TensorSpec> &inputs,
                     const std::string &scope = "");

  struct Added {
    std::string name;
    /// The handles that it takes after its arguments.
    Outputs resources;
  };
  /// Adds a function to the graph's library, under `name` if that is free.
  Added addToLibrary(const Trace &trace, const std::string &name);
  /// As `add`, but its nodes only call `function`.
  model::Request addCall(const Trace &trace, const Added &function,
                         const std::vector<TensorSpec> &inputs,
                         const std::string &scope);
  /// Keeps functions and nodes from getting a name.
  void reserve(llvm::StringRef name) { writer.claim(name); }

  /// Adds a variable unless a function has, and gives its node's name.
  std::string addHandle(const Output &handle);

  proto::GraphDef &graph() { return writer.graph; }

  /// The handle of each variable, by the name of its node.
  std::vector<std::pair<std::string, Output>> variables;

private:
  using Body = model::GraphWriter::Body;

  using Tensors = model::GraphWriter::Tensors;
  using Results = std::vector<model::GraphWriter::Result>;

  /// Returns the trace's results. `bound` has the names of a function's
  /// handles.
  Results addSteps(const Trace &trace, llvm::ArrayRef<std::string> arguments,
                   const std::string &scope, Body &body,
                   const llvm::DenseMap<TensorId, std::string> &bound =
                       llvm::DenseMap<TensorId, std::string>());
  model::Request addEntry(
      const Trace &trace, const std::vector<TensorSpec> &inputs,
      const std::string &scope,
      llvm::function_ref<Results(llvm::ArrayRef<std::string>, Body &)> compute);
  std::string addConstant(Body &body, const std::string &name,
                          const Tensor &value);
  Tensors
  addOp(Body &body, const char *type, llvm::ArrayRef<std::string> inputs,
        std::initializer_list<std::pair<const char *, proto::DataType>> types);
  std::string
  addFunction(const std::string &wanted, const Trace &body,
              llvm::ArrayRef<Argument> arguments,
              llvm::function_ref<Results(Body &, const Tensors &)> fill);
  Tensors addBranch(const Trace &trace, const Step &step,
                    const std::string &name, const Tensors &inputs, Body &body);
  Tensors addLoop(const Trace &trace, const Step &step, const std::string &name,
                  const Tensors &inputs, Body &body);

  const Purpose purpose;
  model::GraphWriter writer;
  llvm::DenseMap<const void *, std::string> resourceNodes;
};

} // namespace kiln::eager
