#include "kiln/Variable.h"

#include "lib/Api/Eager/Replay.h"
#include "lib/Api/Eager/ThreadState.h"
#include "lib/Api/Graph/State.h"
#include "lib/Model/Graph/Restore.h"

namespace kiln {
namespace {

using eager::isOfGraph;

Output initialValue(const Output &initial, const std::string &name) {
  try {
    return eager::evaluate(initial);
  } catch (const Error &error) {
    throw Error(error.code(), "the initial value of variable '" + name +
                                  "': " + error.what());
  }
}

} // namespace

struct Variable::State {
  /// `value` as a tensor of the variable's dtype.
  Output convert(const TensorLike &value) const {
    Output tensor = value.toOutput(Ops(handle), dtype);
    if (tensor.dtype() != dtype)
      throw Error(Code::InvalidArgument,
                  "variable '" + name + "' holds " +
                      std::string(nameOf(dtype)) + ", not " +
                      std::string(tensor.dtype() ? nameOf(*tensor.dtype())
                                                 : "handles"));
    return tensor;
  }

  Output fit(const Output &value) const {
    if (!shape.sizes())
      return value;
    PartialShape given = value.shape();
    if (!given.isCompatibleWith(shape))
      throw Error(Code::InvalidArgument, "variable '" + name + "' has shape " +
                                             toString(shape) + ", not " +
                                             toString(given));
    return eager::merge(given, shape).sizes() == given.sizes()
               ? value
               : Ops(handle).EnsureShape(value, shape);
  }

  void refuseGraph(const std::string &method) const {
    if (isOfGraph(handle))
      throw Error(Code::InvalidArgument,
                  "variable '" + name +
                      "' belongs to a graph; have a Session run what " +
                      method + "Op returns");
  }

  /// `type` is that of the op on a reference, such as "AssignAdd".
  Operation write(const std::string &type, const Output &value) const {
    return Ops(handle)
        .opBuilder(handle.dtype() ? type : type + "VariableOp")
        .addInput(handle)
        .addInput(value)
        .build();
  }

  Output handle;
  std::string name;
  bool isTrainable;
  DType dtype;
  PartialShape shape;
  std::optional<Operation> initializer;
};

Variable::Variable(const Output &initial, const VariableOptions &options) {
  if (!initial.dtype())
    throw Error(Code::InvalidArgument,
                "variable '" + options.name + "' cannot hold a handle");
  eager::RecorderScope eagerly(nullptr);
  Output value = initialValue(initial, options.name);
  Ops ops(value);
  PartialShape shape = options.shape ? *options.shape : value.shape();
  Output handle = ops.withName(options.name)
                      .opBuilder("VarHandleOp")
                      .setAttr("dtype", *value.dtype())
                      .setAttr("shape", shape)
                      .setAttr("_trainable", options.trainable)
                      .build()
                      .output(0);
  State made{handle, handle.name(), options.trainable, *value.dtype(), shape};
  made.initializer =
      ops.withName(handle.operation().name() + "/Assign")
          .AssignVariableOp(handle, options.shape ? made.fit(value) : value);
  state = std::make_shared<State>(std::move(made));
  if (isOfGraph(handle))
    graph::State::of(handle).collect(*this);
}

Variable Variable::ofHandle(const Output &handle,
                            std::optional<Operation> initializer,
                            bool isTrainable) {
  proto::NodeDef node;
  if (isOfGraph(handle)) {
    node = graph::State::of(handle).definitionOf(handle.operation());
  } else if (const eager::Node *eager = eager::nodeOf(handle)) {
    eager::Gate::Pass pass(eager->context->gate);
    if (eager->resource)
      node = eager->resource->creator;
  }
  if (!model::isVariable(node))
    throw Error(Code::InvalidArgument,
                "'" + handle.name() + "' is not a variable");
  TensorSpec spec = model::describeVariable(node).spec;
  const auto *trainable =
      model::findAttr(node, "_trainable", proto::AttrValue::kB);
  return Variable(std::make_shared<State>(
      handle, handle.name(), isTrainable || (trainable && trainable->b()),
      *spec.dtype,
      spec.shape ? PartialShape(*spec.shape) : PartialShape::unknownRank(),
      std::move(initializer)));
}

const std::string &Variable::name() const { return state->name; }
bool Variable::trainable() const { return state->isTrainable; }
DType Variable::dtype() const { return state->dtype; }
const PartialShape &Variable::shape() const { return state->shape; }
const Output &Variable::handle() const { return state->handle; }
bool Variable::hasInitializer() const { return state->initializer.has_value(); }

const Operation &Variable::initializer() const {
  if (!state->initializer)
    throw Error(Code::NotFound, "variable '" + name() + "' has no initialiser");
  return *state->initializer;
}

Output Variable::read() const {
  Ops ops(handle());
  return handle().dtype() ? ops.Identity(handle())
                          : ops.ReadVariableOp(handle(), dtype());
}

Operation Variable::assignOp(const TensorLike &value) const {
  return state->write("Assign", state->fit(state->convert(value)));
}

Operation Variable::assignAddOp(const TensorLike &value) const {
  return state->write("AssignAdd", state->convert(value));
}

Operation Variable::assignSubOp(const TensorLike &value) const {
  return state->write("AssignSub", state->convert(value));
}

const Variable &Variable::assign(const TensorLike &value) const {
  state->refuseGraph("assign");
  assignOp(value);
  return *this;
}

const Variable &Variable::assignAdd(const TensorLike &value) const {
  state->refuseGraph("assignAdd");
  assignAddOp(value);
  return *this;
}

const Variable &Variable::assignSub(const TensorLike &value) const {
  state->refuseGraph("assignSub");
  assignSubOp(value);
  return *this;
}

} // namespace kiln
