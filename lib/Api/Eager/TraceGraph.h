#pragma once

#include "lib/Api/Eager/Trace.h"

namespace kiln::eager {

/// Writes the traces of functions into one GraphDef. Needs a pass through their
/// session's gate.
class GraphWriter {
public:
  enum class Purpose {
    /// Resources and streams of random numbers are the session's.
    Run,
    /// Variables are named as users know them. No other resource is allowed.
    Export
  };

  explicit GraphWriter(Purpose purpose);

  /// Adds a function whose arguments are `inputs`. Its nodes' names start with
  /// `scope`. Any one of the fetches has all its effects.
  model::Request add(const Trace &trace, const std::vector<TensorSpec> &inputs,
                      const std::string &scope = "");

  /// Adds a variable unless a function has, and gives its node's name.
  std::string addVariable(const Output &handle);

  proto::GraphDef graph;
  /// The handle of each variable, by the name of its node.
  std::vector<std::pair<std::string, Output>> variables;

private:
  /// The names of each step's outputs, and of the last step that has an effect.
  struct Written {
    const std::string &operator[](Port port) const {
      return outputs[port.step][port.index];
    }

    std::vector<llvm::SmallVector<std::string, 1>> outputs;
    std::string lastEffect;
  };
  using Nodes = google::protobuf::RepeatedPtrField<proto::NodeDef>;

  Written addSteps(const Trace &trace, llvm::ArrayRef<std::string> arguments,
                   const std::string &scope, Nodes &nodes);
  std::string addCapture(const Step &step, const std::string &scope);
  void addBodies(const Trace &trace, const Step &step, proto::NodeDef &node);
  std::string addFunction(const Trace &body, const std::string &name,
                          llvm::ArrayRef<proto::DataType> arguments);
  std::string claim(const std::string &name);

  const Purpose purpose;
  graph::NameTable names;
  llvm::DenseMap<const void *, std::string> resourceNodes;
};

} // namespace kiln::eager
