#pragma once

#include "lib/Api/Eager/Trace.h"

namespace kiln::eager {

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

  /// Adds a variable unless a function has, and gives its node's name.
  std::string addVariable(const Output &handle);

  proto::GraphDef &graph() { return writer.graph; }

  /// The handle of each variable, by the name of its node.
  std::vector<std::pair<std::string, Output>> variables;

private:
  using Body = model::GraphWriter::Body;

  /// Returns the trace's results.
  std::vector<model::GraphWriter::Result>
  addSteps(const Trace &trace, llvm::ArrayRef<std::string> arguments,
           const std::string &scope, Body &body);
  std::string addCapture(const Step &step, const std::string &scope);
  void addBodies(const Trace &trace, const Step &step, proto::NodeDef &node);
  std::string addFunction(const Trace &body, const std::string &name,
                          llvm::ArrayRef<proto::DataType> arguments);

  const Purpose purpose;
  model::GraphWriter writer;
  llvm::DenseMap<const void *, std::string> resourceNodes;
};

} // namespace kiln::eager
