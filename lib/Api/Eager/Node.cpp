#include "lib/Api/Eager/Node.h"

#include "lib/Api/Eager/Trace.h"

namespace kiln::eager {

Node::Node(std::shared_ptr<Context> owner, std::shared_ptr<const OpKind> kind,
           std::string label, Device place)
    : context(std::move(owner)), kind(std::move(kind)), label(std::move(label)),
      place(place) {
  context->roster.enter(*this);
}

Node::~Node() { context->roster.leave(*this); }

ExecutionEnvironment &Node::environment() const { return *context; }

PartialShape Node::shape(int index) const {
  Gate::Pass pass(context->gate);
  context->await(*this);
  return dtypeFromNumber(results().types[index]) ? values[index].shape()
                                                 : Shape();
}

Tensor Node::tensor(int index) const {
  Gate::Pass pass(context->gate);
  if (!dtypeFromNumber(results().types[index]))
    throw Error(Code::InvalidArgument,
                "'" + label + "' is a handle, which has no elements");
  context->await(*this);
  return runtime::toHost(values[index]);
}

void Node::release() {
  values.clear();
  resource.reset();
}

TensorId idOf(const Output &output) {
  if (const Node *node =
          dataTypeOf(output) == proto::DT_RESOURCE ? nodeOf(output) : nullptr) {
    Gate::Pass pass(node->context->gate);
    return {node->resource->identity(), 0};
  }
  if (const Trace *trace = output.hasValue() ? nullptr : Trace::of(output))
    return {&trace->steps[Trace::portOf(output).step], output.index()};
  return {&output.operation().impl(), output.index()};
}

} // namespace kiln::eager
