#include "kiln/UserOps.h"

#include "lib/Api/Gradients/Gradients.h"
#include "lib/Api/Graph/NodeAttributes.h"
#include "lib/Api/Ops/Plugins.h"

namespace kiln {
namespace {

Gradients differentiate(
    const std::function<Gradients(const OpDefinition::Backward &)> &rule,
    const gradients::Backward &b) {
  proto::NodeDef defaults;
  defaults.set_op(b.op.type());
  for (const auto &attr : model::findUserOp(b.op.type())->schema.attr())
    if (attr.has_default_value())
      (*defaults.mutable_attr())[attr.name()] = attr.default_value();
  OpDefinition::Backward step{{b.attrs}, {b.inputs.begin(), b.inputs.end()}};
  step.node.attrs.merge(graph::attributesOf(defaults));
  for (int i = 0; i < b.op.numOutputs(); ++i) {
    step.outputs.push_back(b.output(i));
    step.upstream.push_back(b.grad(i));
  }
  Gradients given = model::callUser([&] { return rule(step); });
  if (given.size() != b.inputs.size())
    throw Error(Code::InvalidArgument,
                "it gives " + std::to_string(given.size()) + " gradients for " +
                    std::to_string(b.inputs.size()) + " inputs");
  return given;
}

model::UserOp adapt(OpDefinition given) {
  if (!given.kernel)
    throw Error(Code::InvalidArgument, "it has no kernel");
  model::UserOp op{.schema = model::parseSchema(given.name, given.inputs,
                                                given.outputs, given.attrs)};
  op.schema.set_is_stateful(given.isStateful);
  op.makeKernel = [make = std::move(given.kernel)](const proto::NodeDef &node) {
    return make({graph::attributesOf(node)});
  };
  if (given.shapes)
    op.inferShapes = [infer = std::move(given.shapes)](
                         const proto::NodeDef &node,
                         std::span<const PartialShape> inputs) {
      return infer({graph::attributesOf(node)}, inputs);
    };
  if (given.gradient)
    op.gradient = std::bind_front(differentiate, std::move(given.gradient));
  return op;
}

} // namespace

void registerOp(OpDefinition op) {
  ops::registerUserOp(std::string(op.name),
                      [&] { return adapt(std::move(op)); });
}

OpRegistration::OpRegistration(OpDefinition op) {
  try {
    registerOp(std::move(op));
  } catch (const Error &) {
    // No exception may leave a constructor that `dlopen` calls.
    if (!ops::isLoadingPlugin())
      throw;
  }
}

} // namespace kiln
