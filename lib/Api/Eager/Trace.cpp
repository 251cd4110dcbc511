#include "lib/Api/Eager/Trace.h"

#include "lib/Api/Eager/ThreadState.h"

#include "llvm/ADT/ScopeExit.h"

namespace kiln::eager {
namespace {

struct TracedNode final : Operation::Impl {
  TracedNode(std::shared_ptr<Trace> owner, int number)
      : trace(std::move(owner)), number(number), step(trace->steps[number]) {}

  const std::string &name() const override { return step.name; }
  const std::string &type() const override { return step.kind->type(); }
  const graph::Results &results() const override { return step.kind->results; }
  ExecutionEnvironment &environment() const override { return *trace->context; }
  PartialShape shape(int index) const override {
    return trace->shapeOf({number, index});
  }
  std::string device(int) const override { return step.device; }
  Tensor tensor(int) const override {
    throw Error(Code::InvalidArgument,
                "'" + step.name +
                    "' is being traced, and so has no value; to branch or loop "
                    "on it, use cond or whileLoop");
  }

  std::shared_ptr<Trace> trace;
  int number;
  const Step &step;
};

Step entryStep(const std::string &name, proto::DataType type,
               PartialShape shape) {
  proto::NodeDef node;
  node.set_op("Placeholder");
  (*node.mutable_attr())["dtype"].set_type(type);
  return {.kind = std::make_shared<OpKind>(std::move(node)),
          .name = name,
          .shapes = {std::move(shape)},
          .isOpaque = true};
}

/// Inference sees no list that has entered a loop, so the trace follows those
/// that are made of a tensor's rows.
void noteItems(Step &step, const OperationSpec &spec) {
  if (spec.type == "TensorListFromTensor") {
    if (std::optional<Shape> sizes = spec.inputs[0][0].shape().sizes();
        sizes && !sizes->empty())
      step.items = Shape(sizes->begin() + 1, sizes->end());
  } else if (spec.type == "TensorListLength") {
    step.shapes = {Shape()};
    step.isOpaque = true;
  } else if (spec.type == "TensorListGetItem") {
    if (PartialShape items = itemShapeOf(spec.inputs[0][0]); items.sizes()) {
      step.shapes = {items};
      step.isOpaque = true;
    }
  }
}

} // namespace

Trace *Trace::of(const Output &tensor) {
  const auto *node =
      dynamic_cast<const TracedNode *>(&tensor.operation().impl());
  return node ? node->trace.get() : nullptr;
}

Port Trace::portOf(const Output &tensor) {
  return {static_cast<const TracedNode &>(tensor.operation().impl()).number,
          tensor.index()};
}

std::shared_ptr<Trace> Trace::ofFunction(std::shared_ptr<Context> context,
                                         llvm::ArrayRef<Parameter> parameters,
                                         const Function::Body &body,
                                         Outside *outside) {
  auto trace = std::make_shared<Trace>(std::move(context));
  trace->recording = std::make_shared<Recording>();
  trace->recording->outside = outside;
  trace->recording->function = trace.get();
  llvm::scope_exit finish([recording = trace->recording] {
    recording->outside = nullptr;
    recording->function = nullptr;
  });
  // A scope around a call applies to that call, and is no part of the trace.
  DeviceScope unscoped("");
  trace->run(parameters, body);
  return trace;
}

std::shared_ptr<Trace> Trace::ofPart(Captures &shared,
                                     llvm::ArrayRef<Parameter> parameters,
                                     const Function::Body &body) {
  auto part = std::make_shared<Trace>(context);
  part->recording = recording;
  part->captures = &shared;
  part->run(parameters, body);
  return part;
}

void Trace::run(llvm::ArrayRef<Parameter> parameters,
                const Function::Body &body) {
  llvm::scope_exit finish([&] {
    captures = nullptr;
    entered.clear();
    evaluated.clear();
  });
  numParameters = parameters.size();
  Outputs arguments;
  for (const auto &[name, type, shape] : parameters) {
    Step step = entryStep(name, type, shape);
    step.argument = arguments.size();
    arguments.push_back(append(std::move(step)).output(0));
  }
  RecorderScope scope(this);
  Outputs returned = body(arguments);
  Gate::Pass pass(context->gate);
  for (const Output &result : returned) {
    results.push_back(capture(result));
    shapeOf(results.back());
  }
}

Output Trace::extend(llvm::function_ref<Output()> build) {
  llvm::scope_exit finish([&] { entered.clear(); });
  RecorderScope scope(this);
  Output built = build();
  Gate::Pass pass(context->gate);
  Port port = capture(built);
  shapeOf(port);
  return operationAt(port.step).output(port.index);
}

Operation Trace::operationAt(int step) {
  return Operation(std::make_shared<TracedNode>(shared_from_this(), step));
}

Output Trace::outsideOf(Port port) {
  std::optional<size_t> argument = steps[port.step].argument;
  return captures && argument && *argument >= numParameters
             ? captures->tensors[*argument - numParameters]
             : tensorAt(port);
}

Output Trace::tensorAt(Port port) {
  const std::optional<Output> &captured = steps[port.step].captured;
  return captured ? *captured : operationAt(port.step).output(port.index);
}

Operation Trace::append(Step step) {
  step.name = recording->names.freeName(model::asNodeName(step.name));
  recording->names.insert(step.name);
  steps.push_back(std::move(step));
  return operationAt(static_cast<int>(steps.size()) - 1);
}

Output Trace::standIn(const Output &ofGraph) {
  Outside &outside = *recording->outside;
  if (dataTypeOf(ofGraph) == proto::DT_RESOURCE)
    return outside.mirror(ofGraph);
  Trace &function = *recording->function;
  auto [entry, isNew] = function.entered.try_emplace(idOf(ofGraph));
  if (isNew) {
    Step step = entryStep(ofGraph.operation().name(), dataTypeOf(ofGraph),
                          ofGraph.shape());
    step.argument = outside.arguments.size();
    outside.arguments.push_back(ofGraph);
    entry->second = portOf(function.append(std::move(step)).output(0));
  }
  return function.tensorAt(entry->second);
}

PartialShape itemShapeOf(const Output &list) {
  Trace *trace = Trace::of(list);
  return trace ? trace->steps[Trace::portOf(list).step].items
               : PartialShape::unknownRank();
}

Port Trace::capture(const Output &tensor) {
  if (of(tensor) == this)
    return portOf(tensor);
  if (recording->outside && isOfGraph(tensor))
    return capture(standIn(tensor));
  TensorId id = idOf(tensor);
  if (auto found = entered.find(id); found != entered.end())
    return found->second;

  // A part leaves it to the trace around it to refuse another's traced tensor.
  bool isEager = !captures || !of(tensor);
  if (isEager && context->own(tensor).recipeSize &&
      dataTypeOf(tensor) == proto::DT_VARIANT)
    throw Error(Code::Unimplemented, "a function cannot use the eager list '" +
                                         tensor.name() + "'; stack it first");
  Step step =
      entryStep(tensor.operation().name(), dataTypeOf(tensor), tensor.shape());
  step.items = itemShapeOf(tensor);
  if (isEager)
    step.captured = tensor;
  if (captures) {
    auto [known, isNew] =
        captures->positions.try_emplace(id, captures->tensors.size());
    if (isNew)
      captures->tensors.push_back(tensor);
    step.argument = numParameters + known->second;
  }
  return entered[id] = portOf(append(std::move(step)).output(0));
}

void Trace::checkSession(const Context &owner, const std::string &what) const {
  if (&owner != context.get())
    throw Error(Code::InvalidArgument,
                "'" + what +
                    "' belongs to another eager session than the function "
                    "that is being traced");
}

Operation Trace::record(Step step, const Outputs &inputs) {
  Gate::Pass pass(context->gate);
  for (const Output &input : inputs) {
    step.inputs.push_back(capture(input));
    const Resource *resource = resourceOf(input);
    if (!resource || !resource->variable)
      continue;
    step.followsWrite |= recording->written.contains(idOf(input));
    if (step.kind->effect == Effect::Other && step.bodies.empty() &&
        step.kind->type() != "VarIsInitializedOp")
      recording->written.insert(idOf(input));
  }
  return append(std::move(step));
}

Operation Trace::record(std::shared_ptr<const OpKind> kind,
                        const OperationSpec &spec) {
  if (spec.type == "Shape" || spec.type == "TensorListLength")
    if (Trace *owner = of(spec.inputs[0][0]);
        owner && owner != this && owner->isBeingReversed)
      return owner->extend([&] { return owner->record(kind, spec).output(0); })
          .operation();
  Step step{.kind = std::move(kind), .name = spec.name};
  noteItems(step, spec);
  if (!spec.device.empty())
    step.device = fullName(context->placement.choose(spec.type, spec.device,
                                                     step.kind->canUseGpu));
  // This is how a trace is told what it cannot infer.
  if (spec.type == "EnsureShape" && !spec.inputs[0][0].shape().sizes()) {
    const AttrValue &shape = spec.attrs.at("shape");
    step.shapes = {std::holds_alternative<Shape>(shape)
                       ? std::get<Shape>(shape)
                       : std::get<PartialShape>(shape)};
    step.isOpaque = true;
  }
  return record(std::move(step), inputsOf(spec));
}

std::vector<bool> Trace::liveSteps(llvm::ArrayRef<Port> roots,
                                   bool effects) const {
  std::vector<bool> live(steps.size());
  for (Port root : roots)
    live[root.step] = true;
  for (size_t i = steps.size(); i--;) {
    if (effects && steps[i].kind->effect == Effect::Other && steps[i].isOp())
      live[i] = true;
    if (live[i])
      for (Port input : steps[i].inputs)
        live[input.step] = true;
  }
  return live;
}

Effect Trace::effect() const {
  Effect strongest = Effect::None;
  for (const Step &step : steps)
    if (step.isOp())
      strongest = std::max(strongest, step.kind->effect);
  return strongest;
}

} // namespace kiln::eager
