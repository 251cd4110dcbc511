// A merge sort of positions, whose passes are ordinary stages with a thread for
// each element.

#include "dialects/exec/Exec.h"
#include "lib/Compiler/Codegen/Passes.h"
#include "lib/Compiler/Lowering/Scalar.h"
#include "lib/Compiler/Passes/Prim/StageBuilders.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::codegen {

#define GEN_PASS_DEF_SORTONGPUPASS
#include "lib/Compiler/Codegen/Passes.h.inc"

namespace {

using lowering::Scalar;

/// Lists of positions are tensors of [rows, lists, length]. A position past the
/// end of a row is padding, and comes after all the others.
struct Sorter {
  /// The sorted lists of `length` neighbours.
  Value sortChunks(int64_t length);
  /// Merges the lists in pairs, as far as the first `wanted` of each pair.
  Value merge(Value lists);

  Scalar scalar(const Dim &dim) {
    return {builder, prim::IndexOp::create(builder, dim), i64};
  }
  Scalar precedes(const Dim &row, const Dim &first, const Dim &second);

  ImplicitLocOpBuilder &builder;
  Value keys;
  Dim rows;
  int64_t size, wanted;
  bool isDescending;
  Type i64 = builder.getI64Type();
};

Dim indexFrom(const Scalar &element) {
  return prim::variableFor(element.value());
}

/// The host call's order: NaN is the greatest, and equal keys keep their order.
Scalar Sorter::precedes(const Dim &row, const Dim &first, const Dim &second) {
  auto keyAt = [&](const Dim &position) {
    Type dtype = getElementTypeOrSelf(keys);
    return Scalar(builder,
                  prim::LoadOp::create(builder, keys,
                                       row * size + min(position, size - 1)),
                  dtype);
  };
  auto isLess = [](const Scalar &x, const Scalar &y) {
    return x.isFloat() ? (x < y) | (isNan(y) & ~isNan(x)) : x < y;
  };
  Scalar x = keyAt(isDescending ? second : first),
         y = keyAt(isDescending ? first : second);
  Scalar areReal = scalar(max(first, second)) < scalar(size);
  return (areReal & isLess(x, y)) |
         (~(areReal & isLess(y, x)) & (scalar(first) < scalar(second)));
}

Value Sorter::sortChunks(int64_t length) {
  Dims shape{rows, ceilDiv(Dim(size), length), length};
  Value ranks = transforms::buildMap(builder, shape, i64, [&](const Dims &at) {
    Dim start = at[1] * length;
    return transforms::buildReduce(
        builder, arith::AtomicRMWKind::addi, {length}, i64,
        [&](const Dims &other) {
          return convert(precedes(at[0], start + other[0], start + at[2]), i64)
              .value();
        });
  });
  OpBuilder::InsertionGuard guard(builder);
  auto lists = prim::ScatterOp::create(
      builder, prim::EmptyOp::create(builder, ranks.getType()), shape,
      /*ordered=*/false);
  prim::enterBody(builder, lists);
  Dims at = lists.getLoopIndices();
  Dim rank = prim::variableFor(prim::LoadOp::create(builder, ranks, at));
  prim::StoreOp::create(builder, scalar(at[1] * length + at[2]).value(),
                        Dims{at[0], at[1], rank});
  return lists;
}

Value Sorter::merge(Value lists) {
  Dims shape = prim::shapeOf(lists);
  int64_t length = std::min(shape[2].constant(), wanted);
  auto element = [&](const Dims &at) {
    auto positionAt = [&](int64_t side, const Scalar &place) {
      Dim list = at[1] * 2 + side;
      Scalar inside = minimum(maximum(place, 0), scalar(length - 1));
      Value position = prim::LoadOp::create(
          builder, lists, Dims{at[0], list, indexFrom(inside)},
          shape[1] - 1 - list, builder.getI64IntegerAttr(size));
      return select(place < scalar(length), {builder, position, i64},
                    scalar(size));
    };
    auto isBefore = [&](const Scalar &first, const Scalar &second) {
      return precedes(at[0], indexFrom(first), indexFrom(second));
    };
    // Finds, a bit at a time, how many of the earlier results come from the
    // first list.
    Scalar earlier = scalar(at[2]), taken = scalar(max(at[2] - length, 0));
    for (auto step = static_cast<int64_t>(llvm::bit_floor<uint64_t>(length));
         step; step /= 2) {
      Scalar tried = taken + scalar(step);
      taken = select((tried <= scalar(min(at[2], length))) &
                         isBefore(positionAt(0, tried - 1),
                                  positionAt(1, earlier - tried)),
                     tried, taken);
    }
    Scalar first = positionAt(0, taken),
           second = positionAt(1, earlier - taken);
    return select(isBefore(first, second), first, second).value();
  };
  return transforms::buildMap(
      builder, {rows, ceilDiv(shape[1], 2), std::min(2 * length, wanted)}, i64,
      element);
}

bool suitsGpu(exec::HostCallOp call) {
  // Fewer keys than this may be shape arithmetic, which stays on the host.
  constexpr int64_t kMinKeys = 65;
  if (call.getCallee() != "LeadingPositions")
    return false;
  Value keys = call.getInputs().front();
  Dims shape = prim::shapeOf(keys);
  Dim wanted = prim::shapeOf(call.getResult(0)).back();
  return getElementTypeOrSelf(keys).isIntOrFloat() &&
         shape.back().isConstant() && wanted.isConstant() && wanted != 0 &&
         transforms::estimate(product(shape), call) >= kMinKeys &&
         llvm::none_of(call->getUsers(), [](Operation *user) {
           prim::LoopsOp stage = prim::enclosingStage(user);
           return stage && stage->hasAttr(exec::kCpuAttr);
         });
}

void replace(exec::HostCallOp call) {
  constexpr int64_t kChunk = 128;
  ImplicitLocOpBuilder builder(call.getLoc(), call);
  Value keys = call.getInputs().front(), result = call.getResult(0);
  Dims shape = prim::shapeOf(keys);
  Sorter sorter{builder,
                keys,
                product(ArrayRef(shape).drop_back()),
                shape.back().constant(),
                prim::shapeOf(result).back().constant(),
                call.getSettings().getAs<BoolAttr>("descending").getValue()};
  Value lists = sorter.sortChunks(std::min(sorter.size, kChunk));
  while (prim::shapeOf(lists)[1] != 1)
    lists = sorter.merge(lists);
  if (prim::shapeOf(lists)[2] != sorter.wanted)
    lists =
        transforms::buildMap(builder, {sorter.rows, 1, sorter.wanted},
                             sorter.i64, [&](const Dims &at) -> Value {
                               return prim::LoadOp::create(builder, lists, at);
                             });
  result.replaceAllUsesWith(
      prim::ReshapeOp::create(builder, result.getType(), lists));
  call.erase();
}

struct SortOnGpuPass : impl::SortOnGpuPassBase<SortOnGpuPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!function->hasAttr(exec::kPassedOverAttr))
        function.walk([](exec::HostCallOp call) {
          if (suitsGpu(call))
            replace(call);
        });
  }
};

} // namespace
} // namespace kiln::codegen
