// A 3x3 convolution of stride one becomes four maps: the transforms of the
// filter and of the input's tiles, a matrix product for each place in a tile,
// and the inverse transform, which takes over the epilogue. It is found by its
// index expressions, so the gradient of an input counts too.
//
// The transforms mix all the pixels of a tile, so a NaN, an infinity or a huge
// number would spoil outputs whose windows do not hold it. Each run therefore
// looks at the operands, and in that case computes the direct sum as well.

#include "lib/Codegen/Passes.h"
#include "lib/Codegen/Schedule.h"
#include "lib/Codegen/WinogradTransform.h"
#include "lib/Transforms/Fuse.h"
#include "lib/Transforms/Invariance.h"
#include "lib/Transforms/Stages.h"

using namespace mlir;
using namespace kiln::transforms;

namespace kiln::codegen {

#define GEN_PASS_DEF_WINOGRADPASS
#include "lib/Codegen/Passes.h.inc"

namespace {

constexpr int64_t kTaps = WinogradTransform::kTaps;
/// Beside a number of this size, float32 has no room for one of size one.
constexpr float kHuge = 1 << 24;

prim::MapOp buildMap(ImplicitLocOpBuilder &builder, const Dims &extents,
                     Type type, function_ref<Value(const Dims &)> element) {
  OpBuilder::InsertionGuard guard(builder);
  auto map =
      prim::MapOp::create(builder, prim::tensorType(extents, type), extents);
  prim::enterBody(builder, map);
  prim::YieldOp::create(builder, element(map.getLoopIndices()));
  return map;
}

Value buildReduce(ImplicitLocOpBuilder &builder, arith::AtomicRMWKind kind,
                  const Dims &extents, Type type,
                  function_ref<Value(const Dims &)> term) {
  OpBuilder::InsertionGuard guard(builder);
  auto reduce = prim::ReduceOp::create(builder, type, kind, ArrayRef(extents));
  prim::enterBody(builder, reduce);
  prim::YieldOp::create(builder, term(reduce.getLoopIndices()));
  return reduce;
}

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

struct Loop {
  Dim index, extent = 1;
};

Dim extentOf(const Dim &index) { return *index.asAtom()->extent; }

struct Convolution {
  static std::optional<Convolution> match(prim::LoopsOp stage);

  /// The side of the best tile, or zero if the direct sum is about as fast.
  int64_t chooseTile(const Target &target, bool hasFixedFilter) const;
  /// `isSpoilt` is a symbol that nothing else uses.
  void rewrite(int64_t tile, const Dim &isSpoilt);
  /// Sets `isSpoilt` to one if an operand is huge or not finite, or else zero.
  void inspectOperands(ImplicitLocOpBuilder &builder, const Dim &isSpoilt);
  /// `image`, with the direct sums if `isSpoilt`. It has `shape`, whatever its
  /// type: the stage's elements, and perhaps more past its edges.
  Value repair(ImplicitLocOpBuilder &builder, Value image, const Dims &shape,
               const Dim &isSpoilt);
  void replaceBy(Value image);

  /// The tap that reads a position of the window.
  int64_t tapAt(int side, int64_t position) const {
    return isFlipped[side] ? kTaps - 1 - position : position;
  }
  /// An element of the padded input, which is zero past what is ever read.
  Value pixel(ImplicitLocOpBuilder &builder, const Dim &image, const Dim &y,
              const Dim &x, const Dim &channel);
  Value weight(ImplicitLocOpBuilder &builder, const Dims &index);

  prim::LoopsOp stage;
  prim::ReduceOp reduce;
  prim::LoadOp input, filter;
  Loop batch, depth, column;
  std::array<Loop, 2> places, taps;
  /// Whether a later tap reads an earlier element.
  std::array<bool, 2> isFlipped{};
};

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

int64_t Convolution::chooseTile(const Target &target,
                                bool hasFixedFilter) const {
  // For one core, which does two vectors of multiply-adds a cycle.
  constexpr double kBytesPerCycle = 8;
  constexpr double kMinGain = 1.15, kMinCycles = 1e5,
                   kMaxFilterBytes = 24 << 20;
  double lanes = target.vectorBytes / 4.0;
  // An unknown batch must not cost more memory, or time, than one of one.
  double images = batch.extent.isConstant() ? batch.extent.constant() : 1;
  double inputs = std::ceil(depth.extent.constant() / lanes);
  double outputs = std::ceil(column.extent.constant() / lanes);
  double vectors = depth.extent.constant() * outputs;
  auto countTiles = [&](int64_t side) {
    return images * ceilDiv(places[0].extent, side).constant() *
           ceilDiv(places[1].extent, side).constant();
  };
  auto multiplying = [&](int64_t side, int64_t products) {
    return products * vectors *
           std::max(countTiles(side) / 2, target.vectorBytes / kBytesPerCycle);
  };

  double least = multiplying(1, kTaps * kTaps) / kMinGain;
  int64_t best = 0;
  for (int64_t side : {2, 4}) {
    int64_t products = (side + kTaps - 1) * (side + kTaps - 1);
    double transformed = products * (countTiles(side) * (inputs + outputs) +
                                     (hasFixedFilter ? 0 : vectors));
    // Moving them costs more once they are far larger than the core's cache.
    bool spills = transformed * target.vectorBytes > 4 * target.cacheBytes;
    double cycles =
        multiplying(side, products) + (spills ? 20 : 9) * transformed;
    if (cycles < least && least > kMinCycles &&
        products * vectors * target.vectorBytes <= kMaxFilterBytes)
      std::tie(least, best) = std::pair(cycles, side);
  }
  return best;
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

void Convolution::inspectOperands(ImplicitLocOpBuilder &builder,
                                  const Dim &isSpoilt) {
  // The loops follow the filter's memory.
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
  Value flag = buildMap(builder, {}, i32, [&](const Dims &) -> Value {
    Value first = prim::LoadOp::create(builder, ofFilter, Dims());
    Value both = arith::MaxSIOp::create(
        builder, first, prim::LoadOp::create(builder, ofInput, Dims()));
    Value limit = arith::ConstantIntOp::create(builder, i32,
                                               llvm::bit_cast<int32_t>(kHuge));
    return arith::ExtUIOp::create(
        builder, i32,
        arith::CmpIOp::create(builder, arith::CmpIPredicate::sge, both, limit));
  });
  exec::ReadDimsOp::create(builder, ArrayRef(isSpoilt), i32, flag);
}

Value Convolution::repair(ImplicitLocOpBuilder &builder, Value image,
                          const Dims &shape, const Dim &isSpoilt) {
  OpBuilder::InsertionGuard guard(builder);
  auto direct =
      prim::ScatterOp::create(builder, image,
                              Dims{isSpoilt * batch.extent, places[0].extent,
                                   places[1].extent, column.extent},
                              /*ordered=*/false);
  // It seldom runs, so it gets a tile that compiles quickly, and no packing.
  direct->setAttr(kTileAttr, builder.getDenseI64ArrayAttr({1, 4}));
  prim::enterBody(builder, direct);
  Dims named{batch.index, places[0].index, places[1].index, column.index};
  Dims own = direct.getLoopIndices();
  Value element = prim::inlineBody(
      builder, stage,
      llvm::map_to_vector(stage.getLoopIndices(), [&](const Dim &index) {
        return substitute(index, named, own);
      }));
  prim::StoreOp::create(builder, element, linearize(own, shape));
  return direct;
}

void Convolution::rewrite(int64_t tile, const Dim &isSpoilt) {
  ImplicitLocOpBuilder builder(reduce.getLoc(), stage);
  WinogradTransform transform(builder, tile);
  Type real = builder.getF32Type();
  auto map = [&](const Dims &extents, ArrayRef<int64_t> unrolled,
                 function_ref<Value(const Dims &)> element) {
    prim::MapOp made = buildMap(builder, extents, real, element);
    if (!unrolled.empty())
      made->setAttr(kUnrolledAttr, builder.getDenseI64ArrayAttr(unrolled));
    return made;
  };
  auto load = [&](Value source, const Dims &index) -> Value {
    return prim::LoadOp::create(builder, source, index);
  };
  int64_t span = tile + kTaps - 1;
  Dim down = ceilDiv(places[0].extent, tile),
      across = ceilDiv(places[1].extent, tile);
  inspectOperands(builder, isSpoilt);

  Value weights = map(
      {span, span, depth.extent, column.extent}, {0, 1}, [&](const Dims &at) {
        auto element = [&](int64_t i, int64_t j) {
          return weight(builder, {tapAt(0, i), tapAt(1, j), at[2], at[3]});
        };
        return transform.ofFilter(element, at[0], at[1]);
      });

  Value tiles = map({batch.extent, down, across, span, span, depth.extent},
                    {3, 4}, [&](const Dims &at) {
                      auto element = [&](int64_t i, int64_t j) {
                        return pixel(builder, at[0], at[1] * tile + i,
                                     at[2] * tile + j, at[5]);
                      };
                      return transform.ofInput(element, at[3], at[4]);
                    });

  Value products =
      map({span, span, batch.extent, down, across, column.extent}, {},
          [&](const Dims &at) {
            auto term = [&](const Dims &step) -> Value {
              Value x =
                  load(tiles, {at[2], at[3], at[4], at[0], at[1], step[0]});
              Value w = load(weights, {at[0], at[1], step[0], at[5]});
              return arith::MulFOp::create(builder, x, w);
            };
            return buildReduce(builder, reduce.getKind(), {depth.extent}, real,
                               term);
          });

  Dims indices = stage.getLoopIndices();
  Dims named{batch.index, places[0].index, places[1].index, column.index};
  prim::MapOp whole = map(
      {batch.extent, down, tile, across, tile, column.extent}, {2, 4},
      [&](const Dims &at) {
        auto element = [&](int64_t i, int64_t j) {
          return load(products, {i, j, at[0], at[1], at[3], at[5]});
        };
        Value sum = transform.ofProducts(element, at[2], at[4]);
        // What lies past the edge repeats the edge's epilogue, and is not used.
        Dims place{at[0], min(at[1] * tile + at[2], places[0].extent - 1),
                   min(at[3] * tile + at[4], places[1].extent - 1), at[5]};
        Value result = prim::inlineBody(
            builder, stage, llvm::map_to_vector(indices, [&](const Dim &index) {
              return substitute(index, named, place);
            }));
        prim::ReduceOp direct =
            *builder.getBlock()->getOps<prim::ReduceOp>().begin();
        if (result == direct.getResult())
          result = sum;
        direct.replaceAllUsesWith(sum);
        direct.erase();
        return result;
      });

  Dims shape{batch.extent, down * tile, across * tile, column.extent};
  bool fits =
      isa<prim::MapOp>(stage) && product(shape) == product(stage.getExtents());
  whole.getResult().setType(
      fits ? cast<RankedTensorType>(stage->getResult(0).getType())
           : prim::tensorType(shape, real));
  Value image = repair(builder, whole, shape, isSpoilt);
  if (!fits)
    return replaceBy(image);
  stage->getResult(0).replaceAllUsesWith(image);
  stage->erase();
}

void Convolution::replaceBy(Value image) {
  Dims place{batch.index, places[0].index, places[1].index, column.index};
  auto map = dyn_cast<prim::MapOp>(*stage);
  if (!map) {
    Operation &store = stage.getBlock().back();
    ImplicitLocOpBuilder builder(store.getLoc(), &store);
    store.setOperand(0, prim::LoadOp::create(builder, image, place));
    return eraseDeadOps(stage->getRegion(0));
  }
  replaceWithView(map, image, [&](ArrayRef<Dim> at) {
    return llvm::map_to_vector<4>(place, [&](const Dim &index) {
      return substitute(index, stage.getLoopIndices(), at);
    });
  });
}

struct WinogradPass : impl::WinogradPassBase<WinogradPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = Target::named(isa, getOperation());
    if (failed(target))
      return signalPassFailure();
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      std::optional<Invariance> invariance;
      SmallVector<std::pair<prim::LoopsOp, int64_t>> chosen;
      function.walk([&](prim::LoopsOp stage) {
        std::optional<Convolution> found = Convolution::match(stage);
        if (!found || exec::isOnGpu(stage))
          return;
        if (!invariance)
          invariance.emplace(function);
        if (int64_t tile = found->chooseTile(
                *target, invariance->contains(found->filter.getSource())))
          chosen.emplace_back(stage, tile);
      });
      int64_t symbols = chosen.empty() ? 0 : exec::countSymbols(function);
      // One rewrite may replace the loads of the next.
      for (auto [stage, tile] : chosen)
        if (std::optional<Convolution> found = Convolution::match(stage))
          found->rewrite(tile, Dim::size(symbols++));
    }
  }
};

} // namespace
} // namespace kiln::codegen
