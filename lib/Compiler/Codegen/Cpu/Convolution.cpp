#include "lib/Compiler/Codegen/Cpu/Convolution.h"

#include "lib/Compiler/Passes/Prim/Contraction.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;
using namespace kiln::transforms;

namespace kiln::codegen {

static Dim extentOf(const Dim &index) { return *index.asAtom()->extent; }

std::optional<Convolution> Convolution::match(prim::LoopsOp stage) {
  std::optional<Contraction> product = Contraction::match(stage);
  if (!product || !getElementTypeOrSelf(stage->getResult(0)).isF32() ||
      !product->reduce.getType().isF32() || canFail(stage) ||
      !llvm::hasSingleElement(stage.getBlock().getOps<prim::ReduceOp>()))
    return std::nullopt;
  Convolution found{stage, product->reduce, product->rows.asLoad(),
                    product->columns.asLoad()};
  Dims outer = product->rows.loops.indices, inner = product->depth.indices;
  Dims columns{innermostIndex(stage)};
  if (!product->batch.indices.empty() ||
      product->columns.loops.indices != columns || inner.size() != 3 ||
      outer.size() < 2 || outer.size() > 3)
    return std::nullopt;
  auto take = [](Dims &indices) {
    Dim index = indices.pop_back_val();
    return Loop{index, extentOf(index)};
  };
  found.column = take(columns);
  found.depth = take(inner);
  if (!found.input || !found.filter || found.filter.getNumConditions() ||
      readsData(found.input.getOffset()) ||
      readsData(found.filter.getOffset()) ||
      !isContiguousIn(found.input, found.depth.index) ||
      !found.column.extent.isConstant() || !found.depth.extent.isConstant())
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
