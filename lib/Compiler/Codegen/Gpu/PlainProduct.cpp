// The plain schedule of a product. It uses nothing but shared memory and
// barriers, and so can vouch for a tuned one. A factor is computed as it is put
// in shared memory, so a convolution needs no im2col.

#include "lib/Compiler/Codegen/Gpu/BlockEmitter.h"
#include "lib/Compiler/Codegen/Gpu/Schedule.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::codegen::gpu {
namespace {

/// A block computes a square of side `kTile`, and each thread a square of side
/// `kPatch`, taking `kDepth` steps of the reduction at a time.
constexpr int64_t kTile = 64, kPatch = 4, kDepth = 16;
constexpr int64_t kPatchesAcross = kTile / kPatch;
/// The length of a row in shared memory. Its padding spreads a column over the
/// banks, and keeps each patch aligned.
constexpr int64_t kPitch = kTile + kPatch;
static_assert(kPatchesAcross * kPatchesAcross == kThreads);

using transforms::Nest;

/// `point`, at a position along some loops that are taken as one.
Point move(BlockEmitter &b, Point point, const Nest &nest,
           const Dim &position) {
  for (auto [loop, index] :
       llvm::zip(nest.indices, b.split(position, nest.extents)))
    point.indices[prim::valueOf(*loop.asAtom())] = index;
  return point;
}

struct Factor {
  Factor(const transforms::Contraction::Operand &operand, const Nest &depth)
      : value(operand.factor), axis(operand.loops),
        runsAlongDepth(llvm::any_of(operand.loads, [&](prim::LoadOp load) {
          return load.getOffset().coefficientOf(depth.indices.back()) == 1;
        })) {}

  Value value;
  Nest axis;
  /// Whether the factor's memory is contiguous along the reduction rather than
  /// along `axis`.
  bool runsAlongDepth;
};

struct TiledProduct {
  void operator()(BlockEmitter &b);
  void fill(BlockEmitter &b, const Factor &factor, Value array,
            const Point &origin, const Dim &first, const Dim &done);

  Dims grid() const {
    return {batch.size(), ceilDiv(factors[0].axis.size(), kTile),
            ceilDiv(factors[1].axis.size(), kTile)};
  }

  prim::LoopsOp stage;
  prim::ReduceOp reduce;
  /// The factor that varies with the rows, then the one that varies with the
  /// columns.
  std::array<Factor, 2> factors;
  Nest batch;
};

/// Computes `kTile` by `kDepth` elements of a factor into the shared `array`.
/// Past the end of the reduction both factors are zero, so no NaN is made.
void TiledProduct::fill(BlockEmitter &b, const Factor &factor, Value array,
                        const Point &origin, const Dim &first,
                        const Dim &done) {
  for (int64_t round = 0; round < kTile * kDepth / kThreads; ++round) {
    Dim number = b.thread + round * kThreads;
    Dim step =
        factor.runsAlongDepth ? mod(number, kDepth) : floorDiv(number, kTile);
    Dim position =
        factor.runsAlongDepth ? floorDiv(number, kDepth) : mod(number, kTile);
    Value element = b.e.choose(
        {factor.axis.size() - 1 - first - position,
         product(reduce.getExtents()) - 1 - done - step},
        [&] {
          Point point = BlockEmitter::at(
              reduce, b.split(done + step, reduce.getExtents()),
              move(b, origin, factor.axis, first + position));
          return b.valueAt(factor.value, point);
        },
        b.builder.getZeroAttr(reduce.getType()));
    b.write(array, step * kPitch + position, element);
  }
}

void TiledProduct::operator()(BlockEmitter &b) {
  Type type = reduce.getType();
  Dims tile = b.split(b.block, grid());
  Point origin = move(b, Point(), batch, tile[0]);
  std::array first{tile[1] * kTile, tile[2] * kTile};
  std::array patch{floorDiv(b.thread, kPatchesAcross) * kPatch,
                   mod(b.thread, kPatchesAcross) * kPatch};
  std::array arrays{b.share(type, kDepth * kPitch),
                    b.share(type, kDepth * kPitch)};

  auto addProducts = [&](const Dim &step, ValueRange carried) {
    std::array<Emitter::Values, 2> elements;
    for (auto [side, array, start] : llvm::zip(elements, arrays, patch))
      for (int64_t i = 0; i < kPatch; ++i)
        side.push_back(b.read(array, type, step * kPitch + start + i));
    Emitter::Values sums;
    for (Value row : elements[0])
      for (Value column : elements[1])
        sums.push_back(
            math::FmaOp::create(b.builder, row, column, carried[sums.size()]));
    return sums;
  };
  auto addRound = [&](const Dim &round, ValueRange carried) {
    for (auto [factor, array, start] : llvm::zip(factors, arrays, first))
      fill(b, factor, array, origin, start, round * kDepth);
    b.barrier();
    Emitter::Values next = b.e.loop(0, kDepth, kDepth, carried, addProducts);
    b.barrier();
    return next;
  };
  Dim depth = product(reduce.getExtents()), rounds = ceilDiv(depth, kDepth);
  Emitter::Values zeros(kPatch * kPatch, b.identityOf(reduce, 0));
  BlockedSums blocks(b.e, reduce, depth, zeros);
  Emitter::Values sums =
      blocks.finish(blocks.loop(rounds, rounds, kDepth, zeros, addRound));

  for (int64_t i = 0; i < kPatch; ++i) {
    Dim row = first[0] + patch[0] + i;
    b.e.branch(factors[0].axis.size() - 1 - row, [&] {
      Point start = move(b, origin, factors[0].axis, row);
      for (int64_t j = 0; j < kPatch; ++j) {
        Dim column = first[1] + patch[1] + j;
        b.e.branch(factors[1].axis.size() - 1 - column, [&] {
          Point point = move(b, start, factors[1].axis, column);
          point.values[reduce] = sums[i * kPatch + j];
          b.emitTile(stage, point, 1);
        });
      }
    });
  }
}

} // namespace

std::optional<transforms::Contraction> matchTiledProduct(prim::LoopsOp stage) {
  // With less along either side, most of a tile would be padding.
  constexpr int64_t kMinSide = 8;
  std::optional<transforms::Contraction> found =
      transforms::Contraction::match(stage);
  if (!found || !found->isProduct() ||
      !isa<FloatType>(found->reduce.getType()) ||
      transforms::estimate(
          min(found->rows.loops.size(), found->columns.loops.size()), stage) <
          kMinSide)
    return std::nullopt;
  return found;
}

std::optional<Schedule> scheduleContraction(prim::LoopsOp stage) {
  std::optional<transforms::Contraction> found = matchTiledProduct(stage);
  if (!found)
    return std::nullopt;
  // Neighbouring threads have neighbouring columns, and so store together.
  TiledProduct product{
      stage,
      found->reduce,
      {Factor(found->rows, found->depth), Factor(found->columns, found->depth)},
      found->batch};
  return Schedule{"contraction", kThreads, kiln::product(product.grid()),
                  product};
}

} // namespace kiln::codegen::gpu
