#pragma once

#include "kiln/Tensor.h"
#include "lib/Model/Graph/NameTable.h"
#include "lib/Model/Graph/Node.h"

namespace kiln::model {

/// The GraphDef version of TensorFlow 2.19.
constexpr int kProducer = 2129;

/// An attribute of `node`, which is added if need be.
inline proto::AttrValue &attr(proto::NodeDef &node, const char *name) {
  return (*node.mutable_attr())[name];
}

/// What an op does besides giving results.
enum class Effect : char { None, ReadsVariable, Other };

/// Makes a GraphDef from ops that come in the order in which they run. A tensor
/// is known by the name under which other nodes take it.
class GraphWriter {
public:
  using Tensors = llvm::SmallVector<std::string, 1>;
  struct Result {
    std::string tensor;
    proto::DataType type;
  };

  /// The nodes of one computation: a function's, or some of the graph's own.
  class Body {
  public:
    /// Adds `node` under `name`, which has been claimed, with the control edges
    /// that keep effects in order. Returns its outputs.
    Tensors add(proto::NodeDef node, const std::string &name,
                llvm::ArrayRef<std::string> inputs = {},
                Effect effect = Effect::None);
    /// Adds a node that passes `result` on once all the effects have happened.
    proto::NodeDef &addOutput(const std::string &name, const Result &result);

    /// The node after which all the effects have happened, or "".
    const std::string &lastEffect() const { return last; }

  private:
    friend class GraphWriter;
    using Nodes = google::protobuf::RepeatedPtrField<proto::NodeDef>;
    Body(Nodes &nodes, bool isFunction)
        : nodes(nodes), isFunction(isFunction) {}

    Nodes &nodes;
    const bool isFunction;
    std::string last;
    std::vector<std::string> sinceEffect;
  };

  GraphWriter() { graph.mutable_versions()->set_producer(kProducer); }

  /// `wanted`, with a suffix if a node or a function has that name.
  std::string claim(llvm::StringRef wanted);

  /// For more nodes of the graph itself.
  Body body() { return {*graph.mutable_node(), false}; }

  /// These two claim a name like `wanted`, and return it.
  std::string addPlaceholder(llvm::StringRef wanted, proto::DataType type,
                             const std::optional<Shape> &shape = {});
  std::string addConstant(llvm::StringRef wanted, const Tensor &value);

  /// Adds the function `name`. `fill` gets its arguments, and gives its
  /// results.
  void addFunction(
      const std::string &name, llvm::ArrayRef<proto::DataType> types,
      bool isStateful,
      llvm::function_ref<std::vector<Result>(Body &, const Tensors &)> fill);

  proto::GraphDef graph;

private:
  NameTable names;
};

} // namespace kiln::model
