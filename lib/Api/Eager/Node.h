#pragma once

#include "lib/Api/Eager/Lifetime.h"
#include "lib/Api/Eager/Resource.h"
#include "runtime/DeviceName.h"

namespace kiln::eager {

class Context;
class Node;

/// One output of a node, without a claim on it.
struct Input {
  /// `output` must be eager.
  explicit Input(const Output &output);

  proto::DataType type() const;
  /// The node must not be pending. Throws its error, if it has failed.
  const Tensor &value() const;

  const Node *node;
  int index;
};

/// An op that has run, or is queued. All that is not `const` is written once,
/// before `isPending` is false, and may be read with a pass through the
/// session's gate.
class Node final : public Operation::Impl, public Owned {
public:
  Node(std::shared_ptr<Context> context, std::shared_ptr<const OpKind> kind,
       std::string label, runtime::Device place);
  ~Node() override;

  const std::string &name() const override { return label; }
  const std::string &type() const override { return kind->type(); }
  const graph::Results &results() const override { return kind->results; }
  ExecutionEnvironment &environment() const override;
  PartialShape shape(int index) const override;
  std::string device(int) const override { return fullName(place); }
  bool hasValue() const override { return true; }
  Tensor tensor(int index) const override;
  void release() override;
  /// "node 'dense' (MatMul)".
  std::string describe() const {
    return "node '" + label + "' (" + type() + ")";
  }

  const std::shared_ptr<Context> context;
  const std::shared_ptr<const OpKind> kind;
  const std::string label;
  /// Where its results count as being. Their memory may be elsewhere until an
  /// op needs it, and that of a few integers stays on the host.
  const runtime::Device place;

  std::atomic<bool> isPending = false;
  std::unique_ptr<Error> error;
  /// For each output, or none if the op has no output that is a tensor.
  std::vector<Tensor> values;
  /// What the output refers to, if it is a handle.
  std::shared_ptr<const Resource> resource;
  /// A list or an optional has no form outside compiled code, so it is kept as
  /// the op's inputs, and computed by whatever uses it.
  std::vector<Output> recipe;
  /// The number of ops that doing so takes, at most.
  int recipeSize = 0;
};

/// Null unless `output` is eager.
inline const Node *nodeOf(const Output &output) {
  return dynamic_cast<const Node *>(&output.operation().impl());
}

/// Null unless `output` is an eager handle. Needs a pass through the gate.
inline const Resource *resourceOf(const Output &output) {
  const Node *node = nodeOf(output);
  return node ? node->resource.get() : nullptr;
}

/// Tells tensors apart, for as long as they are held. All handles to one
/// variable are the same tensor.
using TensorId = std::pair<const void *, int>;
TensorId idOf(const Output &output);

inline Input::Input(const Output &output)
    : node(static_cast<const Node *>(&output.operation().impl())),
      index(output.index()) {}

inline proto::DataType Input::type() const {
  return node->kind->results.types[index];
}

inline const Tensor &Input::value() const {
  if (node->error)
    throw Error(*node->error);
  return node->values[index];
}

} // namespace kiln::eager
