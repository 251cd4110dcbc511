#include "lib/Compiler/Codegen/Cpu/Convolution.h"

#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;
using namespace kiln::transforms;

namespace kiln::codegen {

static Dim extentOf(const Dim &index) { return *index.asAtom()->extent; }

std::optional<Convolution> Convolution::match(prim::LoopsOp stage) {
  Convolution found{stage, reductionOf(stage)};
  if (!prim::isStage(stage) || !found.reduce || prim::isOrdered(stage) ||
      !getElementTypeOrSelf(stage->getResult(0)).isF32() ||
      !found.reduce.getType().isF32() || canFail(stage) ||
      found.reduce.getKind() != arith::AtomicRMWKind::addf ||
      !llvm::hasSingleElement(stage.getBlock().getOps<prim::ReduceOp>()))
    return std::nullopt;
  auto term = found.reduce.getBlock()
                  .back()
                  .getOperand(0)
                  .getDefiningOp<arith::MulFOp>();
  Dims outer = realLoopsOf(stage), inner = realLoopsOf(found.reduce);
  if (!term || inner.size() != 3 || outer.size() < 3 || outer.size() > 4)
    return std::nullopt;
  found.input = term.getLhs().getDefiningOp<prim::LoadOp>();
  found.filter = term.getRhs().getDefiningOp<prim::LoadOp>();
  auto take = [](Dims &indices) {
    Dim index = indices.pop_back_val();
    return Loop{index, extentOf(index)};
  };
  found.column = take(outer);
  found.depth = take(inner);
  if (!found.input || !found.filter || found.filter.getNumConditions() ||
      variesWith(found.input, found.column.index) ||
      !isContiguousIn(found.input, found.depth.index) ||
      !found.column.extent.isConstant() || !found.depth.extent.isConstant() ||
      llvm::any_of(outer, [&](const Dim &index) {
        return variesWith(found.filter, index);
      }))
    return std::nullopt;
  for (int side : {1, 0}) {
    Loop place = found.places[side] = take(outer);
    Loop tap = found.taps[side] = take(inner);
    auto slides = [&](int64_t direction) {
      return llvm::all_of(found.input.getBoundExprs(), [&](const Dim &expr) {
        std::optional<Dim> step = expr.coefficientOf(place.index);
        return step && step->isConstant() &&
               expr.coefficientOf(tap.index) == *step * direction;
      });
    };
    found.isFlipped[side] = !slides(1);
    if (tap.extent != kTaps || !place.extent.isConstant() ||
        (found.isFlipped[side] && !slides(-1)))
      return std::nullopt;
  }
  if (!outer.empty())
    found.batch = take(outer);
  return found;
}

Value Convolution::pixel(ImplicitLocOpBuilder &builder, const Dim &image,
                         const Dim &y, const Dim &x, const Dim &channel) {
  auto move = [&](const Dim &expr) {
    return substitute(expr,
                      {batch.index, places[0].index, places[1].index,
                       taps[0].index, taps[1].index, depth.index},
                      {image, y, x, tapAt(0, 0), tapAt(1, 0), channel});
  };
  Dims inside = llvm::map_to_vector<4>(input.getConditions(), move);
  inside.append(
      {places[0].extent + kTaps - 2 - y, places[1].extent + kTaps - 2 - x});
  return prim::LoadOp::create(
      builder, input.getSource(), move(input.getOffset()), inside,
      input.getFill().value_or(builder.getZeroAttr(input.getType())));
}

Value Convolution::weight(ImplicitLocOpBuilder &builder, const Dims &index) {
  return prim::LoadOp::create(
      builder, filter.getSource(),
      substitute(filter.getOffset(),
                 {taps[0].index, taps[1].index, depth.index, column.index},
                 index));
}

} // namespace kiln::codegen
