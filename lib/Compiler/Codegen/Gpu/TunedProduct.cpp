#include "lib/Compiler/Codegen/Gpu/TunedProduct.h"

#include "lib/Compiler/Codegen/Gpu/WarpProduct.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace kiln::codegen::gpu {

using Values = Emitter::Values;

class TunedProduct::Emission {
public:
  Emission(const TunedProduct &plan, BlockEmitter &b)
      : plan(plan), product(plan.product), tile(plan.tuning.tile), b(b), e(b.e),
        builder(b.builder), real(builder.getF32Type()),
        shared(b.share(builder.getI8Type(), plan.sharedBytes())) {
    Dims block = b.split(b.block, {plan.split.groups, plan.split.splits});
    Dims index = b.split(group = block[0], plan.grid);
    part = block[1];
    origin = b.along(Point(), product.batch, index[0]);
    first = {index[1] * tile.rows, index[2] * tile.columns};
    share = plan.tileSize() / b.threads;
    width = std::min<int64_t>(share, kChunkBytes / sizeof(float));
    if (mod(product.columns.loops.extents.back(), width) != 0)
      width = 1;
  }

  void emit() {
    // A short epilogue is unrolled, so that its loads wait for memory together.
    constexpr int64_t kShortEpilogue = 40;
    WarpProduct warp(b, plan.tuning, plan.panels);
    Values sums = multiply(warp);
    for (int64_t i = 0; i < warp.size(); ++i) {
      auto [row, column] = warp.placeOf(i);
      b.write(shared, offsetOf(warp.slice, row, column), sums[i]);
    }
    b.barrier();

    Value isLast = plan.split.arrive(b, group, [&] {
      e.loop(0, share / width, share / width, [&](const Dim &chunk) {
        b.writeTogether(b.scratch, scratchOffsetOf(part, chunk),
                        addSlices(chunk));
      });
    });
    bool isShort = transforms::countOps(product.stage) -
                       transforms::countOps(product.reduce) <=
                   kShortEpilogue;
    int64_t together = std::min<int64_t>(share / width, isShort ? 4 : 1);
    int64_t batches = share / width / together;
    e.branch(isLast, [&] {
      e.loop(0, batches, batches,
             [&](const Dim &batch) { finish(batch * together, together); });
    });
  }

private:
  using Arrivals = std::array<std::vector<Panel::Arrival>, 2>;

  std::array<Value, 2> arraysOf(const Dim &round) {
    int64_t rowBytes = plan.panels[0].bytes();
    Dim start = mod(round, 2) * (rowBytes + plan.panels[1].bytes());
    return {e.addressAt(shared, builder.getI8Type(), start),
            e.addressAt(shared, builder.getI8Type(), start + rowBytes)};
  }

  Values multiply(WarpProduct &warp) {
    Dim depth = product.depth.size(), all = ceilDiv(depth, tile.depth);
    Dim most = ceilDiv(all, plan.split.splits), done = part * most;
    Dim rounds = min(all - done, most);
    Dim end = min(depth, (done + most) * tile.depth);
    bool copies = llvm::any_of(plan.panels, std::mem_fn(&Panel::isCopied));

    // Fills the panels of a round, and does something else while they arrive.
    auto fill = [&](const Dim &round, function_ref<void()> meanwhile) {
      std::array arrays = arraysOf(round);
      Arrivals arrivals;
      for (size_t side : {0, 1})
        arrivals[side] = plan.panels[side].start(
            b, arrays[side],
            {origin, first[side], (done + round) * tile.depth, end});
      if (copies)
        NVVM::CpAsyncCommitGroupOp::create(builder);
      meanwhile();
      for (size_t side : {0, 1})
        plan.panels[side].finish(b, arrays[side], arrivals[side]);
      if (copies)
        NVVM::CpAsyncWaitGroupOp::create(builder, 0);
      b.barrier();
    };
    e.branch(depth - 1, [&] { fill(0, [] {}); });
    Values zeros(warp.size(), b.identityOf(product.reduce, 0));
    BlockedSums blocks(e, product.reduce, most * warp.termsPerRound(), zeros);
    return blocks.finish(blocks.loop(rounds, most, warp.termsPerRound(), zeros,
                                     [&](const Dim &round, Values sums) {
                                       auto add = [&] {
                                         sums = warp.add(arraysOf(round), sums);
                                       };
                                       if (most == 1) {
                                         add();
                                         b.barrier();
                                       } else {
                                         fill(round + 1, add);
                                       }
                                       return sums;
                                     }));
  }

  Dim offsetOf(const Dim &slice, const Dim &row, const Dim &column) const {
    return (slice * tile.rows + row) * plan.pitchOfSums() + column;
  }

  /// The row and the first column of one of this thread's chunks of results.
  std::array<Dim, 2> placeOf(const Dim &chunk) const {
    Dim number = chunk * b.threads + b.thread;
    return {floorDiv(number, tile.columns / width),
            mod(number, tile.columns / width) * width};
  }

  Dim scratchOffsetOf(const Dim &block, const Dim &chunk) const {
    return (group * plan.split.splits + block) * plan.tileSize() +
           (chunk * b.threads + b.thread) * width;
  }

  Values plus(Values sums, ValueRange terms) {
    for (auto [sum, term] : llvm::zip_equal(sums, terms))
      sum = arith::AddFOp::create(builder, sum, term);
    return sums;
  }

  Values addSlices(const Dim &chunk) {
    auto [row, column] = placeOf(chunk);
    auto read = [&](int64_t slice) {
      return b.readTogether(shared, real, offsetOf(slice, row, column), width);
    };
    Values sums = read(0);
    for (int64_t slice = 1; slice < tile.slices; ++slice)
      sums = plus(sums, read(slice));
    return sums;
  }

  /// The whole sums of `count` chunks.
  Values gather(const Dim &firstChunk, int64_t count) {
    const Dim &splits = plan.split.splits;
    auto read = [&](function_ref<Values(const Dim &)> chunk) {
      Values sums;
      for (int64_t i = 0; i < count; ++i)
        sums.append(chunk(firstChunk + i));
      return sums;
    };
    auto addParts = [&] {
      return e.loop(0, splits, splits,
                    Values(count * width, b.identityOf(product.reduce, 0)),
                    [&](const Dim &block, ValueRange sums) {
                      return plus(sums, read([&](const Dim &chunk) {
                                    return b.readTogether(
                                        b.scratch, real,
                                        scratchOffsetOf(block, chunk), width);
                                  }));
                    });
    };
    Value isSplit = e.allHold(splits - 2);
    if (!isSplit)
      return addParts();
    Values own = read([&](const Dim &chunk) { return addSlices(chunk); });
    return splits == 1 ? own : e.replaceIf(isSplit, own, addParts);
  }

  /// Takes `count` chunks through the epilogue. Past an edge of the result, a
  /// thread repeats the last chunk, and stores nothing.
  void finish(const Dim &firstChunk, int64_t count) {
    Values sums = gather(firstChunk, count);
    SmallVector<Point, 0> points;
    Dims margins;
    for (int64_t i = 0; i < count; ++i) {
      auto [row, column] = placeOf(firstChunk + i);
      points.append(
          b.neighbours(b.along(origin, product.rows.loops, first[0] + row),
                       product.columns.loops, first[1] + column, width));
      margins.push_back(
          min(product.rows.loops.size() - 1 - first[0] - row,
              product.columns.loops.size() - 1 - first[1] - column));
    }
    for (auto [point, sum] : llvm::zip_equal(points, sums))
      point.values[product.reduce] = sum;
    b.evaluateAll(product.stage, points);
    for (auto [i, margin] : llvm::enumerate(margins))
      e.branch(margin, [&] {
        b.emitTile(product.stage,
                   MutableArrayRef(points).slice(i * width, width), width);
      });
  }

  const TunedProduct &plan;
  transforms::Contraction product;
  const Tile &tile;
  BlockEmitter &b;
  Emitter &e;
  ImplicitLocOpBuilder &builder;
  Type real;
  /// Two pairs of panels, and later the sums of each slice.
  Value shared;
  /// This block's tile, and which part of its sums.
  Dim group, part;
  Point origin;
  std::array<Dim, 2> first;
  /// How many results each thread finishes, and how many are neighbours.
  int64_t share, width;
};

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

int64_t TunedProduct::sharedBytes() const {
  return std::max<int64_t>(2 * (panels[0].bytes() + panels[1].bytes()),
                           tuning.tile.slices * tuning.tile.rows *
                               pitchOfSums() * int64_t{sizeof(float)});
}

void TunedProduct::operator()(BlockEmitter &b) const {
  Emission(*this, b).emit();
}

} // namespace kiln::codegen::gpu
