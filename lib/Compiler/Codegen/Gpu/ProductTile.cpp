#include "lib/Compiler/Codegen/Gpu/ProductTile.h"

#include "lib/Compiler/Passes/Prim/Stages.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace kiln::codegen::gpu {

using Values = Emitter::Values;

ProductTile::ProductTile(const TunedProduct &plan, BlockEmitter &b,
                         Value shared, Place place)
    : warp(b, plan.tuning, plan.panels), plan(plan), product(plan.product),
      tile(plan.tuning.tile), b(b), e(b.e), shared(shared),
      place(std::move(place)) {}

std::array<Value, 2> ProductTile::arraysOf(const Dim &round) {
  Type byte = b.builder.getI8Type();
  int64_t rowBytes = plan.panels[0].bytes();
  Dim start = mod(round, 2) * (rowBytes + plan.panels[1].bytes());
  return {e.addressAt(shared, byte, start),
          e.addressAt(shared, byte, start + rowBytes)};
}

Values ProductTile::multiply() {
  Dim depth = product.depth.size(), all = ceilDiv(depth, tile.depth);
  Dim most = ceilDiv(all, plan.split.splits), done = place.part * most;
  Dim rounds = min(all - done, most);
  Dim end = min(depth, (done + most) * tile.depth);
  bool copies = llvm::any_of(plan.panels, std::mem_fn(&Panel::isCopied));

  // Fills the panels of a round, and does something else while they arrive.
  auto fill = [&](const Dim &round, function_ref<void()> meanwhile) {
    std::array arrays = arraysOf(round);
    std::array<std::vector<Panel::Arrival>, 2> arrivals;
    for (size_t side : {0, 1})
      arrivals[side] = plan.panels[side].start(
          b, arrays[side],
          {place.origin, place.first[side], (done + round) * tile.depth, end});
    if (copies)
      NVVM::CpAsyncCommitGroupOp::create(b.builder);
    meanwhile();
    for (size_t side : {0, 1})
      plan.panels[side].finish(b, arrays[side], arrivals[side]);
    if (copies)
      NVVM::CpAsyncWaitGroupOp::create(b.builder, 0);
    b.barrier();
  };
  e.branch(depth - 1, [&] { fill(0, [] {}); });
  Values zeros(warp.size(), b.identityOf(product.reduce, 0));
  BlockedSums blocks(e, product.reduce, most * warp.termsPerRound(), zeros);
  auto addRound = [&](const Dim &round, Values sums) {
    auto add = [&] { sums = warp.add(arraysOf(round), sums); };
    if (most == 1) {
      add();
      b.barrier();
    } else {
      fill(round + 1, add);
    }
    return sums;
  };
  return blocks.finish(
      blocks.loop(rounds, most, warp.termsPerRound(), zeros, addRound));
}

Dim ProductTile::offsetOf(const Dim &slice, const Dim &row,
                          const Dim &column) const {
  return (slice * tile.rows + row) * plan.pitchOfSums() + column;
}

void ProductTile::spread(ValueRange sums) {
  for (int64_t i = 0; i < warp.size(); ++i) {
    auto [row, column] = warp.placeOf(i);
    b.write(shared, offsetOf(warp.slice, row, column), sums[i]);
  }
  b.barrier();
}

std::array<Dim, 2> ProductTile::placeOf(const Dim &chunk) const {
  Dim number = chunk * b.threads + b.thread;
  return {floorDiv(number, tile.columns / width),
          mod(number, tile.columns / width) * width};
}

Dim ProductTile::scratchOffsetOf(const Dim &block, const Dim &chunk) const {
  return (place.group * plan.split.splits + block) * plan.tileSize() +
         (chunk * b.threads + b.thread) * width;
}

Values ProductTile::plus(Values sums, ValueRange terms) {
  for (auto [sum, term] : llvm::zip_equal(sums, terms))
    sum = arith::AddFOp::create(b.builder, sum, term);
  return sums;
}

Values ProductTile::addSlices(const Dim &row, const Dim &column,
                              int64_t count) {
  auto read = [&](int64_t slice) {
    return b.readTogether(shared, b.builder.getF32Type(),
                          offsetOf(slice, row, column), count);
  };
  Values sums = read(0);
  for (int64_t slice = 1; slice < tile.slices; ++slice)
    sums = plus(sums, read(slice));
  return sums;
}

Values ProductTile::addSlices(const Dim &chunk) {
  auto [row, column] = placeOf(chunk);
  return addSlices(row, column, width);
}

Values ProductTile::gather(const Dim &firstChunk, int64_t count) {
  const Dim &splits = plan.split.splits;
  auto addPart = [&](const Dim &block, ValueRange sums) {
    Values terms;
    for (int64_t i = 0; i < count; ++i)
      terms.append(b.readTogether(b.scratch, b.builder.getF32Type(),
                                  scratchOffsetOf(block, firstChunk + i),
                                  width));
    return plus(sums, terms);
  };
  auto addParts = [&] {
    return e.loop(0, splits, splits,
                  Values(count * width, b.identityOf(product.reduce, 0)),
                  addPart);
  };
  Value isSplit = e.allHold(splits - 2);
  if (!isSplit)
    return addParts();
  Values own;
  for (int64_t i = 0; i < count; ++i)
    own.append(addSlices(firstChunk + i));
  return splits == 1 ? own : e.replaceIf(isSplit, own, addParts);
}

/// Past an edge of the result, a thread repeats the last chunk, and stores
/// nothing.
void ProductTile::finishChunks(const Dim &firstChunk, int64_t count,
                               Amend amend) {
  Values sums = gather(firstChunk, count);
  SmallVector<Point, 0> points;
  Dims margins;
  for (int64_t i = 0; i < count; ++i) {
    auto [row, column] = placeOf(firstChunk + i);
    row += place.first[0];
    column += place.first[1];
    points.append(b.neighbours(b.along(place.origin, product.rows.loops, row),
                               product.columns.loops, column, width));
    margins.push_back(min(product.rows.loops.size() - 1 - row,
                          product.columns.loops.size() - 1 - column));
  }
  for (auto [point, sum] : llvm::zip_equal(points, sums))
    point.values[product.reduce] = amend ? amend(point, sum) : sum;
  b.evaluateAll(product.stage, points);
  for (auto [i, margin] : llvm::enumerate(margins))
    e.branch(margin, [&] {
      b.emitTile(product.stage, MutableArrayRef(points).slice(i * width, width),
                 width);
    });
}

void ProductTile::finish(Amend amend) {
  // A short epilogue is unrolled, so that its loads wait for memory together.
  constexpr int64_t kShortEpilogue = 40, kTogether = 4;
  int64_t share = plan.tileSize() / b.threads;
  width = std::min<int64_t>(share, kChunkBytes / sizeof(float));
  if (amend || mod(product.columns.loops.extents.back(), width) != 0)
    width = 1;
  int64_t chunks = share / width;
  Value isLast = plan.split.arrive(b, place.group, [&] {
    e.loop(0, chunks, chunks, [&](const Dim &chunk) {
      b.writeTogether(b.scratch, scratchOffsetOf(place.part, chunk),
                      addSlices(chunk));
    });
  });
  bool isShort = !amend && transforms::countOps(product.stage) -
                                   transforms::countOps(product.reduce) <=
                               kShortEpilogue;
  int64_t together = std::min(chunks, isShort ? kTogether : 1);
  e.branch(isLast, [&] {
    e.loop(0, chunks / together, chunks / together, [&](const Dim &batch) {
      finishChunks(batch * together, together, amend);
    });
  });
}

} // namespace kiln::codegen::gpu
