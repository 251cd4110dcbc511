#include "lib/Compiler/Import/BodyImporter.h"

#include "dialects/tf/Builders.h"
#include "dialects/tf/CoreOps.h"
#include "runtime/StopScope.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace kiln::import {

model::Role BodyImporter::roleAt(model::Port port) const {
  return port.isArgument() || given.contains(port)
             ? model::Role::None
             : model::roleOf(body.graph.node(port.node));
}

Location BodyImporter::locationOf(const Step &step) const {
  return NameLoc::get(builder.getStringAttr(nodeOf(step).name()));
}

Guarded BodyImporter::at(model::Port port) const {
  if (auto found = given.find(port); found != given.end())
    return {found->second};
  const std::optional<Imported> &source = imported[port.node];
  if (!source)
    throw Error(Code::Unimplemented,
                model::describe(body.graph.node(port.node)) +
                    " cannot be used in this part of its loop");
  if (port.index >= source->outputs.size())
    throw Error(Code::OutOfRange, model::describe(body.graph.node(port.node)) +
                                      " has no output " +
                                      std::to_string(port.index));
  return source->outputs[port.index];
}

Guard BodyImporter::guardOf(const Step &step) const {
  Guard guard;
  for (model::Port input : step.inputs)
    guard = conjoin(guard, at(input).guard);
  for (model::Port control : step.controls)
    if (!control.isArgument() && imported[control.node])
      guard = conjoin(guard, imported[control.node]->guard);
  return guard;
}

void BodyImporter::define(const Step &step, ValueRange values,
                          const Guard &guard) {
  Imported &node = imported[step.node].emplace(Imported{{}, guard});
  for (Value value : values)
    node.outputs.push_back({value, guard});
}

void BodyImporter::importOp(const Step &step, GuardedBlock &block) {
  Guard guard = guardOf(step);
  // A constant stays outside branches, where any of them can fold it.
  block.enter(nodeOf(step).op() == "Const" ? Guard() : guard, locationOf(step));
  Values operands = llvm::map_to_vector(
      step.inputs, [&](model::Port port) { return at(port).value; });
  define(step, importer.import(nodeOf(step), operands)->getResults(), guard);
}

void BodyImporter::importSwitch(const Step &step, GuardedBlock &block) {
  Value data = at(step.inputs[0]).value, predicate = at(step.inputs[1]).value;
  if (!getElementTypeOrSelf(predicate).isInteger(1))
    throw Error(Code::InvalidArgument, "its predicate must be a bool");
  define(step, {data, data}, guardOf(step));
  if (isLoopSwitch(step))
    return;
  for (auto [side, output] : llvm::enumerate(imported[step.node]->outputs))
    output.guard = conjoin(output.guard, block.when(predicate, side));
}

void BodyImporter::importMerge(const Step &step, GuardedBlock &block) {
  auto inputs = llvm::map_to_vector(step.inputs,
                                    [&](model::Port port) { return at(port); });
  if (!llvm::all_equal(llvm::map_range(inputs, [](const Guarded &input) {
        return getElementTypeOrSelf(input.value);
      })))
    throw Error(Code::InvalidArgument, "its inputs have different dtypes");
  auto [merged, position] = block.merge(inputs, locationOf(step));
  define(step, {merged.value, position}, merged.guard);
}

void BodyImporter::importStep(const Step &step, GuardedBlock &block) {
  runtime::StopScope::poll();
  model::Role role = model::roleOf(nodeOf(step));
  if (role == model::Role::Exit) {
    if (!imported[step.node])
      importLoop(frames.loopOf(step), block);
    return;
  }
  model::atNode(nodeOf(step), [&] {
    if (role == model::Role::None)
      return importOp(step, block);
    if (role == model::Role::Switch)
      return importSwitch(step, block);
    if (role == model::Role::Merge)
      return importMerge(step, block);
    if (role != model::Role::Trigger)
      return define(step, at(step.inputs[0]).value, guardOf(step));
    block.close();
    define(step, {}, {});
  });
}

Value BodyImporter::requireLive(model::Port port, GuardedBlock &block) {
  auto [value, guard] = at(port);
  if (guard.empty())
    return value;
  Location location = locationOf(*frames.stepOf(port.node));
  Value isLive = block.condition(guard, location);
  auto type = RankedTensorType::get({}, builder.getType<tf::StringType>());
  StringRef message = "the tensor is on a branch that was not taken";
  tf::AssertOp::create(
      builder, location, TypeRange(),
      {isLive, tf::createConst(builder, location,
                               DenseElementsAttr::get(type, message))});
  return value;
}

void BodyImporter::run() {
  GuardedBlock block(builder);
  for (model::Frame::Step step : frames.root().steps)
    importStep(*step, block);

  Values results;
  for (model::Port port : body.results) {
    if (&frames.frameOf(port) != &frames.root() && !given.contains(port))
      throw Error(Code::InvalidArgument,
                  model::describe(body.graph.node(port.node)) +
                      " is inside a loop, so it cannot be fetched");
    results.push_back(requireLive(port, block));
  }
  block.close();
  func::ReturnOp::create(builder, builder.getUnknownLoc(), results);
  block.finish();
}

} // namespace kiln::import
