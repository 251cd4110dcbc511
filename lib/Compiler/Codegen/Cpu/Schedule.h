// How the loops of a stage are cut into register tiles and into tasks.

#pragma once

#include "dialects/prim/Prim.h"
#include "lib/Compiler/Codegen/Common/Target.h"

namespace kiln::codegen {

/// On a stage whose operands have been packed: the rows and vectors of the tile
/// that they were packed for.
constexpr llvm::StringLiteral kTileAttr = "cpu.tile";

/// The innermost loop runs along the vectors of a tile. Neighbouring tiles make
/// a block, and one block of one tile's rows is a task.
struct Schedule {
  int64_t tileWidth() const { return vectors * lanes; }

  int64_t lanes = 1;
  /// If not, a task is a single element.
  bool tiled = true;
  /// Whether the vectors lie along reductions instead.
  bool horizontal = false;
  /// The loop that gives a tile its rows, which share the vectors they load.
  std::optional<size_t> rowAxis;
  int64_t rows = 1;
  int64_t vectors = 1;
  /// Whether the rows that an unknown height leaves over go a vector at a time,
  /// which spares compiling one kind of tile.
  bool hasNarrowEdge = false;
  /// The loops that a tile takes whole.
  llvm::SmallVector<size_t, 2> unrolled;
  /// Whether a tile reads along its rows, and transposes that in registers.
  bool transposes = false;
  int64_t tilesPerBlock = 1;
  /// Whether one block goes through all the rows before the next block starts,
  /// which keeps its share of the weights in cache.
  bool blocksOutermost = false;
  /// The loops that choose other weights, and so go outside the blocks.
  llvm::SmallVector<size_t, 2> batchAxes;
  /// Whether each worker keeps to the same rows in every block, if there are
  /// enough. It then reads what it wrote in the kernel before.
  bool sharesRows = false;
  /// If not null, packed weights, of which a block prefetches the next one's.
  prim::LoadOp streamed;
};

/// Schedules all but the first `fixed` loops, which have been merged.
Schedule scheduleOf(prim::LoopsOp stage, const Target &target,
                    size_t fixed = 0);

/// The same, but never horizontal. There must be a loop to schedule.
Schedule tiledScheduleOf(prim::LoopsOp stage, const Target &target,
                         size_t fixed = 0);

/// Whether a tile had better load vectors along its rows, and transpose them.
bool readsAcross(prim::LoadOp load, const Dim &row, const Dim &column);

/// Whether the innermost loop of a reduction is unrolled, so that the rows of a
/// tile share the elements under a sliding window.
bool unrollsInnermost(prim::ReduceOp reduction);

} // namespace kiln::codegen
