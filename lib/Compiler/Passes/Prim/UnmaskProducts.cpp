#include "dialects/exec/Exec.h"
#include "lib/Compiler/Passes/Passes.h"
#include "lib/Compiler/Passes/Prim/Contraction.h"
#include "lib/Compiler/Passes/Prim/StageBuilders.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::transforms {

#define GEN_PASS_DEF_UNMASKPRODUCTSPASS
#include "lib/Compiler/Passes/Passes.h.inc"

namespace {

/// The tensor that the second factor of a masked product is read from, or null.
Value weightsOf(arith::SelectOp mask) {
  auto product = mask.getTrueValue().getDefiningOp<arith::MulFOp>();
  Value factor = product ? product.getRhs() : nullptr;
  if (auto widened = factor ? factor.getDefiningOp<arith::ExtFOp>() : nullptr)
    factor = widened.getIn();
  auto load = factor ? factor.getDefiningOp<prim::LoadOp>() : nullptr;
  return load && !load.getNumConditions() ? load.getSource() : nullptr;
}

/// A scalar tensor that is true if some element is NaN or infinite.
Value hasNonFinite(ImplicitLocOpBuilder &builder, Value tensor) {
  Type real = builder.getF32Type();
  auto zeroIfFinite = [&](const Dims &at) -> Value {
    Value x = prim::LoadOp::create(builder, tensor, at);
    if (x.getType().getIntOrFloatBitWidth() < 32)
      x = arith::ExtFOp::create(builder, real, x);
    x = arith::SubFOp::create(builder, x, x);
    return x.getType() == real ? x : arith::TruncFOp::create(builder, real, x);
  };
  return buildMap(builder, {}, builder.getI1Type(), [&](const Dims &) -> Value {
    Value sum =
        buildReduce(builder, arith::AtomicRMWKind::addf,
                    {product(prim::shapeOf(tensor))}, real, zeroIfFinite);
    return arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, sum, sum);
  });
}

/// Adds after `stage` a scatter that repeats it where `flag` is true.
void repeatIf(ImplicitLocOpBuilder &builder, prim::LoopsOp stage, Value flag) {
  Value result = stage->getResult(0);
  Dims extents(stage.getExtents());
  auto update = [&](const Dims &at) {
    Value element = prim::inlineBody(builder, stage, at);
    auto store = dyn_cast<prim::StoreOp>(stage.getBlock().back());
    prim::StoreOp::create(
        builder, element,
        store ? substitute(store.getOffset(), stage.getLoopIndices(), at)
              : linearize(at, extents));
  };
  prim::ScatterOp repair = buildRepair(builder, result, flag, extents, update);
  if (stage->hasAttr(exec::kCpuAttr))
    repair->setAttr(exec::kCpuAttr, builder.getUnitAttr());
  result.replaceAllUsesExcept(repair, repair);
}

struct UnmaskProductsPass : impl::UnmaskProductsPassBase<UnmaskProductsPass> {
  void runOnOperation() override {
    SmallVector<arith::SelectOp> masks;
    getOperation().walk([&](arith::SelectOp select) {
      if (select->removeAttr(kMaskAttr))
        masks.push_back(select);
    });
    DenseMap<std::pair<Block *, Value>, Value> flags;
    for (arith::SelectOp mask : masks) {
      prim::LoopsOp stage = prim::enclosingStage(mask);
      Value weights = weightsOf(mask);
      auto store = dyn_cast<prim::StoreOp>(stage.getBlock().back());
      if (!weights || !isContraction(stage) || flagOf(stage) ||
          (store && readsData(store.getOffset())))
        continue;
      ImplicitLocOpBuilder builder(stage.getLoc(), stage);
      Value &flag = flags[{stage->getBlock(), weights}];
      if (!flag)
        flag = hasNonFinite(builder, weights);
      builder.setInsertionPointAfter(stage);
      repeatIf(builder, stage, flag);
      mask.replaceAllUsesWith(mask.getTrueValue());
      eraseDeadOps(stage->getRegion(0));
    }
  }
};

} // namespace
} // namespace kiln::transforms
