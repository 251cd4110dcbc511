// Emits the loops that take tiles across a stage. An edge, which is what whole
// tiles leave over, gets a tile of just its size if that is known. Otherwise it
// is covered by tiles of one row, or of one masked vector.

#include "lib/Compiler/Codegen/Cpu/StageEmitter.h"

#include "lib/Compiler/Passes/Prim/Stages.h"
#include "runtime/Abi.h"

using namespace mlir;

namespace kiln::codegen {
namespace {

Dim countWorkers(Emitter &e, Value worker) {
  return e.name(
      e.field(worker, offsetof(KilnWorker, count), e.builder.getI64Type()));
}

/// The worker's range of `total` tasks, or all of them if `worker` is null.
std::pair<Dim, Dim> shareOf(Emitter &e, const Dim &total, Value worker) {
  if (!worker)
    return {0, total};
  Dim count = countWorkers(e, worker);
  Dim id =
      e.name(e.field(worker, offsetof(KilnWorker, id), e.builder.getI64Type()));
  // Rounding up gives worker 0 the only task, if there is just one.
  auto start = [&](const Dim &of) -> Dim {
    return e.name(arith::DivUIOp::create(
        e.builder, e.emit(total * of + count - 1), e.emit(count)));
  };
  Dim begin = start(id);
  return {begin, start(id + 1)};
}

/// Turns a task's number into an index of `extents`. Each position becomes one
/// variable, so that later expressions do not repeat its divisions.
Dims split(Emitter &e, const Dim &task, ArrayRef<Dim> extents) {
  Dims index = delinearize(task, extents);
  for (auto [position, extent] : llvm::zip(index, extents))
    if (!position.isConstant())
      position = e.name(e.emit(position), extent);
  return index;
}

class StageEmitter {
public:
  StageEmitter(Emitter &e, TileEmitter &tiles, prim::LoopsOp stage,
               const Schedule &schedule, ArrayRef<Dim> fixed)
      : e(e), tiles(tiles), stage(stage), schedule(schedule),
        extents(stage.getExtents()), position(fixed),
        numFixed(prim::isOrdered(stage) ? 1 : fixed.size()) {
    position.resize(extents.size());
  }

  void emitElements(Value worker) {
    Dims counts = llvm::map_to_vector<4>(
        schedule.order, [&](size_t axis) { return extents[axis]; });
    forEachTask(e, counts, worker, [&](const Dims &task) {
      moveTo(schedule.order, task);
      inOrder([&] {
        Point point = pointAt(position);
        tiles.emitTile(stage, point, 1);
      });
    });
  }

  void emitTiles(Value worker) {
    Axes outer = schedule.batchAxes, inner;
    for (size_t axis = numFixed; axis + 1 < extents.size(); ++axis)
      if (axis != schedule.rowAxis && !llvm::is_contained(outer, axis) &&
          !llvm::is_contained(schedule.unrolled, axis))
        inner.push_back(axis);
    if (schedule.rowAxis)
      inner.push_back(*schedule.rowAxis);
    (schedule.blocksOutermost ? outer : inner).push_back(extents.size() - 1);
    if (product(countsOf(outer)) != 1)
      return emitByBlocks(outer, inner, worker);
    forEachTask(e, countsOf(inner), worker, [&](const Dims &task) {
      moveTo(inner, task);
      inOrder([&] { emitRows(position.back()); });
    });
  }

private:
  using Axes = SmallVector<size_t, 2>;

  Dims countsOf(const Axes &axes) const {
    return llvm::map_to_vector<4>(axes, [&](size_t axis) {
      if (axis + 1 == extents.size())
        return numBlocks();
      return ceilDiv(extents[axis],
                     axis == schedule.rowAxis ? schedule.rows : 1);
    });
  }

  void moveTo(ArrayRef<size_t> axes, const Dims &task) {
    for (auto [axis, index] : llvm::zip(axes, task))
      position[axis] = index;
  }

  /// Emits the tasks as a table, with a line for each index of `outer`, which
  /// holds the blocks. A worker takes one contiguous run of the whole table or,
  /// with `sharesRows` and long enough lines, the same run in every line.
  void emitByBlocks(const Axes &outer, const Axes &inner, Value worker) {
    constexpr int64_t kMinTasksToShare = 4;
    Dims lines = countsOf(outer), tasks = countsOf(inner);
    Dim numLines = product(lines), length = product(tasks), inEveryLine;
    if (worker && schedule.sharesRows)
      inEveryLine = e.name(
          e.emit(min(
              max(length + 1 - kMinTasksToShare * countWorkers(e, worker), 0),
              1)),
          2);
    Dim inOneRun = 1 - inEveryLine;
    auto [begin, end] =
        shareOf(e, length * (inEveryLine + inOneRun * numLines), worker);
    auto emitLine = [&](const Dim &line) {
      moveTo(outer, split(e, line, lines));
      Dim before = inOneRun * line * length;
      Dim first = max(begin - before, 0), last = min(end - before, length);
      e.loop(first, last, length, [&](const Dim &task) {
        moveTo(inner, split(e, task, tasks));
        if (schedule.streamed && transforms::estimate(length, stage) > 1)
          tiles.lookAhead = shareOfNextBlock(
              task - inEveryLine * first,
              inOneRun * length + inEveryLine * (last - first), length);
        emitRows(position.back());
      });
    };
    e.loop(inOneRun * floorDiv(begin, length),
           inEveryLine * numLines + inOneRun * ceilDiv(end, length), numLines,
           emitLine);
  }

  /// What one task prefetches of the next block's weights. The `count` tasks
  /// that use a panel each fetch a part of the panel one block later, a little
  /// with each step of the reduction.
  TileEmitter::LookAhead shareOfNextBlock(const Dim &task, const Dim &count,
                                          const Dim &mostTasks) {
    prim::LoadOp weights = schedule.streamed;
    Dim depth = product(transforms::reductionOf(stage).getExtents());
    int64_t width = schedule.tileWidth();
    Dim stride = ceilDiv(width, count);
    if (!stride.isConstant())
      stride = e.name(e.emit(stride));
    return {
        weights, depth * (schedule.tilesPerBlock * width + task * stride),
        stride,
        llvm::divideCeilSigned(width, transforms::estimate(mostTasks, stage))};
  }

  /// Emits `body` inside the stage's ordered loop, if it has one.
  void inOrder(function_ref<void()> body) {
    if (!prim::isOrdered(stage))
      return body();
    e.loop(0, extents[0], extents[0], [&](const Dim &step) {
      position[0] = step;
      body();
    });
  }

  int64_t blockWidth() const {
    return schedule.tileWidth() * schedule.tilesPerBlock;
  }
  Dim numBlocks() const { return ceilDiv(extents.back(), blockWidth()); }

  Point pointAt(ArrayRef<Dim> index) {
    Point point;
    for (auto [loop, value] : llvm::zip(stage.getBlock().getArguments(), index))
      point.indices[loop] = value;
    return point;
  }

  void emitRows(const Dim &block) {
    if (!schedule.rowAxis)
      return emitBlock(0, 1, block);
    int64_t rows = schedule.rows;
    Dim height = extents[*schedule.rowAxis], tile = position[*schedule.rowAxis];
    Dim whole = floorDiv(height, rows), rest = height - whole * rows;
    auto emitEdge = [&] {
      if (rest.isConstant())
        return emitBlock(whole * rows, rest.constant(), block);
      e.loop(whole * rows, height, height, [&](const Dim &row) {
        if (schedule.hasNarrowEdge)
          return emitVectors(row, 1, block * blockWidth(),
                             min((block + 1) * blockWidth(), extents.back()));
        emitBlock(row, 1, block);
      });
    };
    e.branch(
        rest == 0 ? 0 : whole - 1 - tile,
        [&] { emitBlock(tile * rows, rows, block); }, emitEdge);
  }

  void emitBlock(const Dim &row, int64_t rows, const Dim &block) {
    int64_t tileWidth = schedule.tileWidth();
    Dim whole = floorDiv(extents.back(), tileWidth);
    Dim first = block * schedule.tilesPerBlock;
    e.loop(first, min(first + schedule.tilesPerBlock, whole), whole,
           [&](const Dim &tile) {
             emitTile(row, rows, tile * tileWidth, tileWidth);
           });

    Dim done = whole * tileWidth, rest = extents.back() - done;
    if (rest == 0)
      return;
    e.branch(block + 1 - numBlocks(), [&] {
      if (rest.isConstant())
        return emitTile(row, rows, done, rest);
      emitVectors(row, rows, done, extents.back());
    });
  }

  /// Covers some columns with one masked vector at a time.
  void emitVectors(const Dim &row, int64_t rows, const Dim &begin,
                   const Dim &end) {
    int64_t lanes = schedule.lanes;
    e.loop(0, ceilDiv(end - begin, lanes), blockWidth() / lanes,
           [&](const Dim &i) {
             Dim column = begin + i * lanes;
             emitTile(row, rows, column, min(end - column, lanes));
           });
  }

  /// A width that is not constant must fit one vector.
  void emitTile(const Dim &row, int64_t rows, const Dim &column,
                const Dim &width) {
    int64_t count = schedule.lanes;
    int64_t vectors =
        width.isConstant() ? llvm::divideCeil(width.constant(), count) : 1;
    SmallVector<Point, 0> points;
    Dims index = position;
    Dims unrolled = llvm::map_to_vector<4>(
        schedule.unrolled, [&](size_t axis) { return extents[axis]; });
    for (int64_t i = 0; i < rows * product(unrolled).constant(); ++i) {
      if (!unrolled.empty())
        for (auto [axis, at] :
             llvm::zip(schedule.unrolled, delinearize(i, unrolled)))
          index[axis] = at;
      for (int64_t j = 0; j < vectors; ++j) {
        Lanes lanes = tiles.makeLanes(
            count, j + 1 < vectors ? Dim(count) : width - j * count);
        if (schedule.rowAxis)
          index[*schedule.rowAxis] = row + i;
        index.back() = column + j * count + lanes.number;
        points.push_back(pointAt(index));
        points.back().lanes = lanes;
      }
    }
    if (schedule.transposes && rows > 1 && width != 1)
      tiles.loadTransposed(stage, *schedule.rowAxis, points);
    tiles.emitTile(stage, points, vectors);
  }

  Emitter &e;
  TileEmitter &tiles;
  prim::LoopsOp stage;
  const Schedule &schedule;
  ArrayRef<Dim> extents;
  /// The task's index along each loop, in tiles or blocks where there are any.
  Dims position;
  /// The leading loops that are not shared out as tasks.
  size_t numFixed;
};

} // namespace

void forEachTask(Emitter &e, ArrayRef<Dim> extents, Value worker,
                 function_ref<void(const Dims &)> body) {
  Dim total = product(extents);
  auto [begin, end] = shareOf(e, total, worker);
  e.loop(begin, end, total,
         [&](const Dim &task) { body(split(e, task, extents)); });
}

void emitStage(Emitter &emitter, TileEmitter &tiles, prim::LoopsOp stage,
               const Target &target, ArrayRef<Dim> fixed, Value worker) {
  Schedule schedule = scheduleOf(stage, target, fixed.size());
  tiles.reductionLanes = schedule.horizontal ? schedule.lanes : 0;
  auto emit = [&](const Schedule &chosen) {
    tiles.lookAhead.reset();
    StageEmitter loops(emitter, tiles, stage, chosen, fixed);
    chosen.tiled ? loops.emitTiles(worker) : loops.emitElements(worker);
  };
  std::optional<Schedule> single = scheduleOfSingleRow(stage, schedule);
  if (!single)
    return emit(schedule);
  emitter.branch(
      1 - product(stage.getExtents().drop_back()), [&] { emit(*single); },
      [&] { emit(schedule); });
}

} // namespace kiln::codegen
