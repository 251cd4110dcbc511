// How the loops of a stage are cut into register tiles and into tasks.

#pragma once

#include "dialects/prim/Prim.h"
#include "lib/Compiler/Codegen/Common/Target.h"

namespace kiln::codegen {

/// On a stage whose operands have been packed: the rows and vectors of the tile
/// that they were packed for.
constexpr llvm::StringLiteral kTileAttr = "cpu.tile";

/// How one stage runs on the CPU. A tile is `rows` by `vectors` vectors, which
/// lie along the innermost loop. `tilesPerBlock` tiles side by side make a
/// block. A task, the unit that workers share out, is one block wide and one
/// tile high.
struct Schedule {
  int64_t tileWidth() const { return vectors * lanes; }

  int64_t lanes = 1;
  /// Whether the stage runs in tiles. If not, a task is a single element.
  bool tiled = true;
  /// Whether vectors lie along the reductions instead of the innermost loop.
  bool horizontal = false;
  /// If it is not tiled: the loops that are shared out, outermost first.
  llvm::SmallVector<size_t, 4> order;
  /// The loop that gives a tile its rows, which share the vectors they load.
  std::optional<size_t> rowAxis;
  int64_t rows = 1;
  int64_t vectors = 1;
  /// Whether the rows that are left over below the last whole tile, when the
  /// height is unknown, go one vector at a time. That saves compiling a tile of
  /// one row and full width.
  bool hasNarrowEdge = false;
  /// The loops whose every iteration is in each tile; see `kUnrolledAttr`.
  llvm::SmallVector<size_t, 2> unrolled;
  /// Whether a tile reads along its rows, and transposes that in registers.
  bool transposes = false;
  int64_t tilesPerBlock = 1;
  /// Whether one block goes through all the rows before the next block starts,
  /// which keeps its share of the weights in cache.
  bool blocksOutermost = false;
  /// The loops whose iterations each have their own weights, as the batch of a
  /// batched product does. They go outside the loop over blocks.
  llvm::SmallVector<size_t, 2> batchAxes;
  /// Whether each worker keeps to the same rows in every block, if there are
  /// enough rows. The worker then reads what it wrote in the kernel before.
  bool sharesRows = false;
  /// The load of packed weights, if each block is to prefetch the next block's
  /// weights. Otherwise null.
  prim::LoadOp streamed;
};

/// Schedules all but the first `fixed` loops, which have been merged.
Schedule scheduleOf(prim::LoopsOp stage, const Target &target,
                    size_t fixed = 0);

/// As `scheduleOf`, but never `horizontal`. There must be a loop to schedule. A
/// reduction's tile has a multiple of `panel` vectors, unless it has them all.
Schedule tiledScheduleOf(prim::LoopsOp stage, const Target &target,
                         size_t fixed = 0, int64_t panel = 1);

/// A schedule for the runs in which a product with large weights, whose rows
/// are unknown, turns out to have one. Memory then bounds it, as in a decoder.
std::optional<Schedule> scheduleOfSingleRow(prim::LoopsOp stage,
                                            const Schedule &usual);

/// Whether a tile had better load vectors along its rows, and transpose them.
bool readsAcross(prim::LoadOp load, const Dim &row, const Dim &column);

/// Whether `op` becomes a polynomial: a long chain of instructions that each
/// wait for the last. A core keeps busy only if `kInterleaved` such chains
/// alternate.
bool isLongFunction(mlir::Operation &op);
constexpr int64_t kInterleaved = 4;

/// Whether the innermost loop of a reduction is unrolled, so that the rows of a
/// tile share the elements under a sliding window, or because it is as short as
/// an image's colours.
bool unrollsInnermost(prim::ReduceOp reduction);

/// How many steps of a reduction's innermost loop share the cost of looping and
/// prefetching. It divides that loop's extent.
int64_t stepsPerIteration(prim::ReduceOp reduction);

} // namespace kiln::codegen
