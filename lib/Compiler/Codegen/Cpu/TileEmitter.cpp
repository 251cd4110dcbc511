// A value is emitted when it is first asked for, so a few points' epilogues are
// finished before the next ones' start, and need few registers.

#include "lib/Compiler/Codegen/Cpu/TileEmitter.h"

#include "kiln/Error.h"
#include "lib/Compiler/Codegen/Cpu/Dot.h"
#include "lib/Compiler/Codegen/Cpu/Schedule.h"
#include "lib/Compiler/Passes/Prim/Contraction.h"
#include "lib/Compiler/Passes/Prim/Stages.h"
#include "runtime/Abi.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kiln::codegen {
namespace {

SmallVector<Point, 0> at(ArrayRef<Point> points, Value loop, const Dim &index) {
  SmallVector<Point, 0> moved(points);
  for (Point &point : moved)
    point.indices[loop] = index;
  return moved;
}

/// The trip count of one loop of a nest. If any extent is zero, it is the
/// outermost loop of unknown extent that runs zero times. The loops inside it
/// then always run, so LLVM needs no path that takes the sums around them.
Dim stepsOf(ArrayRef<Dim> extents, size_t axis) {
  Dim steps = extents[axis];
  if (steps.isConstant())
    return steps;
  if (!llvm::all_of(extents.take_front(axis), std::mem_fn(&Dim::isConstant)))
    return max(steps, 1);
  for (const Dim &inner : extents.drop_front(axis + 1))
    steps *= min(max(inner, 0), 1);
  return steps;
}

/// Combines a sum with a term. A vector maximum or minimum propagates NaN, but
/// does not order -0 and +0: a reduction may give either, and ordering them
/// would double the instructions on x86.
Value combine(ImplicitLocOpBuilder &builder, arith::AtomicRMWKind kind,
              Value sum, Value term) {
  using arith::CmpFPredicate;
  bool isMaximum = kind == arith::AtomicRMWKind::maximumf;
  if (!lanesOf(sum) || (!isMaximum && kind != arith::AtomicRMWKind::minimumf))
    return arith::getReductionOp(kind, builder, builder.getLoc(), sum, term);
  auto keepIf = [&](CmpFPredicate predicate, Value other, Value otherwise) {
    return arith::SelectOp::create(
        builder, arith::CmpFOp::create(builder, predicate, sum, other), sum,
        otherwise);
  };
  Value further =
      keepIf(isMaximum ? CmpFPredicate::OGT : CmpFPredicate::OLT, term, term);
  return keepIf(CmpFPredicate::UNO, sum, further);
}

} // namespace

Lanes TileEmitter::makeLanes(int64_t count, const Dim &active) {
  static const char kKind = 0;
  if (active == 1)
    return {};
  Dim extent = active.isConstant() ? active : count;
  Value numbers = e.reuse(&kKind, {count, extent}, [&] {
    auto type = VectorType::get(count, builder.getI64Type());
    return arith::ConstantOp::create(
        builder,
        DenseIntElementsAttr::get(type, llvm::to_vector(llvm::seq(count))));
  });
  return {count, active, e.name(numbers, extent)};
}

void TileEmitter::emitTile(prim::LoopsOp stage, MutableArrayRef<Point> points,
                           size_t width) {
  Block &body = stage.getBlock();
  if (!reductionLanes)
    for (prim::ReduceOp reduce : body.getOps<prim::ReduceOp>())
      if (!points.front().values.contains(reduce))
        reduceTogether(reduce, points);

  auto scatterStore = dyn_cast<prim::StoreOp>(body.back());
  Dim offset = scatterStore
                   ? scatterStore.getOffset()
                   : linearize(stage.getLoopIndices(), stage.getExtents());
  // Go column by column, so that a value that a column shares, such as a bias,
  // holds a register only briefly.
  SmallVector<Point *> order;
  for (size_t column = 0; column < width; ++column)
    for (size_t i = column; i < points.size(); i += width)
      order.push_back(&points[i]);
  for (ArrayRef<Point *> rest = order; !rest.empty();) {
    // Groups of equal size, as a short one would be little faster than a point.
    size_t size = llvm::divideCeil(rest.size(),
                                   llvm::divideCeil(rest.size(), kInterleaved));
    for (Operation &op : body)
      if (isLongFunction(op))
        evaluateTogether(&op, rest.take_front(size));
    for (Point *point : rest.take_front(size)) {
      for (const auto &[tensor, distance] : companions)
        prefetch(tensor,
                 resolve(offset, *point) - point->lanes.number + distance);
      Value value = valueAt(body.back().getOperand(0), *point);
      store(stage->getResult(0), resolve(offset, *point), value, point->lanes);
    }
    rest = rest.drop_front(size);
  }
}

void TileEmitter::evaluateTogether(Operation *function,
                                   ArrayRef<Point *> points) {
  if (points.size() < 2 || !points.front()->lanes.count)
    return;
  Values operands;
  for (Point *point : points)
    operands.push_back(valueAt(function->getOperand(0), *point));
  int64_t lanes = lanesOf(operands.front());
  if (!lanes || !llvm::all_equal(ValueRange(operands).getTypes()) ||
      operands[0] == operands[1])
    return;
  auto take = [&](Value a, Value b, int64_t begin, int64_t end) -> Value {
    return vector::ShuffleOp::create(builder, a, b,
                                     llvm::to_vector(llvm::seq(begin, end)));
  };
  Value wide = operands.front();
  for (Value next : llvm::drop_begin(operands))
    wide = take(wide, next, 0, lanesOf(wide) + lanes);
  Operation *copy = builder.clone(*function);
  copy->setOperands(wide);
  copy->getResult(0).setType(wide.getType());
  for (auto [i, point] : llvm::enumerate(points))
    point->values[function->getResult(0)] = take(
        copy->getResult(0), copy->getResult(0), i * lanes, (i + 1) * lanes);
}

Dim TileEmitter::resolve(const Dim &expr, Point &point) {
  return expr.substitute([&](const Atom &leaf) -> std::optional<Dim> {
    if (leaf.isSymbol())
      return std::nullopt;
    Value value = prim::valueOf(leaf);
    return isa<BlockArgument>(value) ? point.indices.at(value)
                                     : e.name(valueAt(value, point));
  });
}

void TileEmitter::guard(prim::LoopsOp stage, function_ref<void()> emit) {
  Value flag = transforms::flagOf(stage);
  if (!flag)
    return emit();
  Point anywhere;
  e.branch(valueAt(flag, anywhere), emit);
}

Value TileEmitter::valueAt(Value value, Point &point) {
  if (Value known = point.values.lookup(value))
    return known;
  Value emitted = isa<BlockArgument>(value)
                      ? e.emit(point.indices.at(value))
                      : evaluate(value.getDefiningOp(), point);
  return point.values[value] = emitted;
}

Value TileEmitter::evaluate(Operation *op, Point &point) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](prim::LoadOp each) { return load(each, point); })
      .Case([&](prim::CurrentOp each) { return loadCurrent(each, point); })
      .Case([&](prim::CheckOp check) { return evaluateCheck(check, point); })
      .Case([&](prim::IndexOp index) {
        return e.emit(resolve(index.getBoundExprs().front(), point));
      })
      .Case([&](prim::ReduceOp reduce) {
        if (reductionLanes && !point.lanes.count &&
            !reduce.getExtents().empty())
          return reduceAlongVectors(reduce, point);
        reduceTogether(reduce, point);
        return point.values.at(reduce);
      })
      .Case([&](arith::ConstantOp) {
        return e.reuse(op, {},
                       [&] { return builder.clone(*op)->getResult(0); });
      })
      .Case([&](arith::SelectOp select) {
        APInt known;
        if (!matchPattern(valueAt(select.getCondition(), point),
                          m_ConstantInt(&known)))
          return evaluateArithmetic(op, point);
        return valueAt(known.isZero() ? select.getFalseValue()
                                      : select.getTrueValue(),
                       point);
      })
      .Default([&](Operation *) { return evaluateArithmetic(op, point); });
}

/// Points that have the same operands share the result.
Value TileEmitter::evaluateArithmetic(Operation *op, Point &point) {
  Values operands;
  Dims key;
  for (Value operand : op->getOperands()) {
    operands.push_back(valueAt(operand, point));
    key.push_back(
        reinterpret_cast<intptr_t>(operands.back().getAsOpaquePointer()));
  }
  return e.reuse(op, key, [&]() -> Value {
    e.unify(operands);
    if (auto compare = dyn_cast<arith::CmpIOp>(op))
      return builder.createOrFold<arith::CmpIOp>(compare.getPredicate(),
                                                 operands[0], operands[1]);
    Operation *copy = builder.clone(*op);
    copy->setOperands(operands);
    Value result = copy->getResult(0);
    if (int64_t lanes = lanesOf(operands.front()))
      result.setType(VectorType::get(lanes, result.getType()));
    return result;
  });
}

Value TileEmitter::evaluateCheck(prim::CheckOp check, Point &point) {
  Value holds = valueAt(check.getCondition(), point);
  Value no = arith::ConstantOp::create(builder, builder.getBoolAttr(false));
  int64_t lanes = lanesOf(holds);
  Value fails = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, holds,
                                      e.spread(no, lanes));
  Value failedLanes;
  if (lanes) {
    Type bits = builder.getIntegerType(lanes);
    failedLanes = LLVM::BitcastOp::create(builder, bits,
                                          e.both(fails, maskOf(point.lanes)));
    fails = arith::CmpIOp::create(
        builder, arith::CmpIPredicate::ne, failedLanes,
        arith::ConstantOp::create(builder, builder.getZeroAttr(bits)));
  }
  // Otherwise the sums might be kept in memory, for the sake of the call.
  e.branch(LLVM::ExpectOp::create(builder, fails, no), [&] {
    Point cold = point;
    Value lane = lanes ? LLVM::CountTrailingZerosOp::create(
                             builder, failedLanes.getType(), failedLanes, false)
                       : e.integer(0);
    Values details;
    for (Value detail : check.getDetails()) {
      Value value = valueAt(detail, cold);
      details.push_back(
          lanesOf(value) ? LLVM::ExtractElementOp::create(builder, value, lane)
                         : value);
    }
    reportFailure(check, details);
  });
  Values operands{
      holds, valueAt(check.getValue(), point),
      arith::ConstantOp::create(builder, builder.getZeroAttr(check.getType()))};
  e.unify(operands);
  return arith::SelectOp::create(builder, operands[0], operands[1],
                                 operands[2]);
}

void TileEmitter::reportFailure(prim::CheckOp check, ValueRange details) {
  e.callApi(e.field(worker, offsetof(KilnWorker, api), e.pointerType()),
            offsetof(KilnApi, fail),
            {e.field(worker, offsetof(KilnWorker, frame), e.pointerType()),
             e.integer(static_cast<int64_t>(Code::InvalidArgument)),
             e.globals.text(builder, check.getMessage()),
             e.fill(e.stackArray(details.size()), details)});
}

Value TileEmitter::identityOf(prim::ReduceOp reduce, int64_t lanes) {
  return e.spread(e.reuse(reduce, {},
                          [&] {
                            return arith::getIdentityValue(
                                reduce.getKind(), reduce.getType(), builder,
                                builder.getLoc());
                          }),
                  lanes);
}

Value TileEmitter::accumulate(prim::ReduceOp reduce, Value sum, Point point) {
  int64_t lanes = lanesOf(sum);
  auto operand = [&](Value value) {
    return e.spread(valueAt(value, point), lanes);
  };
  Value term = reduce.getBlock().back().getOperand(0);
  Operation *product = transforms::multiplicationOf(reduce);
  if (!product || isa<arith::MulIOp>(product) ||
      (isa<arith::MulFOp>(product) && !lanes && !isThread))
    return combine(builder, reduce.getKind(), sum, operand(term));
  Value lhs = operand(product->getOperand(0)),
        rhs = operand(product->getOperand(1));
  if (auto dot = dyn_cast<prim::DotOp>(product))
    return addDot(builder, dot, lhs, rhs, sum, target);
  if (!lanes)
    return math::FmaOp::create(builder, lhs, rhs, sum);
  return vector::FMAOp::create(builder, lhs, rhs, sum);
}

TileEmitter::Values TileEmitter::emitNest(const Nest &nest, size_t axis,
                                          ArrayRef<Point> points,
                                          ValueRange sums) {
  if (axis == nest.extents.size())
    return nest.innermost(points, sums);
  prim::ReduceOp reduce = nest.reduce;
  const Dim &extent = nest.extents[axis];
  auto step = [&](const Dim &index, ValueRange carried) {
    return emitNest(nest, axis + 1,
                    at(points, reduce.getBlock().getArgument(axis), index),
                    carried);
  };
  int64_t together = 1;
  bool isInnermost = axis + 1 == reduce.getExtents().size();
  if (isInnermost)
    together = unrollsInnermost(reduce) ? extent.constant()
                                        : stepsPerIteration(reduce);
  if (extent == 0)
    return sums;
  auto iteration = [&](const Dim &number, ValueRange carried) {
    if (isInnermost && lookAhead && reduce->isAncestor(lookAhead->load))
      prefetchAhead(reduce,
                    at(points.front(), reduce.getBlock().getArgument(axis),
                       number * together)
                        .front(),
                    together);
    Values next = carried;
    for (int64_t i = 0; i < together; ++i)
      next = step(number * together + i, next);
    return next;
  };
  Dim count = floorDiv(extent, together);
  Dim steps = together > 1 ? count : stepsOf(nest.extents, axis);
  Dim terms =
      product(nest.extents.drop_front(axis + 1)) * nest.terms * together;
  if (nest.blocks.isBlocked(count, terms))
    return nest.blocks.loop(steps, count, terms, sums, iteration);
  return e.loop(0, steps, count, sums, iteration);
}

void TileEmitter::reduceTogether(prim::ReduceOp reduce,
                                 MutableArrayRef<Point> points) {
  Values initial = llvm::map_to_vector(points, [&](Point &point) {
    return identityOf(reduce, point.lanes.count);
  });
  auto addTerms = [&](ArrayRef<Point> inner, ValueRange carried) {
    Values next;
    for (auto [point, sum] : llvm::zip(inner, carried))
      next.push_back(accumulate(reduce, sum, point));
    return next;
  };
  ArrayRef<Dim> extents = reduce.getExtents();
  BlockedSums blocks(e, reduce, product(extents), initial);
  Values sums = blocks.finish(
      emitNest({reduce, extents, blocks, 1, addTerms}, 0, points, initial));
  for (auto [point, sum] : llvm::zip(points, sums))
    point.values[reduce] = sum;
}

Value TileEmitter::reduceAlongVectors(prim::ReduceOp reduce,
                                      const Point &point) {
  // Enough independent sums to hide the latency of one addition.
  constexpr int64_t kSums = 4;
  int64_t lanes = reductionLanes;
  Dim length = reduce.getExtents().back();
  int64_t numSums = std::clamp<int64_t>(
      transforms::estimate(length, reduce) / lanes, 1, kSums);
  Dim rounds = floorDiv(length, numSums * lanes);
  Dim done = rounds * numSums * lanes;
  Dim rest = length - done, steps = ceilDiv(rest, lanes);
  ArrayRef<Dim> rows = reduce.getExtents().drop_back();
  Values initial(numSums, identityOf(reduce, lanes));
  BlockedSums blocks(e, reduce, product(rows) * (rounds + steps), initial);

  auto addVector = [&](Point inner, const Dim &start, const Dim &active,
                       Value sum) {
    inner.lanes = makeLanes(lanes, active == 1 ? Dim(lanes) : active);
    inner.lanes.active = active;
    inner.indices[reduce.getBlock().getArguments().back()] =
        start + inner.lanes.number;
    Value next = accumulate(reduce, sum, inner), mask = maskOf(inner.lanes);
    return mask ? arith::SelectOp::create(builder, mask, next, sum) : next;
  };
  auto along = [&](const Dim &count, ValueRange sums, BlockedSums::Step step) {
    return blocks.isBlocked(rounds + steps, 1)
               ? blocks.loop(count, count, 1, sums, step)
               : e.loop(0, count, count, sums, step);
  };
  auto addRow = [&](ArrayRef<Point> inner, ValueRange carried) {
    Values sums = along(rounds, carried, [&](const Dim &i, ValueRange old) {
      Values next;
      for (int64_t j = 0; j < numSums; ++j)
        next.push_back(
            addVector(inner[0], (i * numSums + j) * lanes, lanes, old[j]));
      return next;
    });
    return along(steps, sums, [&](const Dim &i, Values next) {
      next[0] = addVector(inner[0], done + i * lanes,
                          min(rest - i * lanes, lanes), next[0]);
      return next;
    });
  };
  Values sums = blocks.finish(emitNest(
      {reduce, rows, blocks, rounds + steps, addRow}, 0, point, initial));

  // Reduce the lanes by combining halves. That keeps the chain of dependent
  // operations short, and needs no fast-math flag.
  auto join = [&](Value a, Value b) {
    return combine(builder, reduce.getKind(), a, b);
  };
  Value total = std::accumulate(sums.begin() + 1, sums.end(), sums[0], join);
  for (int64_t half = lanes / 2; half; half /= 2) {
    auto part = [&](int64_t start) -> Value {
      return vector::ShuffleOp::create(
          builder, total, total,
          llvm::to_vector(llvm::seq(start, start + half)));
    };
    Value low = part(0);
    total = join(low, part(half));
  }
  return vector::ExtractOp::create(builder, total, 0);
}

} // namespace kiln::codegen
