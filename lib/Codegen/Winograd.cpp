// A 3x3 convolution of stride one becomes four maps: the transforms of the
// filter and of the input's tiles, a matrix product for each place in a tile,
// and the inverse transform, which takes over the epilogue. It is found by its
// index expressions, so the gradient of an input counts too.

#include "lib/Codegen/Passes.h"
#include "lib/Codegen/Target.h"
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

struct Loop {
  Dim index, extent = 1;
};

Dim extentOf(const Dim &index) { return *index.asAtom()->extent; }

struct Convolution {
  static std::optional<Convolution> match(prim::LoopsOp stage);

  /// The side of the best tile, or zero if the direct sum is about as fast.
  int64_t chooseTile(const Target &target, bool hasFixedFilter) const;
  void rewrite(int64_t tile);
  /// `image` has the stage's elements, and perhaps more past its edges.
  void replaceBy(prim::MapOp image);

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

void Convolution::rewrite(int64_t tile) {
  ImplicitLocOpBuilder builder(reduce.getLoc(), stage);
  WinogradTransform transform(builder, tile);
  Type real = builder.getF32Type();
  auto map = [&](const Dims &extents, ArrayRef<int64_t> unrolled,
                 function_ref<Value(const Dims &)> element) {
    OpBuilder::InsertionGuard guard(builder);
    auto made =
        prim::MapOp::create(builder, prim::tensorType(extents, real), extents);
    if (!unrolled.empty())
      made->setAttr(kUnrolledAttr, builder.getDenseI64ArrayAttr(unrolled));
    prim::enterBody(builder, made);
    prim::YieldOp::create(builder, element(made.getLoopIndices()));
    return made;
  };
  auto load = [&](Value source, const Dims &index) -> Value {
    return prim::LoadOp::create(builder, source, index);
  };
  auto tapAt = [&](int side, int64_t position) {
    return isFlipped[side] ? kTaps - 1 - position : position;
  };
  int64_t span = tile + kTaps - 1;
  Dim down = ceilDiv(places[0].extent, tile),
      across = ceilDiv(places[1].extent, tile);

  Value weights = map(
      {span, span, depth.extent, column.extent}, {0, 1}, [&](const Dims &at) {
        auto element = [&](int64_t i, int64_t j) {
          return load(filter.getSource(),
                      {substitute(filter.getOffset(),
                                  {taps[0].index, taps[1].index, depth.index,
                                   column.index},
                                  {tapAt(0, i), tapAt(1, j), at[2], at[3]})});
        };
        return transform.ofFilter(element, at[0], at[1]);
      });

  Value tiles = map(
      {batch.extent, down, across, span, span, depth.extent}, {3, 4},
      [&](const Dims &at) {
        auto element = [&](int64_t i, int64_t j) -> Value {
          Dim y = at[1] * tile + i, x = at[2] * tile + j;
          auto move = [&](const Dim &expr) {
            return substitute(expr,
                              {batch.index, places[0].index, places[1].index,
                               taps[0].index, taps[1].index, depth.index},
                              {at[0], y, x, tapAt(0, 0), tapAt(1, 0), at[5]});
          };
          Dims inside = llvm::map_to_vector<4>(input.getConditions(), move);
          // The last tiles may reach past all that the convolution reads.
          inside.append({places[0].extent + kTaps - 2 - y,
                         places[1].extent + kTaps - 2 - x});
          return prim::LoadOp::create(
              builder, input.getSource(), move(input.getOffset()), inside,
              input.getFill().value_or(builder.getZeroAttr(real)));
        };
        return transform.ofInput(element, at[3], at[4]);
      });

  Value products = map(
      {span, span, batch.extent, down, across, column.extent}, {},
      [&](const Dims &at) -> Value {
        OpBuilder::InsertionGuard guard(builder);
        auto sum = prim::ReduceOp::create(builder, real, reduce.getKind(),
                                          ArrayRef(depth.extent));
        prim::enterBody(builder, sum);
        Dim step = sum.getLoopIndices().front();
        Value x = load(tiles, {at[2], at[3], at[4], at[0], at[1], step});
        Value w = load(weights, {at[0], at[1], step, at[5]});
        prim::YieldOp::create(builder, arith::MulFOp::create(builder, x, w));
        return sum;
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

  whole.getResult().setType(prim::tensorType(
      {batch.extent, down * tile, across * tile, column.extent}, real));
  replaceBy(whole);
}

void Convolution::replaceBy(prim::MapOp image) {
  Dims place{batch.index, places[0].index, places[1].index, column.index};
  auto map = dyn_cast<prim::MapOp>(*stage);
  if (!map) {
    Operation &store = stage.getBlock().back();
    ImplicitLocOpBuilder builder(store.getLoc(), &store);
    store.setOperand(0, prim::LoadOp::create(builder, image, place));
    return eraseDeadOps(stage->getRegion(0));
  }
  if (product(image.getExtents()) == product(stage.getExtents())) {
    image.getResult().setType(map.getType());
    map.replaceAllUsesWith(image.getResult());
    return map.erase();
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
      // One rewrite may replace the loads of the next.
      for (auto [stage, tile] : chosen)
        if (std::optional<Convolution> found = Convolution::match(stage))
          found->rewrite(tile);
    }
  }
};

} // namespace
} // namespace kiln::codegen
