// A 3x3 convolution of stride one becomes four maps: the transforms of the
// filter and of the input's tiles, a matrix product for each place in a tile,
// and the inverse transform, which takes over the epilogue.

#include "lib/Compiler/Codegen/Common/Target.h"
#include "lib/Compiler/Codegen/Cpu/WinogradGuard.h"
#include "lib/Compiler/Codegen/Passes.h"
#include "lib/Compiler/Passes/Prim/Fuse.h"
#include "lib/Compiler/Passes/Prim/Invariance.h"
#include "lib/Compiler/Passes/Prim/StageBuilders.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;
using namespace kiln::transforms;

namespace kiln::codegen {

#define GEN_PASS_DEF_WINOGRADPASS
#include "lib/Compiler/Codegen/Passes.h.inc"

namespace {

struct Rewriter : Convolution {
  /// The side of the best tile, or zero if the direct sum is about as fast.
  int64_t chooseTile(const Target &target, bool hasFixedFilter) const;
  /// Replaces the stage.
  void rewrite(int64_t tile);
  /// Replaces the stage's elements by loads from `image`, which holds them and
  /// may be larger where tiles overhang the edges.
  void replaceBy(Value image);
};

int64_t Rewriter::chooseTile(const Target &target, bool hasFixedFilter) const {
  // For one core, which does two vectors of multiply-adds a cycle.
  constexpr double kBytesPerCycle = 8;
  constexpr double kMinGain = 1.15, kMinCycles = 1e5,
                   kMaxFilterBytes = 24 << 20;
  double lanes = target.vectorBytes / 4.0;
  // Count an unknown batch as one, so that even the smallest gains.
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
    // The transformed tensors cost more to move if they far exceed the cache.
    bool spills = transformed * target.vectorBytes > 4 * target.cacheBytes;
    double cycles =
        multiplying(side, products) + (spills ? 20 : 9) * transformed;
    if (cycles < least && least > kMinCycles &&
        products * vectors * target.vectorBytes <= kMaxFilterBytes)
      std::tie(least, best) = std::pair(cycles, side);
  }
  return best;
}

void Rewriter::rewrite(int64_t tile) {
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
  WinogradGuard guard{*this};
  guard.inspectOperands(builder);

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
        // Where a tile overhangs the image, clamp the epilogue's index to keep
        // its loads in bounds. Those results are not used.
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
  Value image = guard.repair(builder, whole, shape);
  if (!fits)
    return replaceBy(image);
  stage->getResult(0).replaceAllUsesWith(image);
  stage->erase();
}

void Rewriter::replaceBy(Value image) {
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
        if (int64_t tile = Rewriter{*found}.chooseTile(
                *target, invariance->contains(found->filter.getSource())))
          chosen.emplace_back(stage, tile);
      });
      // Match again, as an earlier rewrite may have replaced this stage's
      // loads.
      for (auto [stage, tile] : chosen)
        if (std::optional<Convolution> found = Convolution::match(stage))
          Rewriter{*found}.rewrite(tile);
    }
  }
};

} // namespace
} // namespace kiln::codegen
