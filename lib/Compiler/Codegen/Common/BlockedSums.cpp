#include "lib/Compiler/Codegen/Common/BlockedSums.h"

#include "lib/Compiler/Passes/Prim/Contraction.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::codegen {
namespace {

/// The terms in a block. A contraction's blocks are longer because its tile has
/// many sums to carry, which is costly beside its cheap terms.
constexpr int64_t kBlock = 256, kBlockOfContraction = 1024;
/// A sum of no more blocks than this is left whole.
constexpr int64_t kFewBlocks = 4;

/// A vector on the stack is aligned only as its elements are.
Value load(ImplicitLocOpBuilder &builder, Type type, Value address) {
  return LLVM::LoadOp::create(builder, type, address,
                              prim::elementBytes(getElementTypeOrSelf(type)));
}

void store(ImplicitLocOpBuilder &builder, Value value, Value address) {
  LLVM::StoreOp::create(builder, value, address,
                        prim::elementBytes(getElementTypeOrSelf(value)));
}

} // namespace

BlockedSums::BlockedSums(Emitter &emitter, prim::ReduceOp reduce,
                         const Dim &terms, ValueRange initial)
    : e(emitter), zeros(initial) {
  int64_t length = transforms::isContraction(prim::enclosingStage(reduce))
                       ? kBlockOfContraction
                       : kBlock;
  if (reduce.getKind() != arith::AtomicRMWKind::addf ||
      isNonNegative(kFewBlocks * length - terms))
    return;
  blockLength = length;
  for (Value zero : zeros)
    lanes = std::max(lanes, lanesOf(zero));
  size_t elements = zeros.size() * std::max<int64_t>(lanes, 1);
  parts = e.stackArray(elements);
  totals = e.stackArray(elements);
  pending = e.fill(e.stackArray(1), e.integer(0));
  hasTotals = e.fill(e.stackArray(1), e.integer(0));
}

bool BlockedSums::isBlocked(const Dim &steps, const Dim &termsPerStep) const {
  auto fits = [&](const Dim &terms) {
    return terms.isConstant() && terms.constant() <= blockLength;
  };
  return blockLength && fits(termsPerStep) && !fits(steps * termsPerStep);
}

Dim BlockedSums::read(Value counter) {
  return e.name(e.field(counter, 0, e.builder.getI64Type()));
}

Value BlockedSums::slot(Value array, Type element, const Dim &number) {
  return e.addressAt(array, element, number * std::max<int64_t>(lanes, 1));
}

BlockedSums::Values BlockedSums::loop(const Dim &steps, const Dim &extent,
                                      const Dim &termsPerStep, ValueRange sums,
                                      Step step) {
  if (!blockLength)
    return e.loop(0, steps, extent, sums, step);
  int64_t most = blockLength / std::max<int64_t>(termsPerStep.constant(), 1);
  Dim blocks = ceilDiv(steps, most);
  return e.loop(0, blocks, blocks, sums, [&](const Dim &block, ValueRange old) {
    Values kept = e.replaceIf(e.allHold(read(pending) - blockLength), old, [&] {
      carry(old);
      e.fill(pending, e.integer(0));
      return zeros;
    });
    // The `max` shows LLVM that the inner loop runs at least once, so it emits
    // no path that skips the loop.
    Dim first = block * most, count = max(min(steps - first, most), 1);
    e.fill(pending, e.emit(read(pending) + count * termsPerStep));
    return e.loop(0, count, most, kept, [&](const Dim &i, ValueRange carried) {
      return step(e.name(e.emit(first + i), extent), carried);
    });
  });
}

void BlockedSums::carry(ValueRange sums) {
  ImplicitLocOpBuilder &builder = e.builder;
  Type element = getElementTypeOrSelf(sums.front()), f64 = builder.getF64Type();
  Type narrow = lanes ? VectorType::get(lanes, element) : element;
  Type wide = lanes ? VectorType::get(lanes, f64) : f64;
  for (auto [i, sum] : llvm::enumerate(sums))
    store(builder, e.spread(sum, lanes),
          slot(parts, element, static_cast<int64_t>(i)));
  Value isFirst = e.allHold(-read(hasTotals));
  Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(wide));
  Dim count = std::ssize(zeros);
  e.loop(0, count, count, [&](const Dim &i) {
    Value part = slot(parts, element, i), total = slot(totals, f64, i);
    Value term = load(builder, narrow, part);
    Value earlier = load(builder, wide, total);
    Value sum = arith::AddFOp::create(
        builder, arith::SelectOp::create(builder, isFirst, zero, earlier),
        narrow == wide ? term : arith::ExtFOp::create(builder, wide, term));
    store(builder, sum, total);
    store(builder,
          narrow == wide ? sum : arith::TruncFOp::create(builder, narrow, sum),
          part);
  });
  e.fill(hasTotals, e.integer(1));
}

BlockedSums::Values BlockedSums::finish(ValueRange sums) {
  if (!blockLength)
    return sums;
  return e.replaceIf(e.allHold(read(hasTotals) - 1), sums, [&] {
    carry(sums);
    Values whole;
    for (Type type : sums.getTypes())
      whole.push_back(
          load(e.builder, type,
               slot(parts, getElementTypeOrSelf(type), std::ssize(whole))));
    return whole;
  });
}

} // namespace kiln::codegen
