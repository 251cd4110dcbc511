#include "dialects/exec/Exec.h"
#include "lib/Compiler/Codegen/Gpu/Attention.h"
#include "lib/Compiler/Codegen/Passes.h"
#include "lib/Compiler/Passes/Prim/StageBuilders.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kiln::codegen {

#define GEN_PASS_DEF_FUSEATTENTIONPASS
#include "lib/Compiler/Codegen/Passes.h.inc"

namespace {

using transforms::Contraction;

Value elementOf(prim::LoopsOp loops) {
  return loops.getBlock().back().getOperand(0);
}

Dim offsetOf(prim::LoopsOp loops) {
  return linearize(loops.getLoopIndices(), loops.getExtents());
}

/// The map beside its reader from which `element` is loaded at `offset`, if it
/// has so many readers. Otherwise null.
prim::MapOp sourceOf(Value element, const Dim &offset, unsigned readers) {
  auto load = element.getDefiningOp<prim::LoadOp>();
  if (!load || load.getNumConditions() || load.getOffset() != offset)
    return nullptr;
  auto map = load.getSource().getDefiningOp<prim::MapOp>();
  return map && exec::isOnGpu(map) && map.getResult().hasNUses(readers) &&
                 map->getBlock() == prim::enclosingStage(load)->getBlock()
             ? map
             : nullptr;
}

/// The stages of a softmax along the last axis, readers first.
struct Softmax {
  static std::optional<Softmax> match(prim::MapOp weights);

  prim::MapOp weights, reciprocals, powers, greatest, scores;
};

std::optional<Softmax> Softmax::match(prim::MapOp weights) {
  ArrayRef<Dim> extents = weights.getExtents();
  /// What `map` has made of two maps: one by element, and one by row.
  auto operandsOf = [&](prim::MapOp map, Operation *op) {
    if (!op || map.getExtents() != extents)
      return std::array<prim::MapOp, 2>();
    Dims row = map.getLoopIndices();
    row.pop_back();
    return std::array{
        sourceOf(op->getOperand(0), offsetOf(map), 2),
        sourceOf(op->getOperand(1), linearize(row, extents.drop_back()), 1)};
  };
  auto reducesRows = [&](prim::MapOp map, Value value,
                         arith::AtomicRMWKind kind, prim::MapOp source) {
    auto reduce = value.getDefiningOp<prim::ReduceOp>();
    return reduce && reduce.getKind() == kind &&
           reduce.getExtents() == extents.take_back() &&
           sourceOf(elementOf(reduce),
                    offsetOf(map) * extents.back() + offsetOf(reduce),
                    2) == source;
  };
  auto [powers, reciprocals] =
      operandsOf(weights, elementOf(weights).getDefiningOp<arith::MulFOp>());
  if (!powers || !reciprocals)
    return std::nullopt;
  auto power = elementOf(powers).getDefiningOp<math::ExpOp>();
  auto division = elementOf(reciprocals).getDefiningOp<arith::DivFOp>();
  if (!power || !division || !matchPattern(division.getLhs(), m_OneFloat()) ||
      !reducesRows(reciprocals, division.getRhs(), arith::AtomicRMWKind::addf,
                   powers))
    return std::nullopt;
  auto [scores, greatest] =
      operandsOf(powers, power.getOperand().getDefiningOp<arith::SubFOp>());
  if (!scores || !greatest || scores.getExtents() != extents ||
      !reducesRows(greatest, elementOf(greatest),
                   arith::AtomicRMWKind::maximumf, scores))
    return std::nullopt;
  return Softmax{weights, reciprocals, powers, greatest, scores};
}

/// Whether one kernel would be the faster. It has a block for every few
/// queries, and computes their scores again for each tile of columns.
bool repaysFusing(const Contraction &product) {
  constexpr int64_t kMinQueries = 16, kMaxColumns = 128, kMinBlocks = 32,
                    kFewKeys = 128;
  auto typical = [&](const Dim &dim) {
    return transforms::estimate(dim, product.stage);
  };
  Dim queries = product.rows.loops.size();
  return typical(queries) >= kMinQueries &&
         typical(product.columns.loops.size()) <= kMaxColumns &&
         (typical(product.depth.size()) <= kFewKeys ||
          typical(product.batch.size() *
                  ceilDiv(queries, gpu::Attention::kTile.rows)) >= kMinBlocks);
}

/// Makes `product`, whose rows' factor loads the softmax, compute that itself.
void inlineSoftmax(const Contraction &product, Softmax softmax) {
  prim::LoadOp load = product.rows.asLoad();
  ImplicitLocOpBuilder builder(softmax.weights.getLoc(), product.reduce);
  Type type = load.getType();
  auto scoreAt = [&](const Dim &key) {
    Dims index = load.getIndex();
    index.back() = key;
    return prim::inlineBody(builder, softmax.scores, index);
  };
  Value greatest = transforms::buildReduce(
      builder, arith::AtomicRMWKind::maximumf, product.depth.extents, type,
      [&](const Dims &key) { return scoreAt(key[0]); });
  auto powerAt = [&](const Dims &key) -> Value {
    return math::ExpOp::create(
        builder, arith::SubFOp::create(builder, scoreAt(key[0]), greatest));
  };
  Value total = transforms::buildReduce(builder, arith::AtomicRMWKind::addf,
                                        product.depth.extents, type, powerAt);
  Value reciprocal = arith::DivFOp::create(
      builder, arith::ConstantOp::create(builder, builder.getF32FloatAttr(1)),
      total);
  builder.setInsertionPoint(load);
  load.replaceAllUsesWith(
      arith::MulFOp::create(builder, powerAt(product.depth.indices), reciprocal)
          .getResult());
  load.erase();
  product.stage->setAttr(transforms::kAttentionAttr, builder.getUnitAttr());
}

/// Tries it on a copy, which takes the map's place if it has a schedule.
void fuse(prim::MapOp map) {
  std::optional<Contraction> product = Contraction::match(map);
  prim::LoadOp load = product ? product->rows.asLoad() : nullptr;
  if (!load || !load.getType().isF32() || !load->hasOneUse() ||
      product->depth.indices.size() != 1 || !repaysFusing(*product))
    return;
  prim::MapOp weights = sourceOf(load, load.getOffset(), 1);
  Dims index = load.getIndex();
  const Dim &key = product->depth.indices.front();
  if (!weights || index.size() != weights.getExtents().size() ||
      index.empty() || index.back() != key ||
      weights.getExtents().back() != product->depth.size() ||
      llvm::any_of(ArrayRef(index).drop_back(), [&](const Dim &each) {
        return each.dependsOn(key) || transforms::readsData(each);
      }))
    return;
  std::optional<Softmax> softmax = Softmax::match(weights);
  if (!softmax || transforms::canFail(softmax->scores) ||
      !llvm::hasSingleElement(
          softmax->scores.getBlock().getOps<prim::ReduceOp>()))
    return;

  auto copy = cast<prim::MapOp>(OpBuilder(map).clone(*map));
  if (std::optional<Contraction> own = Contraction::match(copy))
    inlineSoftmax(*own, *softmax);
  if (!gpu::Attention::create(copy, {.tile = gpu::Attention::kTile}))
    return copy.erase();
  map.replaceAllUsesWith(copy.getResult());
  for (prim::MapOp old : {map, softmax->weights, softmax->reciprocals,
                          softmax->powers, softmax->greatest, softmax->scores})
    old.erase();
}

struct FuseAttentionPass : impl::FuseAttentionPassBase<FuseAttentionPass> {
  void runOnOperation() override {
    // Only maps that come before the present one are erased with it.
    getOperation().walk([](prim::MapOp map) {
      if (exec::isOnGpu(map))
        fuse(map);
    });
  }
};

} // namespace
} // namespace kiln::codegen
