#include "lib/Compiler/Codegen/Gpu/Attention.h"

#include "lib/Compiler/Codegen/Gpu/ProductTile.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace kiln::codegen::gpu {
namespace {

using transforms::Contraction;
using transforms::Nest;
using transforms::Sources;
using Values = Emitter::Values;

/// The threads that share a query's scores, and the neighbours that each takes
/// at a time.
constexpr int64_t kTeam = 4, kRun = 4;

Nest loopsOf(prim::LoopsOp loops) {
  Nest nest;
  for (auto [index, extent] :
       llvm::zip(loops.getLoopIndices(), loops.getExtents()))
    if (index != 0)
      nest.add(index, extent);
  return nest;
}

Contraction::Operand operandOf(Value factor, prim::ReduceOp reduce) {
  Contraction::Operand operand{factor};
  Sources sources(factor);
  llvm::copy_if(transforms::loadsOf(reduce), std::back_inserter(operand.loads),
                [&](prim::LoadOp load) { return sources.has(load); });
  return operand;
}

/// The sum's two factors, of which the second is the one that has `property`.
std::optional<Contraction> productOf(prim::ReduceOp reduce,
                                     function_ref<bool(Sources)> property) {
  Operation *times = reduce ? transforms::multiplicationOf(reduce) : nullptr;
  if (!times)
    return std::nullopt;
  bool second = property(Sources(times->getOperand(1)));
  if (second == property(Sources(times->getOperand(0))))
    return std::nullopt;
  return Contraction{.stage = prim::enclosingStage(reduce),
                     .reduce = reduce,
                     .rows = operandOf(times->getOperand(!second), reduce),
                     .columns = operandOf(times->getOperand(second), reduce),
                     .depth = loopsOf(reduce)};
}

Value resultOf(const TunedProduct &plan) {
  return plan.product.reduce->getResult(0);
}

/// Emits the loop over the keys.
class OnlineSoftmax {
public:
  OnlineSoftmax(const Attention &plan, BlockEmitter &b)
      : plan(plan), b(b), builder(b.builder), real(builder.getF32Type()),
        keys(plan.scores.product.columns.loops),
        shared(b.share(builder.getI8Type(), plan.scores.sharedBytes())),
        values(b.share(builder.getI8Type(), plan.results.panels[1].bytes())),
        factors(b.share(real, Attention::kTile.rows)),
        weights(b.e.addressAt(shared, builder.getI8Type(),
                              plan.scores.bytesOfSums())),
        query(floorDiv(b.thread, kTeam)), place(placeOfBlock()),
        results(plan.results, b, shared, place) {}

  void emit() {
    Dim tiles = ceilDiv(keys.size(), Attention::kTile.columns);
    Values initial(results.warp.size() + 1, constant(0));
    initial.push_back(constant(-INFINITY));
    Values sums = b.e.loop(0, tiles, tiles, initial,
                           [&](const Dim &tile, ValueRange carried) {
                             return addTile(tile, carried);
                           });
    sums.pop_back();
    Value total = acrossTeam<arith::AddFOp>(sums.pop_back_val());
    // With no keys at all, the results are zeros.
    publish(b.e.choose(
        keys.size() - 1,
        [&] { return apply<arith::DivFOp>(constant(1), total); },
        builder.getF32FloatAttr(1)));
    scale(sums);
    results.spread(sums);
    // A value that is infinite makes a NaN if its final weight is zero, which
    // its weight so far may not have been. The map itself says which it is.
    results.finish([&](const Point &point, Value sum) {
      return b.e.replaceIf(equal(apply<math::AbsFOp>(sum), INFINITY), sum, [&] {
        Point afresh = point;
        afresh.values.clear();
        for (prim::ReduceOp each : {plan.greatest, plan.total})
          b.valueAt(each, afresh);
        return Values{b.valueAt(resultOf(plan.results), afresh)};
      })[0];
    });
  }

private:
  ProductTile::Place placeOfBlock() {
    Dims index = b.split(b.block, plan.results.grid);
    const Tile &tile = plan.results.tuning.tile;
    Point origin = b.along(Point(), plan.results.product.batch, index[0]);
    // The epilogue needs neither, and must not compute them.
    for (prim::ReduceOp row : {plan.greatest, plan.total})
      origin.values[row] = constant(0);
    return {origin, {index[1] * tile.rows, index[2] * tile.columns}};
  }

  Value constant(float value) {
    return arith::ConstantOp::create(builder, builder.getF32FloatAttr(value));
  }
  template <typename Op> Value apply(auto... operands) {
    return Op::create(builder, operands...);
  }
  Value equal(Value x, float y) {
    return apply<arith::CmpFOp>(arith::CmpFPredicate::OEQ, x, constant(y));
  }
  template <typename Op> Value acrossTeam(Value value) {
    for (int64_t mask = 1; mask < kTeam; mask *= 2)
      value = apply<Op>(value, b.shuffle(value, mask));
    return value;
  }

  /// Makes `factor` that of this thread's query, for `scale`.
  void publish(Value factor) {
    b.e.branch(-mod(b.thread, kTeam), [&] { b.write(factors, query, factor); });
    b.barrier();
  }
  void scale(Values &sums) {
    for (int64_t i = 0; i < std::ssize(sums); ++i)
      sums[i] = apply<arith::MulFOp>(
          sums[i], b.read(factors, real, results.warp.placeOf(i)[0]));
  }

  Dim columnOf(int64_t score) {
    return (score / kRun * kTeam + mod(b.thread, kTeam)) * kRun + score % kRun;
  }

  /// This thread's scores for the tile of keys that starts at `first`.
  Values scoresFrom(const Dim &first) {
    prim::ReduceOp greatest = plan.greatest;
    const Contraction &product = plan.scores.product;
    ProductTile tile(plan.scores, b, shared,
                     {place.origin, {place.first[0], first}});
    tile.spread(tile.multiply());
    Values scores;
    for (int64_t i = 0; i < Attention::kTile.columns / kTeam; i += kRun)
      scores.append(tile.addSlices(query, columnOf(i), kRun));
    Point row =
        b.along(place.origin, product.rows.loops, place.first[0] + query);
    for (int64_t i = 0; i < std::ssize(scores); ++i) {
      Point point = b.along(row, keys, first + columnOf(i));
      point.values[resultOf(plan.scores)] = scores[i];
      scores[i] = b.valueAt(greatest.getBlock().back().getOperand(0), point);
      if (Value isReal = b.e.allHold(keys.size() - 1 - first - columnOf(i)))
        scores[i] =
            apply<arith::SelectOp>(isReal, scores[i], constant(-INFINITY));
    }
    return scores;
  }

  /// `carried` is the sums, this thread's part of its query's total, and that
  /// query's greatest score.
  Values addTile(const Dim &tile, ValueRange carried) {
    const auto &[weightPanel, valuePanel] = plan.results.panels;
    Dim first = tile * Attention::kTile.columns;
    std::vector<Panel::Arrival> arrivals = valuePanel.start(
        b, values, {place.origin, place.first[1], first, keys.size()});
    valuePanel.finish(b, values, arrivals);
    if (valuePanel.isCopied())
      NVVM::CpAsyncCommitGroupOp::create(builder);

    Values sums = carried, scores = scoresFrom(first);
    Value before = sums.pop_back_val(), greatest = before;
    for (Value score : scores)
      greatest = apply<arith::MaximumFOp>(greatest, score);
    greatest = acrossTeam<arith::MaximumFOp>(greatest);
    // While every key is masked, the weights are zeros rather than NaNs.
    Value shift = apply<arith::SelectOp>(equal(greatest, -INFINITY),
                                         constant(0), greatest);
    auto weigh = [&](Value score) {
      return apply<math::ExpOp>(apply<arith::SubFOp>(score, shift));
    };
    Value factor = weigh(before), part = constant(0);
    for (Value &score : scores)
      part = apply<arith::AddFOp>(part, score = weigh(score));
    Value total = apply<math::FmaOp>(sums.pop_back_val(), factor, part);
    for (int64_t i = 0; i < std::ssize(scores); i += kRun)
      b.writeTogether(weights, weightPanel.offsetOf(query, columnOf(i)),
                      ArrayRef(scores).slice(i, kRun));
    if (valuePanel.isCopied())
      NVVM::CpAsyncWaitGroupOp::create(builder, 0);
    publish(factor);

    Values terms =
        results.warp.add({weights, values}, Values(sums.size(), constant(0)));
    scale(sums);
    for (auto [sum, term] : llvm::zip_equal(sums, terms))
      sum = apply<arith::AddFOp>(sum, term);
    b.barrier();
    sums.append({total, greatest});
    return sums;
  }

  const Attention &plan;
  BlockEmitter &b;
  ImplicitLocOpBuilder &builder;
  Type real;
  const Nest &keys;
  /// The weights follow the sums of the scores, where their panels were.
  Value shared, values, factors, weights;
  Dim query;
  ProductTile::Place place;
  ProductTile results;
};

} // namespace

std::optional<Attention> Attention::create(prim::LoopsOp stage,
                                           const Tuning &tuning) {
  auto reduces = llvm::to_vector(stage.getBlock().getOps<prim::ReduceOp>());
  if (reduces.size() != 3 || tuning.tile != kTile || tuning.splits != 1 ||
      !tuning.operandType(stage->getContext()).isF32())
    return std::nullopt;
  Nest keys = loopsOf(reduces[0]);
  if (keys.indices.size() != 1)
    return std::nullopt;
  std::optional<Contraction> scores =
      productOf(transforms::reductionOf(reduces[0]), [&](const Sources &each) {
        return each.hasLoop(keys.indices[0]);
      });
  std::optional<Contraction> results = productOf(
      reduces[2], [&](const Sources &each) { return !each.has(reduces[0]); });
  if (!scores || !results || scores->depth.indices.empty() ||
      results->depth.extents != keys.extents)
    return std::nullopt;

  Sources score(reduces[0]), key(scores->columns.factor),
      value(results->columns.factor);
  Nest all = loopsOf(stage);
  for (auto [index, extent] : llvm::zip(all.indices, all.extents))
    (!score.hasLoop(index)                        ? results->columns.loops
     : key.hasLoop(index) || value.hasLoop(index) ? results->batch
                                                  : results->rows.loops)
        .add(index, extent);
  scores->rows.loops = results->rows.loops;
  scores->columns.loops = keys;
  results->rows.loads.clear();

  Tuning second = tuning;
  bool isNarrow =
      isNonNegative(Tile::kWarpSide - results->columns.loops.size());
  second.tile = {kTile.rows, Tile::kWarpSide * (isNarrow ? 1 : 2),
                 kTile.columns, isNarrow ? 4 : 2};
  std::optional<TunedProduct> first = TunedProduct::create(*scores, tuning);
  if (!first || results->columns.loops.indices.empty())
    return std::nullopt;
  return Attention{*first, TunedProduct(*results, second), reduces[0],
                   reduces[1]};
}

void Attention::operator()(BlockEmitter &b) const {
  OnlineSoftmax(*this, b).emit();
}

} // namespace kiln::codegen::gpu
