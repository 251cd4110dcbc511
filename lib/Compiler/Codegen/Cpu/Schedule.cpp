#include "lib/Compiler/Codegen/Cpu/Schedule.h"

#include "lib/Compiler/Passes/Prim/Contraction.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace kiln::transforms;

namespace kiln::codegen {
namespace {

/// A tile's height is limited because each row may need an address register.
constexpr int64_t kMaxRows = 8;
constexpr int64_t kMaxVectors = 8;
/// Enough tasks for the workers' shares to come out even.
constexpr int64_t kMinTasks = 32;
constexpr int64_t kMaxElementwiseBlock = 4096;

/// The size to assume for an extent. It is at least one, which the estimate of
/// a difference such as `s0 - s1` is not.
int64_t planned(const Dim &extent, Operation *stage) {
  return std::max<int64_t>(estimate(extent, stage), 1);
}

int64_t lanesOf(prim::LoopsOp stage, const Target &target) {
  int64_t bytes = std::max<int64_t>(
      sizeof(float), prim::elementBytes(stage->getResult(0).getType()));
  return std::max<int64_t>(target.vectorBytes / bytes, 2);
}

/// The loads of a reduction, counted by which way they vary across a tile.
struct Operands {
  Operands(prim::ReduceOp reduction, const Dim &row, const Dim &column) {
    auto dot = dyn_cast_or_null<prim::DotOp>(multiplicationOf(reduction));
    temporaries = dot && dot.getLhsPart().isInteger(16);
    for (prim::LoadOp load : loadsOf(reduction)) {
      bool byRow = row != 0 && variesWith(load, row);
      bool byColumn = variesWith(load, column);
      perElement += byRow && byColumn;
      perRow += byRow && !byColumn;
      perVector += !byRow && byColumn;
    }
  }

  int64_t registers(int64_t rows, int64_t vectors) const {
    return rows * vectors * (1 + (rows > 1 ? perElement : 0)) +
           (rows > 1 ? vectors * perVector : 1) + 1 + temporaries;
  }

  /// The cycles of one step of the reduction, on a core that does two
  /// multiply-adds and two loads a cycle, waits four cycles for a sum, and gets
  /// a vector of weights every other cycle.
  double cycles(int64_t rows, int64_t vectors) const {
    if (!rows || !vectors)
      return 0;
    double loads =
        rows * vectors * perElement + rows * perRow + vectors * perVector;
    return std::max({0.5 * rows * vectors, 0.5 * loads,
                     2.0 * vectors * perVector, 4.0}) +
           0.1 * (1 + loads + vectors * perVector);
  }

  int64_t perElement = 0, perRow = 0, perVector = 0;
  /// One if a product is made apart from its sum.
  int64_t temporaries;
};

/// The loop that gives a tile its rows: the innermost one whose iterations load
/// the same vectors, or else the stage's second innermost.
std::optional<size_t> chooseRowAxis(prim::LoopsOp stage, size_t fixed) {
  Dims indices = stage.getLoopIndices();
  if (indices.size() < fixed + 2)
    return std::nullopt;
  for (size_t axis = indices.size() - 1; axis-- > fixed;)
    if (Operands(reductionOf(stage), indices[axis], indices.back()).perVector)
      return axis;
  return indices.size() - 2;
}

/// The tile is a whole number of panels of `panel` vectors, or all the width.
void chooseTile(prim::LoopsOp stage, const Target &target, int64_t panel,
                Schedule &schedule) {
  Dims indices = stage.getLoopIndices();
  ArrayRef<Dim> extents = stage.getExtents();
  Operands operands(reductionOf(stage),
                    schedule.rowAxis ? indices[*schedule.rowAxis] : 0,
                    indices.back());
  // Whatever an unknown height is now, a later run may fill the tallest tile.
  constexpr int64_t kUnknownHeight = 96;
  Dim allRows = schedule.rowAxis ? extents[*schedule.rowAxis] : 1;
  int64_t height = isNonNegative(kMaxRows - allRows) || allRows.isConstant()
                       ? planned(allRows, stage)
                       : kUnknownHeight;
  int64_t width =
      extents.back().isConstant()
          ? llvm::divideCeil(planned(extents.back(), stage), schedule.lanes)
          : kMaxVectors;
  auto total = [&](int64_t rows, int64_t vectors) {
    auto across = [&](int64_t count) {
      int64_t whole = width / vectors;
      return whole * operands.cycles(count, vectors) +
             operands.cycles(count, width % vectors);
    };
    int64_t whole = height / rows;
    // A tile for an edge is more code to compile, so favour sizes that divide.
    return (whole * across(rows) + across(height % rows)) *
           (height % rows ? 1.02 : 1) * (width % vectors ? 1.02 : 1);
  };
  // An unknown width needs several kinds of tile, each with an address for each
  // row, so keep the tile small. Such a width is assumed above to be a multiple
  // of a power of two, which is the likeliest case.
  constexpr int64_t kMaxSideOfUnknownWidth = 4;
  bool isKnown = extents.back().isConstant();
  int64_t maxRows = isKnown ? kMaxRows : kMaxSideOfUnknownWidth;
  int64_t maxVectors = isKnown ? kMaxVectors : kMaxSideOfUnknownWidth;
  schedule.vectors = panel = std::clamp<int64_t>(width, 1, panel);
  for (int64_t rows = 1; rows <= std::min(height, maxRows); ++rows)
    for (int64_t vectors = panel; vectors <= std::min(width, maxVectors);
         vectors += panel)
      if (operands.registers(rows, vectors) <= target.vectorRegisters &&
          total(rows, vectors) < total(schedule.rows, schedule.vectors))
        std::tie(schedule.rows, schedule.vectors) = std::pair(rows, vectors);
}

bool takePackedTile(prim::LoopsOp stage, Schedule &schedule) {
  // It seldom runs, so it has the tile that compiles most quickly.
  if (flagOf(stage)) {
    schedule.rows = schedule.vectors = 1;
    return true;
  }
  auto tile = stage->getAttrOfType<DenseI64ArrayAttr>(kTileAttr);
  if (!tile || tile.size() != 2)
    return false;
  schedule.rows =
      std::clamp<int64_t>(tile[0], 1, schedule.rowAxis ? kMaxRows : 1);
  schedule.vectors = std::clamp<int64_t>(tile[1], 1, kMaxVectors);
  return true;
}

/// Decides how the workers go through the weights of a contraction.
void chooseTraversal(prim::LoopsOp stage, const Target &target, size_t fixed,
                     Schedule &schedule) {
  Dims indices = stage.getLoopIndices();
  Dim weightBytes, otherBytes = prim::byteSize(stage->getResult(0).getType());
  prim::LoadOp weights;
  for (prim::LoadOp load : loadsOf(reductionOf(stage))) {
    bool isWeight = variesWith(load, indices.back());
    (isWeight ? weightBytes : otherBytes) +=
        prim::byteSize(load.getSource().getType());
    if (isWeight)
      weights = load;
  }
  schedule.blocksOutermost = true;
  if (!weights)
    return;
  for (size_t axis = fixed; axis + 1 < indices.size(); ++axis)
    if (axis != schedule.rowAxis && variesWith(weights, indices[axis]))
      schedule.batchAxes.push_back(axis);
  schedule.sharesRows =
      schedule.batchAxes.empty() &&
      estimate(weightBytes, stage) < estimate(otherBytes, stage);
  if (!fixed && stage->hasAttr(kTileAttr) &&
      estimate(weightBytes, stage) > target.cacheBytes / 16)
    schedule.streamed = weights;
}

/// An outer loop along which some load is contiguous, though it is strided
/// along the innermost loop. Tiles can then read vectors and transpose them.
std::optional<size_t> findTransposition(prim::LoopsOp stage, size_t fixed,
                                        int64_t lanes) {
  Dims indices = stage.getLoopIndices();
  auto isLong = [&](size_t axis) {
    return 2 * planned(stage.getExtents()[axis], stage) >= lanes;
  };
  if (!isLong(indices.size() - 1))
    return std::nullopt;
  for (prim::LoadOp load : stage.getBlock().getOps<prim::LoadOp>())
    for (size_t axis = indices.size() - 1; axis-- > fixed;)
      if (isLong(axis) && readsAcross(load, indices[axis], indices.back()))
        return axis;
  return std::nullopt;
}

void chooseBlocks(prim::LoopsOp stage, const Target &target, size_t fixed,
                  Schedule &schedule) {
  ArrayRef<Dim> extents = stage.getExtents().drop_front(fixed);
  int64_t height = planned(product(extents.drop_back()), stage);
  int64_t width = planned(extents.back(), stage);
  int64_t tiles = llvm::divideCeil(width, schedule.tileWidth());
  int64_t limit = tiles;
  prim::ReduceOp reduction = reductionOf(stage);
  if (!reduction) {
    limit = kMaxElementwiseBlock / schedule.tileWidth();
  } else if (schedule.rowAxis &&
             !Operands(reduction, stage.getLoopIndices()[*schedule.rowAxis],
                       stage.getLoopIndices().back())
                  .perElement) {
    // One operand stays in cache while the other streams past it.
    int64_t lines = target.cacheBytes / 2 /
                    (target.vectorBytes / schedule.lanes) /
                    planned(product(reduction.getExtents()), stage);
    limit = height <= std::min(width, lines) ? 1 : lines / schedule.tileWidth();
    chooseTraversal(stage, target, fixed, schedule);
  }
  int64_t blocks = llvm::divideCeil(tiles, std::max<int64_t>(limit, 1));
  if (!fixed)
    blocks = std::max<int64_t>(
        blocks,
        llvm::divideCeil(kMinTasks, llvm::divideCeil(height, schedule.rows)));
  // Equal blocks make equal tasks.
  schedule.tilesPerBlock = llvm::divideCeil(tiles, blocks);
  if (extents.back().isConstant() && blocks < kMinTasks)
    while (tiles % schedule.tilesPerBlock)
      --schedule.tilesPerBlock;
  else if (!extents.back().isConstant() && !reduction)
    schedule.tilesPerBlock = limit;
}

/// The loops after the first `fixed`, in the order in which they walk the
/// largest tensor that the stage reads.
SmallVector<size_t, 4> orderOfMemory(prim::LoopsOp stage, size_t fixed) {
  Dims indices = stage.getLoopIndices();
  auto order = llvm::to_vector<4>(llvm::seq(fixed, indices.size()));
  SmallVector<prim::LoadOp> loads = loadsOf(stage);
  if (order.size() < 2 || loads.empty())
    return order;
  prim::LoadOp largest = std::ranges::max(loads, {}, [&](prim::LoadOp load) {
    return estimate(prim::byteSize(load.getSource().getType()), stage);
  });
  auto strideOf = [&](size_t axis) {
    return estimate(
        largest.getOffset().coefficientOf(indices[axis]).value_or(0), stage);
  };
  if (llvm::all_of(order, [&](size_t axis) { return strideOf(axis) > 0; }))
    std::ranges::sort(order, {}, [&](size_t axis) {
      return std::pair(-strideOf(axis), axis);
    });
  return order;
}

/// The schedule of an ordered scatter. Each task runs the whole ordered loop,
/// for one element or for a block of neighbouring elements.
Schedule orderedScheduleOf(prim::LoopsOp stage, const Target &target) {
  constexpr int64_t kVectorsPerBlock = 16;
  Dim offset = cast<prim::StoreOp>(stage.getBlock().back()).getOffset();
  return {.lanes = lanesOf(stage, target),
          .tiled = stage.getExtents().size() > 1 &&
                   offset.coefficientOf(stage.getLoopIndices().back()) == 1,
          .order = llvm::to_vector<4>(
              llvm::seq<size_t>(1, stage.getExtents().size())),
          .tilesPerBlock = kVectorsPerBlock};
}

} // namespace

Schedule tiledScheduleOf(prim::LoopsOp stage, const Target &target,
                         size_t fixed, int64_t panel) {
  constexpr int64_t kShortBody = 12;
  Schedule schedule{.lanes = lanesOf(stage, target)};
  if (reductionOf(stage)) {
    schedule.rowAxis = chooseRowAxis(stage, fixed);
    if (!takePackedTile(stage, schedule))
      chooseTile(stage, target, panel, schedule);
    // Leftover rows are a small part of a convolution, so they may be slow. In
    // a matrix product with few rows they may be all the work.
    schedule.hasNarrowEdge = reductionOf(stage).getExtents().size() > 1 &&
                             !stage.getExtents().back().isConstant();
  } else if (auto axes =
                 stage->getAttrOfType<DenseI64ArrayAttr>(kUnrolledAttr)) {
    ArrayRef<Dim> extents = stage.getExtents();
    for (size_t axis = fixed; axis + 1 < extents.size(); ++axis)
      if (llvm::is_contained(axes.asArrayRef(), axis) &&
          extents[axis].isConstant() && extents[axis].constant() <= kMaxRows)
        schedule.unrolled.push_back(axis);
  } else if (Dim width = stage.getExtents().back();
             width.isConstant() &&
             llvm::any_of(stage.getBlock(), isLongFunction)) {
    schedule.vectors =
        std::clamp<int64_t>(width.constant() / schedule.lanes, 1, kInterleaved);
  } else if (countOps(stage) <= kShortBody) {
    schedule.rowAxis = findTransposition(stage, fixed, schedule.lanes);
    schedule.transposes = schedule.rowAxis.has_value();
    if (schedule.transposes)
      schedule.rows = schedule.lanes;
    else
      schedule.vectors = 2;
  }
  chooseBlocks(stage, target, fixed, schedule);
  return schedule;
}

Schedule scheduleOf(prim::LoopsOp stage, const Target &target, size_t fixed) {
  if (prim::isOrdered(stage))
    return orderedScheduleOf(stage, target);
  bool horizontal = !stage->hasAttr(kTileAttr) && reducesAlongMemory(stage);
  if (horizontal || stage.getExtents().size() == fixed)
    return {.lanes = lanesOf(stage, target),
            .tiled = false,
            .horizontal = horizontal,
            .order = orderOfMemory(stage, fixed)};
  return tiledScheduleOf(stage, target, fixed);
}

std::optional<Schedule> scheduleOfSingleRow(prim::LoopsOp stage,
                                            const Schedule &usual) {
  ArrayRef<Dim> extents = stage.getExtents();
  if (!usual.streamed || !usual.batchAxes.empty() ||
      !extents.back().isConstant() ||
      !llvm::all_of(extents.drop_back(),
                    [](const Dim &extent) {
                      return extent == 1 || !extent.isConstant();
                    }) ||
      product(extents).isConstant())
    return std::nullopt;
  return Schedule{.lanes = usual.lanes,
                  .vectors = kMaxVectors / usual.vectors * usual.vectors};
}

bool readsAcross(prim::LoadOp load, const Dim &row, const Dim &column) {
  Dim offset = load.getOffset();
  return row != 0 && load.getType().isIntOrFloat() &&
         prim::elementBytes(load.getType()) >= sizeof(float) &&
         offset.coefficientOf(row) == 1 && offset.coefficientOf(column) &&
         !isContiguousIn(load, column) &&
         llvm::none_of(load.getBoundExprs(), readsData) &&
         llvm::none_of(load.getConditions(),
                       [&](const Dim &each) { return each.dependsOn(row); });
}

bool isLongFunction(Operation &op) {
  return isa<math::ExpOp, math::ExpM1Op, math::LogOp, math::Log1pOp,
             math::TanhOp, math::ErfOp, math::ErfcOp>(op) &&
         op.getResult(0).getType().isF32();
}

bool unrollsInnermost(prim::ReduceOp reduction) {
  constexpr int64_t kMaxTaps = 7, kMaxChannels = 4;
  constexpr int64_t kMaxOps = 8;
  ArrayRef<Dim> extents = reduction.getExtents();
  if (extents.empty() || !extents.back().isConstant() ||
      extents.back().constant() > kMaxTaps || countOps(reduction) > kMaxOps)
    return false;
  if (extents.size() > 1 && extents.back().constant() <= kMaxChannels)
    return true;
  Dim column = innermostIndex(prim::enclosingStage(reduction));
  return llvm::all_of(loadsOf(reduction), [&](prim::LoadOp load) {
    return variesWith(load, column);
  });
}

int64_t stepsPerIteration(prim::ReduceOp reduction) {
  constexpr int64_t kSteps = 4, kMinDepth = 64;
  Dim depth = reduction.getExtents().back();
  // LLVM would reorder a sum of integers, and run out of registers.
  return prim::enclosingStage(reduction)->hasAttr(kTileAttr) &&
                 isa<FloatType>(reduction.getType()) && depth.isConstant() &&
                 depth.constant() >= kMinDepth && depth.constant() % kSteps == 0
             ? kSteps
             : 1;
}

} // namespace kiln::codegen
