#include "lib/Compiler/Codegen/Cpu/WinogradGuard.h"

#include "lib/Compiler/Passes/Prim/StageBuilders.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;
using namespace kiln::transforms;

namespace kiln::codegen {
namespace {

/// From this magnitude on, adding one to a float32 may leave it unchanged.
constexpr float kHuge = 1 << 24;

/// The bits of a float32 without its sign. As integers they have the order of
/// the magnitudes, with NaN above infinity.
Value magnitudeOf(ImplicitLocOpBuilder &builder, Value real) {
  Type i32 = builder.getI32Type();
  Value bits = arith::BitcastOp::create(builder, i32, real);
  return arith::AndIOp::create(
      builder, bits, arith::ConstantIntOp::create(builder, i32, INT32_MAX));
}

/// A scalar tensor with the greatest `magnitudeOf` the elements. The workers
/// share out `rows`.
Value greatestMagnitude(
    ImplicitLocOpBuilder &builder, const Dims &rows, const Dims &columns,
    function_ref<Value(const Dims &, const Dims &)> element) {
  constexpr auto kMax = arith::AtomicRMWKind::maxs;
  Type i32 = builder.getI32Type();
  Value ofRows = buildMap(builder, rows, i32, [&](const Dims &row) {
    return buildReduce(builder, kMax, columns, i32, [&](const Dims &column) {
      return magnitudeOf(builder, element(row, column));
    });
  });
  return buildMap(builder, {}, i32, [&](const Dims &) {
    return buildReduce(builder, kMax, rows, i32, [&](const Dims &row) -> Value {
      return prim::LoadOp::create(builder, ofRows, row);
    });
  });
}

} // namespace

void WinogradGuard::inspectOperands(ImplicitLocOpBuilder &builder) {
  // Order the loops so that the innermost is contiguous in the filter.
  bool swaps = !isContiguousIn(filter, column.index);
  Dims sides{depth.extent, column.extent};
  Value ofFilter = greatestMagnitude(
      builder, {kTaps, kTaps}, {sides[swaps], sides[!swaps]},
      [&](const Dims &tap, const Dims &at) {
        return weight(builder, {tap[0], tap[1], at[swaps], at[!swaps]});
      });
  Value ofInput =
      greatestMagnitude(builder, {batch.extent, places[0].extent + kTaps - 1},
                        {places[1].extent + kTaps - 1, depth.extent},
                        [&](const Dims &row, const Dims &at) {
                          return pixel(builder, row[0], row[1], at[0], at[1]);
                        });
  IntegerType i32 = builder.getI32Type();
  isSpoilt =
      buildMap(builder, {}, builder.getI1Type(), [&](const Dims &) -> Value {
        Value first = prim::LoadOp::create(builder, ofFilter, Dims());
        Value both = arith::MaxSIOp::create(
            builder, first, prim::LoadOp::create(builder, ofInput, Dims()));
        Value limit = arith::ConstantIntOp::create(
            builder, i32, llvm::bit_cast<int32_t>(kHuge));
        return arith::CmpIOp::create(builder, arith::CmpIPredicate::sge, both,
                                     limit);
      });
}

Value WinogradGuard::repair(ImplicitLocOpBuilder &builder, Value image,
                            const Dims &shape) {
  Dims named{batch.index, places[0].index, places[1].index, column.index};
  return buildRepair(
      builder, image, isSpoilt,
      {batch.extent, places[0].extent, places[1].extent, column.extent},
      [&](const Dims &own) {
        Value element = prim::inlineBody(
            builder, stage,
            llvm::map_to_vector(stage.getLoopIndices(), [&](const Dim &index) {
              return substitute(index, named, own);
            }));
        prim::StoreOp::create(builder, element, linearize(own, shape));
      });
}

} // namespace kiln::codegen
