#include "lib/Compiler/Passes/Prim/Trim.h"

#include "lib/Compiler/Passes/Prim/Stages.h"

#include <numeric>

using namespace mlir;

namespace kiln::transforms {
namespace {

/// The positions `first + step * i`, for `i` in [0, count).
struct Run {
  int64_t first = 0, step = 1;
  Dim count;
};

/// The shortest run along an axis of `size` that holds all of `positions`.
std::optional<Run> runOf(ArrayRef<Dim> positions, const Dim &size) {
  int64_t first = INT64_MAX, step = 0;
  std::optional<int64_t> last = 0;
  for (const Dim &position : positions) {
    first = std::min(first, position.constant());
    step = std::gcd(step, position.constant() - positions[0].constant());
    Dim greatest = position.constant();
    for (const Term &term : position.terms()) {
      const std::optional<Dim> &extent = term.factors.front()->extent;
      if (term.factors.size() != 1 || term.coefficient < 0 || !extent)
        return std::nullopt;
      step = std::gcd(step, term.coefficient);
      greatest += term.coefficient * (*extent - 1);
    }
    last = last && greatest.isConstant()
               ? std::optional(std::max(*last, greatest.constant()))
               : std::nullopt;
  }
  step = std::max<int64_t>(step, 1);
  // Positions before zero or past the end are padding.
  if (first < 0)
    first = llvm::mod(first, step);
  Dim end = last ? min(size, *last + 1) : size;
  return Run{first, step, ceilDiv(max(end - first, 0), step)};
}

} // namespace

void trim(prim::MapOp map) {
  Dims shape = prim::shapeOf(map.getResult());
  if (map.getExtents() != ArrayRef(shape) || shape.empty() || canFail(map))
    return;
  SmallVector<std::pair<prim::LoadOp, Dims>, 2> reads;
  for (Operation *user : map->getUsers()) {
    auto load = dyn_cast<prim::LoadOp>(user);
    if (!load)
      return;
    Dims index = load.getIndex();
    reads.emplace_back(load, index.size() == shape.size()
                                 ? index
                                 : delinearize(load.getOffset(), shape));
  }

  SmallVector<Run, 4> runs;
  Dims kept;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    std::optional<Run> run =
        runOf(llvm::map_to_vector(reads,
                                  [axis = axis](const auto &read) {
                                    return read.second[axis];
                                  }),
              size);
    // A step along the last axis would turn vector loads into gathers.
    if (!run || run->count == 0 ||
        (axis + 1 == shape.size() && run->step > 1) ||
        3 * estimate(run->count, map) > 2 * estimate(size, map))
      run = {.count = size};
    runs.push_back(*run);
    kept.push_back(run->count);
  }
  if (kept == shape || llvm::any_of(reads, [](const auto &read) {
        return countDivisions(read.second);
      }))
    return;

  OpBuilder builder(map);
  auto trimmed = prim::MapOp::create(
      builder, map.getLoc(),
      prim::tensorType(kept, getElementTypeOrSelf(map.getType())), kept);
  trimmed->setDiscardableAttrs(map->getDiscardableAttrDictionary());
  prim::enterBody(builder, trimmed);
  Dims iteration = trimmed.getLoopIndices();
  for (auto [position, run] : llvm::zip(iteration, runs))
    position = run.first + run.step * position;
  prim::YieldOp::create(builder, map.getLoc(),
                        prim::inlineBody(builder, map, iteration));
  for (auto &[load, index] : reads) {
    for (auto [position, run] : llvm::zip(index, runs))
      position = floorDiv(position - run.first, run.step);
    redirect(load, trimmed, index);
  }
}

} // namespace kiln::transforms
