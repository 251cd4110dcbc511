#include "lib/Api/Eager/ControlFlowGradients.h"
#include "lib/Api/Eager/Replay.h"
#include "lib/Api/Eager/Tape.h"
#include "lib/Api/Eager/ThreadState.h"

namespace kiln {
namespace {

using namespace eager;

[[noreturn]] void refuse(const std::string &message) {
  throw Error(Code::InvalidArgument, message);
}

std::string describe(proto::DataType type, const PartialShape &shape) {
  std::optional<DType> dtype = dtypeFromNumber(type);
  return dtype ? model::describeType({"", dtype, shape.sizes()}) : "a handle";
}

std::string describe(const Output &tensor) {
  return describe(dataTypeOf(tensor), tensor.shape());
}

Output asCondition(const Output &tensor) {
  PartialShape shape = tensor.shape();
  if (tensor.dtype() != DType::Bool || !shape.isCompatibleWith(Shape()))
    refuse("a condition must be a bool scalar, not " + describe(tensor));
  return shape.sizes() ? tensor : Ops(tensor).EnsureShape(tensor, Shape());
}

void setTypes(proto::NodeDef &node, const char *name,
              llvm::ArrayRef<proto::DataType> types) {
  proto::AttrValue::ListValue &list =
      *(*node.mutable_attr())[name].mutable_list();
  for (proto::DataType type : types)
    list.add_type(type);
}

model::DataTypes typesOf(const Outputs &tensors) {
  return model::DataTypes(llvm::map_range(tensors, dataTypeOf));
}

Outputs record(Trace &trace, proto::NodeDef node, Step step,
               const Outputs &inputs) {
  auto kind = std::make_shared<OpKind>(std::move(node));
  kind->effect = std::max(step.bodies[0]->effect(), step.bodies[1]->effect());
  step.kind = std::move(kind);
  step.isOpaque = true;
  Operation op = trace.record(std::move(step), inputs);
  recordControlFlow(op, inputs);
  return outputsOf(op);
}

void checkCount(const Outputs &next, size_t count) {
  if (next.size() != count)
    refuse("the body of a loop takes " + std::to_string(count) +
           " values, but returns " + std::to_string(next.size()));
}

/// Makes sure of what the trace is told about value `number` of a loop.
Output fit(const Output &value, size_t number,
           const Trace::Parameter &invariant) {
  PartialShape shape = value.shape();
  if (dataTypeOf(value) != invariant.type ||
      !shape.isCompatibleWith(invariant.shape))
    refuse("value " + std::to_string(number) + " of a loop must stay " +
           describe(invariant.type, invariant.shape) + ", but becomes " +
           describe(value) +
           "; a size that changes must be -1 in the loop's shapes");
  return merge(shape, invariant.shape).sizes() == shape.sizes()
             ? value
             : Ops(value).EnsureShape(value, invariant.shape);
}

Outputs traceLoop(Trace &trace,
                  const std::function<Output(const Outputs &)> &test,
                  const Function::Body &body, Outputs values,
                  const std::vector<PartialShape> &shapes) {
  std::vector<Trace::Parameter> parameters;
  for (auto [i, value] : llvm::enumerate(values)) {
    if (dataTypeOf(value) == proto::DT_RESOURCE)
      refuse("value " + std::to_string(i) +
             " of a loop is a handle; let the body capture it");
    parameters.push_back({"value", dataTypeOf(value), shapes[i]});
    value = fit(value, i, parameters.back());
  }
  Captures captures;
  Step step{.name = "while", .shapes = shapes};
  step.bodies.push_back(
      trace.ofPart(captures, parameters, [&](const Outputs &now) {
        return Outputs{asCondition(test(now))};
      }));
  step.bodies.push_back(
      trace.ofPart(captures, parameters, [&](const Outputs &now) {
        Outputs next = body(now);
        checkCount(next, now.size());
        for (auto [i, value] : llvm::enumerate(next))
          value = fit(value, i, parameters[i]);
        return next;
      }));

  llvm::append_range(values, captures.tensors);
  step.shapes.resize(values.size(), PartialShape::unknownRank());
  proto::NodeDef node;
  node.set_op("While");
  setTypes(node, "T", typesOf(values));
  Outputs results = record(trace, std::move(node), std::move(step), values);
  return {results.begin(), results.begin() + std::ssize(parameters)};
}

/// Any tensor that has the type of the one at `port`, whose rank is known.
Output filler(Trace &trace, Port port) {
  Ops ops(*trace.context);
  Shape sizes = *trace.shapeOf(port).sizes();
  std::ranges::replace(sizes, -1, 1);
  return ops.Fill(
      ops.constant({std::ssize(sizes)},
                   std::vector<int64_t>(sizes.begin(), sizes.end())),
      ops.Cast(ops.constant(0),
               *dtypeFromNumber(trace.steps[port.step].type(port.index))));
}

/// A gradient must use the random numbers that its branch drew. If there are
/// any, this traces the branches of `step` again with those as further results.
std::optional<Outputs> keepDraws(const Step &step, const Output &condition,
                                 const Outputs &arguments) {
  std::array draws{hiddenDraws(*step.bodies[0]), hiddenDraws(*step.bodies[1])};
  for (auto [body, ports] : llvm::zip(step.bodies, draws))
    std::erase_if(ports,
                  [&](Port port) { return !body->shapeOf(port).sizes(); });
  if (draws[0].empty() && draws[1].empty())
    return std::nullopt;
  auto count = std::ssize(step.shapes);
  auto branch = [&](size_t own) {
    return [&, own] {
      Outputs results = replay(*step.bodies[own], arguments, draws[own]), rest;
      for (Port port : draws[1 - own])
        rest.push_back(filler(*step.bodies[1 - own], port));
      results.insert(own ? results.begin() + count : results.end(),
                     rest.begin(), rest.end());
      return results;
    };
  };
  Outputs results = cond(condition, branch(0), branch(1));
  return Outputs(results.begin(), results.begin() + count);
}

} // namespace

Outputs cond(const Output &predicate, const std::function<Outputs()> &ifTrue,
             const std::function<Outputs()> &ifFalse) {
  Output condition = asCondition(predicate);
  Trace *trace = thisThread().trace;
  if (!trace || condition.hasValue())
    return condition.item<bool>() ? ifTrue() : ifFalse();

  Captures captures;
  Step step{.name = "cond"};
  std::array<Outputs, 2> given;
  for (auto [branch, results] : llvm::zip(std::array{&ifTrue, &ifFalse}, given))
    step.bodies.push_back(trace->ofPart(
        captures, {}, [&](const Outputs &) { return results = (*branch)(); }));
  if (given[0].size() != given[1].size())
    refuse("the branches return " + std::to_string(given[0].size()) + " and " +
           std::to_string(given[1].size()) + " values");
  for (auto [i, first, second] : llvm::enumerate(given[0], given[1])) {
    PartialShape a = first.shape(), b = second.shape();
    if (dataTypeOf(first) != dataTypeOf(second) ||
        (a.sizes() && b.sizes() && !join(a, b).sizes()))
      refuse("value " + std::to_string(i) + " is " + describe(first) +
             " in one branch, but " + describe(second) + " in the other");
    if (dataTypeOf(first) == proto::DT_RESOURCE)
      refuse("value " + std::to_string(i) +
             " of a branch is a handle; return what it holds");
    step.shapes.push_back(join(a, b));
  }
  if (std::optional<Outputs> results =
          isOnTape(captures.tensors)
              ? keepDraws(step, condition, captures.tensors)
              : std::nullopt)
    return *results;

  proto::NodeDef node;
  node.set_op("If");
  (*node.mutable_attr())["Tcond"].set_type(proto::DT_BOOL);
  setTypes(node, "Tin", typesOf(captures.tensors));
  setTypes(node, "Tout", typesOf(given[0]));
  captures.tensors.insert(captures.tensors.begin(), condition);
  return record(*trace, std::move(node), std::move(step), captures.tensors);
}

Outputs whileLoop(const std::function<Output(const Outputs &)> &test,
                  const Function::Body &body, Outputs values,
                  const std::vector<PartialShape> &shapes) {
  if (!shapes.empty() && shapes.size() != values.size())
    refuse("a loop has " + std::to_string(values.size()) + " values, but " +
           std::to_string(shapes.size()) + " shapes");
  Trace *trace = thisThread().trace;
  if (!trace) {
    while (asCondition(test(values)).item<bool>()) {
      Outputs next = body(values);
      checkCount(next, values.size());
      values = std::move(next);
    }
    return values;
  }

  std::vector<PartialShape> invariants = shapes;
  for (size_t i = invariants.size(); i < values.size(); ++i)
    invariants.push_back(values[i].shape());
  if (!anyTapeRecords())
    return traceLoop(*trace, test, body, std::move(values), invariants);

  // A gradient needs the number of trips.
  auto withoutCounter = [](const Outputs &all) {
    return Outputs(all.begin(), all.end() - 1);
  };
  values.push_back(Ops(*trace->context).constant(0));
  invariants.emplace_back(Shape());
  return withoutCounter(traceLoop(
      *trace, [&](const Outputs &now) { return test(withoutCounter(now)); },
      [&](const Outputs &now) {
        Outputs next = body(withoutCounter(now));
        checkCount(next, now.size() - 1);
        next.push_back(now.back() + 1);
        return next;
      },
      std::move(values), invariants));
}

} // namespace kiln
