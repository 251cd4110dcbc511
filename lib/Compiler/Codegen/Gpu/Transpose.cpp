#include "lib/Compiler/Codegen/Gpu/BlockEmitter.h"
#include "lib/Compiler/Codegen/Gpu/Schedule.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::codegen::gpu {
namespace {

constexpr int64_t kWarps = kThreads / kWarp;
/// A row of the tile is padded by one element, so that each element of a column
/// is in a different bank of shared memory.
constexpr int64_t kPitch = kWarp + 1;

/// `load` is contiguous along the loop `across`, and the result along the last.
Schedule scheduleTiles(prim::LoopsOp stage, prim::LoadOp load, size_t across) {
  Dims extents(stage.getExtents()), grid = extents;
  for (Dim *tiles : {&grid[across], &grid.back()})
    *tiles = ceilDiv(*tiles, kWarp);
  return {
      "transpose", kThreads, product(grid), [=](BlockEmitter &b) mutable {
        Dims origin = b.split(b.block, grid);
        Value tile = b.share(load.getType(), kWarp * kPitch);
        auto forEachElement =
            [&](bool isReading, function_ref<void(Point &, const Dim &)> body) {
              b.e.loop(
                  0, kWarp / kWarps, kWarp / kWarps, [&](const Dim &round) {
                    Dim row = round * kWarps + floorDiv(b.thread, kWarp),
                        column = mod(b.thread, kWarp);
                    if (isReading)
                      std::swap(row, column);
                    Dims index = origin;
                    index[across] = origin[across] * kWarp + row;
                    index.back() = origin.back() * kWarp + column;
                    b.e.branch(min(extents[across] - 1 - index[across],
                                   extents.back() - 1 - index.back()),
                               [&] {
                                 for (auto [position, extent] :
                                      llvm::zip(index, extents))
                                   position = b.within(position, extent);
                                 Point point = BlockEmitter::at(stage, index);
                                 body(point, row * kPitch + column);
                               });
                  });
            };
        forEachElement(/*isReading=*/true, [&](Point &point, const Dim &slot) {
          b.write(tile, slot, b.valueAt(load, point));
        });
        b.barrier();
        forEachElement(/*isReading=*/false, [&](Point &point, const Dim &slot) {
          point.values[load] = b.read(tile, load.getType(), slot);
          b.emitTile(stage, point, 1);
        });
      }};
}

} // namespace

std::optional<Schedule> scheduleTranspose(prim::LoopsOp stage) {
  constexpr int64_t kMinSide = kWarp / 2;
  Dims indices = stage.getLoopIndices();
  ArrayRef<Dim> extents = stage.getExtents();
  if (prim::isOrdered(stage) || transforms::reductionOf(stage) ||
      extents.size() < 2 ||
      transforms::estimate(extents.back(), stage) < kMinSide)
    return std::nullopt;
  for (prim::LoadOp load : stage.getBlock().getOps<prim::LoadOp>()) {
    if (transforms::isContiguousIn(load, indices.back()) ||
        transforms::readsData(load.getOffset()))
      continue;
    for (size_t axis = 0; axis + 1 < extents.size(); ++axis)
      if (load.getOffset().coefficientOf(indices[axis]) == 1 &&
          transforms::estimate(extents[axis], stage) >= kMinSide)
        return scheduleTiles(stage, load, axis);
  }
  return std::nullopt;
}

} // namespace kiln::codegen::gpu
