#include "lib/Api/Eager/ControlFlow.h"

#include "lib/Api/Eager/ControlFlowGradients.h"
#include "lib/Api/Eager/Tape.h"
#include "lib/Api/Eager/ThreadState.h"
#include "lib/Api/Graph/Calls.h"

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

/// The writer of graphs works out the attributes of an `If` or a `While`.
Outputs record(Trace &trace, const char *type, model::DataTypes results,
               Step step, const Outputs &inputs) {
  proto::NodeDef node;
  node.set_op(type);
  (*node.mutable_attr())[step.name == "cond" ? "Tout" : "T"].mutable_list();
  auto kind = std::make_shared<OpKind>(std::move(node));
  kind->results.counts = {static_cast<int>(results.size())};
  kind->results.types = std::move(results);
  kind->effect = std::max(step.bodies[0]->effect(), step.bodies[1]->effect());
  step.kind = std::move(kind);
  step.isOpaque = true;
  Outputs outputs = outputsOf(trace.record(std::move(step), inputs));
  recordControlFlow(outputs);
  return outputs;
}

model::DataTypes typesOf(const Outputs &tensors) {
  return model::DataTypes(llvm::map_range(tensors, dataTypeOf));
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

Outputs traceLoop(Trace &trace, const Loop &parts, Outputs values) {
  bool isDeclared = !parts.shapes.empty();
  std::vector<Trace::Parameter> parameters;
  for (auto [i, value] : llvm::enumerate(values)) {
    if (dataTypeOf(value) == proto::DT_RESOURCE)
      refuse("value " + std::to_string(i) +
             " of a loop is a handle; let the body capture it");
    parameters.push_back({"value", dataTypeOf(value),
                          isDeclared ? parts.shapes[i] : value.shape()});
    value = fit(value, i, parameters.back());
  }
  Captures captures;
  Outputs next;
  std::shared_ptr<Trace> body;
  for (bool isWidened = true; std::exchange(isWidened, false);) {
    captures = Captures();
    body = trace.ofPart(captures, parameters, [&](const Outputs &now) {
      next = parts.body(now);
      checkCount(next, now.size() + parts.kept.size());
      for (auto [i, parameter] : llvm::enumerate(parameters)) {
        // Where inference has given up, the rank is still the same.
        if (PartialShape shape = next[i].shape();
            !isDeclared && parameter.shape.sizes()) {
          PartialShape wider =
              join(parameter.shape,
                   shape.sizes() ? shape
                                 : Shape(parameter.shape.sizes()->size(), -1));
          isWidened |= wider.sizes() != parameter.shape.sizes();
          parameter.shape = wider;
        }
        next[i] = fit(next[i], i, parameter);
      }
      return next;
    });
  }
  Step step{.name = "while", .kept = parts.kept};
  step.bodies = {trace.ofPart(captures, parameters,
                              [&](const Outputs &now) {
                                return Outputs{asCondition(parts.test(now))};
                              }),
                 body};
  model::DataTypes types = typesOf(next);
  types.insert(types.begin() + values.size(), proto::DT_INT32);
  for (const Trace::Parameter &parameter : parameters)
    step.shapes.push_back(parameter.shape);
  step.shapes.emplace_back(Shape());
  for (auto [form, tensor] :
       llvm::zip(parts.kept, llvm::drop_begin(next, values.size())))
    step.shapes.push_back(shapeOfKept(form, tensor.shape()));
  llvm::append_range(values, captures.tensors);
  return record(trace, "While", std::move(types), std::move(step), values);
}

Outputs runLoop(const Loop &parts, Outputs values) {
  std::vector<Outputs> kept(parts.kept.size());
  int32_t trips = 0;
  Output goesOn = asCondition(parts.test(values));
  for (; goesOn.item<bool>(); goesOn = asCondition(parts.test(values))) {
    Outputs next = parts.body(values);
    checkCount(next, values.size() + kept.size());
    for (auto [i, tensors] : llvm::enumerate(kept))
      tensors.push_back(next[values.size() + i]);
    values = {next.begin(), next.begin() + std::ssize(values)};
    ++trips;
  }
  Ops ops(goesOn);
  values.push_back(ops.constant(trips));
  for (auto [i, form, tensors] : llvm::enumerate(parts.kept, kept))
    values.push_back(
        tensors.empty()         ? parts.placeholder
                                      ? parts.placeholder(i)
                                      : zerosOf(ops, DType::Float32, {0}, 0)
        : form == Kept::Stacked ? ops.Pack(tensors)
        : form == Kept::Joined && tensors.size() > 1 ? ops.ConcatV2(tensors, 0)
                                                     : tensors.back());
  return values;
}

} // namespace

PartialShape eager::shapeOfKept(Kept form, const PartialShape &shape) {
  if (form == Kept::Last || !shape.sizes())
    return shape;
  Shape sizes = form == Kept::Stacked ? *shape.sizes() : Shape();
  sizes.insert(sizes.begin(), -1);
  return sizes;
}

Output eager::zerosOf(const Ops &ops, DType dtype, Shape shape,
                      int64_t unknown) {
  std::ranges::replace(shape, -1, unknown);
  return ops.Fill(ops.constant({std::ssize(shape)}, shape),
                  ops.Const(Tensor(dtype, {})));
}

Output eager::addOutput(Trace &trace, int number, proto::DataType type,
                        PartialShape shape) {
  Step &step = trace.steps[number];
  auto kind = std::make_shared<OpKind>(*step.kind);
  kind->results.types.push_back(type);
  int index = kind->results.counts.front()++;
  step.kind = std::move(kind);
  step.shapes.push_back(std::move(shape));
  return trace.tensorAt({number, index});
}

Outputs eager::loop(const Loop &parts, Outputs values) {
  Trace *trace = thisThread().trace;
  return trace ? traceLoop(*trace, parts, std::move(values))
               : runLoop(parts, std::move(values));
}

Outputs cond(const Output &predicate, const std::function<Outputs()> &ifTrue,
             const std::function<Outputs()> &ifFalse) {
  Trace *trace = thisThread().trace;
  if (!trace && isOfGraph(predicate))
    return graph::addCall(predicate, "cond",
                          [&] { return cond(predicate, ifTrue, ifFalse); });
  Output condition = asCondition(predicate);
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
  captures.tensors.insert(captures.tensors.begin(), condition);
  return record(*trace, "If", typesOf(given[0]), std::move(step),
                captures.tensors);
}

Outputs whileLoop(const std::function<Output(const Outputs &)> &test,
                  const Function::Body &body, Outputs values,
                  const std::vector<PartialShape> &shapes) {
  if (!shapes.empty() && shapes.size() != values.size())
    refuse("a loop has " + std::to_string(values.size()) + " values, but " +
           std::to_string(shapes.size()) + " shapes");
  if (!isTracing() && !values.empty() && isOfGraph(values.front()))
    return graph::addCall(values.front(), "while", [&] {
      return whileLoop(test, body, values, shapes);
    });
  Loop parts{.test = test, .body = body, .shapes = shapes};
  for (size_t i = shapes.size(); isTracing() && i < values.size(); ++i)
    parts.shapes.push_back(values[i].shape());
  Outputs results = loop(parts, std::move(values));
  results.pop_back();
  return results;
}

} // namespace kiln
