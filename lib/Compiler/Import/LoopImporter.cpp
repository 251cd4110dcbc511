// The part of BodyImporter that turns a frame into a `WhileRegion`. The nodes
// that follow a `Switch` on the `LoopCond` are the body, and the rest are the
// condition.

#include "lib/Compiler/Import/BodyImporter.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace kiln::import {
namespace {

[[noreturn]] void refuse(const proto::NodeDef &node, const std::string &cause) {
  throw Error(Code::InvalidArgument, model::describe(node) + ": " + cause);
}

bool isPure(const proto::NodeDef &node) {
  const tf::OpDef *def = tf::findOpDef(node.op());
  return def && def->isPure;
}

} // namespace

bool BodyImporter::isLoopSwitch(const Step &step) const {
  return model::roleOf(nodeOf(step)) == model::Role::Switch &&
         roleAt(step.inputs[1]) == model::Role::LoopCond;
}

SmallVector<BodyImporter::Carried>
BodyImporter::carriedBy(const model::Frame &loop) const {
  SmallVector<Carried> carried;
  for (model::Frame::Step step : loop.steps) {
    auto isNext = [&](model::Port input) {
      return model::isBackEdge(body.graph, input);
    };
    if (llvm::none_of(step->inputs, isNext))
      continue;
    model::Port initial = step->inputs.front(), next = step->inputs.back();
    if (isNext(initial))
      std::swap(initial, next);
    if (step->inputs.size() != 2 || roleAt(initial) != model::Role::Enter ||
        &frames.frameOf(next) != &loop)
      refuse(nodeOf(*step),
             "it must merge one Enter with one NextIteration of the same loop");
    carried.push_back({step->node, initial, next});
  }
  return carried;
}

size_t BodyImporter::positionOf(const Step &exit,
                                ArrayRef<Carried> carried) const {
  model::Port input = exit.inputs[0];
  if (roleAt(input) == model::Role::Switch && input.index == 0)
    if (const Step &source = *frames.stepOf(input.node); isLoopSwitch(source))
      for (auto [position, each] : llvm::enumerate(carried))
        if (source.inputs[0] == model::Port{each.merge, 0})
          return position;
  refuse(nodeOf(exit),
         "it must follow the Switch of a value that its loop carries");
}

void BodyImporter::importRegion(const model::Frame &loop,
                                ArrayRef<Carried> carried, Region &region,
                                bool isBody, ArrayRef<model::Port> results) {
  for (model::Frame::Step step : loop.steps)
    if (model::roleOf(nodeOf(*step)) != model::Role::Enter)
      imported[step->node].reset();
  Block *entry = builder.createBlock(&region);
  for (auto [each, type] :
       llvm::zip(carried, region.getParentOp()->getResultTypes()))
    define(*frames.stepOf(each.merge),
           entry->addArgument(type, region.getLoc()), {});

  GuardedBlock block(builder);
  DenseSet<int> inBody;
  auto followsBody = [&](model::Frame::Step step) {
    return llvm::any_of(
        llvm::concat<const model::Port>(step->inputs, step->controls),
        [&](model::Port input) { return inBody.contains(input.node); });
  };
  for (model::Frame::Step step : loop.steps) {
    if (imported[step->node] &&
        model::roleOf(nodeOf(*step)) != model::Role::Exit)
      continue;
    bool isInnerLoop = model::roleOf(nodeOf(*step)) == model::Role::Exit;
    bool follows =
        isInnerLoop
            ? llvm::any_of(frames.loopOf(*step).enters, followsBody)
            : isLoopSwitch(*step) || followsBody(step) ||
                  model::roleOf(nodeOf(*step)) == model::Role::NextIteration;
    if (follows)
      inBody.insert(step->node);
    // The body computes again what it can of the condition's nodes.
    if (follows == isBody ||
        (isBody && !isInnerLoop && isPure(nodeOf(*step)) &&
         llvm::all_of(step->inputs, [&](model::Port input) {
           return imported[input.node].has_value();
         })))
      importStep(*step, block);
  }

  Values yielded;
  for (model::Port port : results)
    yielded.push_back(requireLive(port, block));
  block.close();
  tf::YieldOp::create(builder, region.getLoc(), TypeRange(), yielded);
  block.finish();
}

void BodyImporter::importLoop(const model::Frame &loop, GuardedBlock &outer) {
  const Step &first = *loop.exits.front();
  auto conditions = llvm::to_vector(
      llvm::make_filter_range(loop.steps, [&](model::Frame::Step step) {
        return model::roleOf(nodeOf(*step)) == model::Role::LoopCond;
      }));
  if (conditions.size() != 1)
    refuse(nodeOf(first), "its loop must have one LoopCond");
  Guard guard;
  for (model::Frame::Step enter : loop.enters) {
    guard = conjoin(guard, guardOf(*enter));
    define(*enter, at(enter->inputs[0]).value, {});
  }

  SmallVector<Carried> carried = carriedBy(loop);
  OperationState state(locationOf(*conditions[0]),
                       tf::WhileRegionOp::getOperationName());
  for (const Carried &each : carried) {
    state.addOperands(at(each.initial).value);
    state.addTypes(
        UnrankedTensorType::get(getElementTypeOrSelf(state.operands.back())));
  }
  state.regions.resize(2);
  outer.enter(guard, state.location);
  auto op = cast<tf::WhileRegionOp>(builder.create(state));
  importRegion(loop, carried, op.getCond(), /*isBody=*/false,
               model::Port{conditions[0]->node, 0});
  importRegion(loop, carried, op.getBody(), /*isBody=*/true,
               llvm::map_to_vector(carried, std::mem_fn(&Carried::next)));
  for (model::Frame::Step exit : loop.exits)
    define(*exit, op.getResult(positionOf(*exit, carried)), guard);
}

} // namespace kiln::import
