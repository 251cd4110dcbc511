#include "lib/Compiler/Codegen/Gpu/TunedProduct.h"

#include "lib/Compiler/Codegen/Gpu/ProductTile.h"

using namespace mlir;

namespace kiln::codegen::gpu {

TunedProduct::TunedProduct(const transforms::Contraction &product,
                           const Tuning &tuning)
    : product(product), tuning(tuning),
      panels{Panel(product, product.rows, tuning.tile.rows, tuning),
             Panel(product, product.columns, tuning.tile.columns, tuning)},
      grid{product.batch.size(),
           ceilDiv(product.rows.loops.size(), tuning.tile.rows),
           ceilDiv(product.columns.loops.size(), tuning.tile.columns)},
      split(kiln::product(grid),
            ceilDiv(product.depth.size(), tuning.tile.depth), tuning.splits) {}

std::optional<TunedProduct>
TunedProduct::create(const transforms::Contraction &product,
                     const Tuning &tuning) {
  constexpr int64_t kMinSide = 16, kMaxSize = 256, kMaxWarps = 8;
  const Tile &tile = tuning.tile;
  prim::ReduceOp reduce = product.reduce;
  auto isSize = [](int64_t size) {
    return size > 0 && size <= kMaxSize && llvm::isPowerOf2_64(size);
  };
  if (!product.isProduct() || !reduce.getType().isF32() ||
      !isa<prim::MapOp>(product.stage) || product.rows.loops.indices.empty() ||
      product.columns.loops.indices.empty() ||
      !llvm::all_of(
          std::array{tile.rows, tile.columns, tile.depth, tile.slices},
          isSize) ||
      std::min(tile.rows, tile.columns) < kMinSide || tile.warps() > kMaxWarps)
    return std::nullopt;
  TunedProduct plan(product, tuning);
  auto suits = [&](const Panel &panel) {
    return panel.chunks() >= plan.threads() &&
           tile.depth * panel.elementBytes() >= tile.slices * 2 * kChunkBytes;
  };
  // A split sum needs a little more.
  if (!llvm::all_of(plan.panels, suits) ||
      plan.sharedBytes() >=
          static_cast<int64_t>(runtime::cuda::kMaxSharedBytes))
    return std::nullopt;
  return plan;
}

void TunedProduct::operator()(BlockEmitter &b) const {
  Dims block = b.split(b.block, {split.groups, split.splits});
  Dims index = b.split(block[0], grid);
  ProductTile tile(
      *this, b, b.share(b.builder.getI8Type(), sharedBytes()),
      {b.along(Point(), product.batch, index[0]),
       {index[1] * tuning.tile.rows, index[2] * tuning.tile.columns},
       block[0],
       block[1]});
  tile.spread(tile.multiply());
  tile.finish();
}

} // namespace kiln::codegen::gpu
