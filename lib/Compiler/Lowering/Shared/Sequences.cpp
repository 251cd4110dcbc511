#include "lib/Compiler/Lowering/Shared/Sequences.h"

#include "lib/Compiler/Passes/Prim/Stages.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// The number of bits in `size`.
Dim bitWidthOf(TensorBuilder &b, const Dim &size) {
  if (size.isConstant())
    return llvm::bit_width(static_cast<uint64_t>(size.constant()));
  Type i64 = b.builder.getI64Type();
  return countOf(b, {63}, [&](Index bit) {
    return (b.scalar(size, i64) >> b.scalar(bit[0], i64)) != 0;
  });
}

} // namespace

Dim countOf(TensorBuilder &b, const Dims &extents, ElementFn holds) {
  if (product(extents) == 0)
    return 0;
  Type i64 = b.builder.getI64Type();
  Tensor count = b.map({}, i64, [&](Index) {
    return b.reduce(Combiner::Sum, extents,
                    [&](Index index) { return convert(holds(index), i64); });
  });
  return b.toSize(b.dim(count, "a count"));
}

Dim greatestOf(TensorBuilder &b, const Dims &extents, ElementFn element) {
  if (product(extents) == 0)
    return 0;
  Type i64 = b.builder.getI64Type();
  Tensor greatest = b.map({}, i64, [&](Index) {
    return maximum(
        b.reduce(Combiner::Max, extents,
                 [&](Index index) { return convert(element(index), i64); }),
        0);
  });
  return b.toSize(b.dim(greatest, "a size"));
}

void requireAscending(TensorBuilder &b, const Tensor &vector, StringRef role) {
  requireAll(
      b, vector.shape(),
      [&](Index i) {
        return vector(i) >= elementOr(vector, i[0] - 1, i[0] - 1, 0);
      },
      role, " must be sorted and not negative");
}

Scalar elementOr(const Tensor &tensor, Index index, ArrayRef<Dim> conditions,
                 const Scalar &otherwise) {
  TensorBuilder &b = tensor.builder();
  Scalar element =
      tensor.padded(index, conditions, numberAttr(tensor.dtype(), 0));
  for (const Dim &condition : conditions)
    if (!isNonNegative(condition))
      element = select(b.scalar(condition, b.builder.getI64Type()) < 0,
                       otherwise, element);
  return element;
}

Tensor iota(TensorBuilder &b, const Dim &count) {
  Type i64 = b.builder.getI64Type();
  return b.map({count}, i64, [&](Index i) { return b.scalar(i[0], i64); });
}

Tensor flatten(const Tensor &tensor) {
  return tensor.builder().reshape(tensor, {tensor.size()});
}

Tensor unravel(const Tensor &offsets, const Dims &shape) {
  TensorBuilder &b = offsets.builder();
  Type i64 = b.builder.getI64Type();
  return b.map({offsets.size(), std::ssize(shape)}, i64, [&](Index index) {
    Dims coordinates = delinearize(b.indexFrom(offsets(index[0])), shape);
    Scalar wanted = b.scalar(index[1], i64), result = b.number(0, i64);
    for (auto [axis, coordinate] : llvm::enumerate(coordinates))
      result = select(wanted == static_cast<double>(axis),
                      b.scalar(coordinate, i64), result);
    return result;
  });
}

Tensor cumulate(const Tensor &tensor, int64_t axis, Combine combine,
                const ScanOptions &options) {
  TensorBuilder &b = tensor.builder();
  Dims extents = tensor.shape();
  std::rotate(extents.begin(), extents.begin() + axis,
              extents.begin() + axis + 1);
  auto update = [&](Index index, ElementFn soFar) {
    auto at = [&](const Dim &step) {
      Dims position(index.drop_front());
      position.insert(position.begin() + axis,
                      options.reverse ? extents[0] - 1 - step : step);
      return position;
    };
    Dims here = at(index[0]), before = at(max(index[0] - 1, 0));
    Scalar next = tensor(options.exclusive ? before : here);
    Scalar first = options.exclusive ? Scalar(options.identity) : next;
    Scalar isFirst = b.scalar(index[0], b.builder.getI64Type()) == 0;
    return Update{here, select(isFirst, first, combine(soFar(before), next))};
  };
  return b.scan(b.empty(tensor.shape(), tensor.dtype()), extents, update);
}

Tensor runningSum(const Tensor &tensor, int64_t axis,
                  const ScanOptions &options) {
  constexpr int64_t kPart = 4096, kMinParts = 16, kEnoughColumns = 64;
  TensorBuilder &b = tensor.builder();
  Dim length = tensor.dim(axis), parts = ceilDiv(length, kPart);
  Dim outer = product(Index(tensor.shape()).take_front(axis)),
      inner = product(Index(tensor.shape()).drop_front(axis + 1));
  if (!isNonNegative(parts - kMinParts) ||
      isNonNegative(outer * inner - kEnoughColumns) ||
      !tensor.dtype().isIntOrFloat())
    return cumulate(tensor, axis, std::plus<>(), options);
  auto turn = [&](const Dim &step) {
    return options.reverse ? length - 1 - step : step;
  };
  Tensor whole = b.reshape(tensor, {outer, length, inner});
  Tensor terms =
      b.map({outer, parts, kPart, inner}, tensor.dtype(), [&](Index i) {
        Dim step = i[1] * kPart + i[2] - (options.exclusive ? 1 : 0);
        return whole.padded({i[0], turn(step), i[3]}, {step, length - 1 - step},
                            numberAttr(tensor.dtype(), 0));
      });
  Tensor within = cumulate(terms, 2, std::plus<>());
  Tensor before = cumulate(b.take(within, 2, kPart - 1), 1, std::plus<>(),
                           {.exclusive = true});
  Tensor sums = b.map(whole.shape(), tensor.dtype(), [&](Index i) {
    Dim step = turn(i[1]);
    return before({i[0], floorDiv(step, kPart), i[2]}) +
           within((i[0] * parts * kPart + step) * inner + i[2]);
  });
  return b.reshape(sums, tensor.shape());
}

/// Packs "is not zero" into words of 32 bits, and keeps a running count for
/// each word rather than each element, which keeps the tables small.
Tensor nonZeroOffsets(const Tensor &tensor) {
  constexpr int64_t kBits = 32;
  TensorBuilder &b = tensor.builder();
  Type i32 = b.builder.getI32Type(), i64 = b.builder.getI64Type();
  Tensor flat = flatten(tensor);
  Dim size = flat.size(), numWords = ceilDiv(size, kBits);
  Tensor words = b.map({numWords}, i32, [&](Index word) {
    return b.reduce(Combiner::Sum, {kBits}, [&](Index bit) {
      Dim offset = word[0] * kBits + bit[0];
      Scalar element =
          flat.padded(offset, size - 1 - offset, numberAttr(flat.dtype(), 0));
      return convert(element != 0, i32) << b.scalar(bit[0], i32);
    });
  });
  auto countBits = [&](const Scalar &word) {
    return convert(word.apply<math::CtPopOp>(), i64);
  };
  auto countOfWord = [&](Index word) { return countBits(words(word)); };
  Dim count = countOf(b, {numWords}, countOfWord);
  Tensor starts =
      runningSum(b.map({numWords}, i64, countOfWord), 0, {.exclusive = true});
  // Every element stores its offset, with no branch. The offset of a zero is
  // overwritten by the next element's, or lands in the spare last slot.
  Tensor offsets =
      b.scan(b.empty({count + 1}, i64), {size}, [&](Index i, ElementFn) {
        Dim word = floorDiv(i[0], kBits);
        Scalar earlier =
            ~(b.number(-1, i32) << b.scalar(mod(i[0], kBits), i32));
        Scalar slot = starts(word) + countBits(words(word) & earlier);
        return Update{{b.indexFrom(slot)}, b.scalar(i[0], i64)};
      });
  if (auto scatter = offsets.value().getDefiningOp<prim::ScatterOp>())
    scatter->setAttr(transforms::kRunsAttr, b.builder.getUnitAttr());
  return b.resize(offsets, count);
}

Tensor occurrences(const Tensor &ids, const Dim &count) {
  TensorBuilder &b = ids.builder();
  Type i64 = b.builder.getI64Type();
  return scatterRows(b, b.full({count}, i64, 0), ids, b.full({}, i64, 1),
                     std::plus<>());
}

Tensor countBins(const Tensor &rows, const Tensor &values, const Dim &count,
                 const Tensor &size, const Tensor &weights, bool binary) {
  TensorBuilder &b = values.builder();
  Type i64 = b.builder.getI64Type();
  Dim width = b.sizes(size)[0], given = weights.size();
  b.require(-isNonZero(given) * isNonZero(given - values.size()),
            "weights of shape ", weights.shape(), " do not fit ", values.size(),
            " values");
  requireAll(
      b, values.shape(), [&](Index index) { return values(index) >= 0; },
      "the values cannot be negative");
  Tensor bins = b.map(values.shape(), i64, [&](Index i) {
    Scalar value = convert(values(i), i64);
    return select(isWithin(b, value, width),
                  rows(i) * b.scalar(width, i64) + value, -1);
  });
  Tensor flat = flatten(weights);
  Tensor amounts = b.map(values.shape(), weights.dtype(), [&](Index i) {
    return binary || given == 0 ? b.number(1, weights.dtype())
                                : elementOr(flat, i, given - 1 - i[0], 1);
  });
  Tensor totals =
      scatterRows(b,
                  b.full({count * width},
                         b.accumulatorOf(weights.dtype(), values.size()), 0),
                  bins, amounts, std::plus<>(), BadIndices::Ignore);
  if (binary)
    totals = b.elementwise([](Scalar x) { return minimum(x, 1); }, totals);
  return b.reshape(b.cast(totals, weights.dtype()), {count, width});
}

Tensor partitionPoint(TensorBuilder &b, const Dims &shape, const Dim &length,
                      function_ref<Scalar(Index, const Dim &)> precedes) {
  Type i64 = b.builder.getI64Type();
  Dims extents = shape;
  extents.insert(extents.begin(), bitWidthOf(b, length));
  // Each step decides one bit of the answer, from the highest down.
  auto update = [&](Index index, ElementFn soFar) {
    Index here = index.drop_front();
    Scalar found = soFar(here), limit = b.scalar(length, i64);
    Scalar tried = found + (1 << b.scalar(extents[0] - 1 - index[0], i64));
    Dim last = b.indexFrom(minimum(tried, limit) - 1);
    return Update{Dims(here), select((tried <= limit) & precedes(here, last),
                                     tried, found)};
  };
  return b.scan(b.full(shape, i64, 0), extents, update);
}

Tensor orderOfRows(const Tensor &matrix) {
  TensorBuilder &b = matrix.builder();
  Type i64 = b.builder.getI64Type();
  return b.callHost("OrderOfRows", b.cast(matrix, i64),
                    HostResult{{matrix.dim(0)}, i64})[0];
}

Groups::Groups(const Tensor &matrix) {
  TensorBuilder &b = matrix.builder();
  Type i64 = b.builder.getI64Type();
  Tensor order = orderOfRows(matrix), sorted = b.gather(matrix, order, 0, 0);
  Tensor isFirst = b.map(order.shape(), i64, [&](Index i) {
    Scalar changes = b.reduce(Combiner::Sum, {matrix.dim(1)}, [&](Index j) {
      return convert(sorted({i[0], j[0]}) != sorted({max(i[0] - 1, 0), j[0]}),
                     i64);
    });
    return (changes != 0) | (b.scalar(i[0], i64) == 0);
  });
  firsts = b.gather(order, nonZeroOffsets(isFirst), 0, 0);
  Tensor numbers =
      b.elementwise([](Scalar n) { return n - 1; }, runningSum(isFirst, 0));
  ids = scatterRows(b, b.full(order.shape(), i64, 0), order, numbers, replace);
}

Tensor invertPermutation(const Tensor &permutation) {
  TensorBuilder &b = permutation.builder();
  Tensor inverse =
      scatterRows(b, b.full(permutation.shape(), b.builder.getI64Type(), -1),
                  permutation, iota(b, permutation.size()), replace);
  requireAll(
      b, inverse.shape(), [&](Index i) { return inverse(i) >= 0; },
      "a permutation cannot hold a value twice");
  return inverse;
}

} // namespace kiln::lowering
