#include "dialects/tf/RaggedOps.h"
#include "dialects/tf/ShapeOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Columns.h"
#include "lib/Compiler/Lowering/Shared/Lists.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// A division of items into consecutive rows.
class Rows {
public:
  /// `splits` must already be known to be valid.
  explicit Rows(const Tensor &splits)
      : splits(splits), count(splits.size() - 1), b(&splits.builder()) {}

  static Rows fromSplits(const Tensor &splits) {
    TensorBuilder &b = splits.builder();
    if (splits.rank() != 1)
      b.fail("row splits must be a vector, not of shape ", splits.shape());
    b.require(splits.size() - 1, "row splits cannot be empty");
    requireAscending(b, splits, "row splits");
    return Rows(b.cast(splits, b.builder.getI64Type()));
  }

  static Rows fromLengths(const Tensor &lengths) {
    TensorBuilder &b = lengths.builder();
    return Rows(
        cumulate(b.concat({b.full({1}, lengths.dtype(), 0), lengths}, 0), 0,
                 std::plus<>()));
  }

  static Rows fromRowIds(const Tensor &ids, const Dim &count) {
    if (ids.rank() != 1)
      ids.builder().fail("row ids must be a vector, not of shape ",
                         ids.shape());
    requireAscending(ids.builder(), ids, "row ids");
    return fromLengths(occurrences(ids, count));
  }

  /// Inside an `ElementFn`.
  Scalar start(const Dim &row) const { return splits(row); }
  Scalar length(const Dim &row) const { return splits(row + 1) - splits(row); }

  /// Where the first row starts, and where the last one ends.
  Dim first() const { return splitAt(0); }
  Dim end() const { return splitAt(count); }
  Dim longest() const {
    return greatestOf(*b, {count}, [&](Index row) { return length(row[0]); });
  }

  /// A vector with an element for each item, made from its row and its place in
  /// that. The first row must start at zero.
  Tensor map(Type dtype,
             function_ref<Scalar(const Dim &, const Scalar &)> element) const {
    Tensor rows = rowIds(end());
    return b->map(rows.shape(), dtype, [&](Index i) {
      Dim row = b->indexFrom(rows(i));
      return element(row, b->scalar(i[0], splits.dtype()) - start(row));
    });
  }

  /// The row of each of the first `total` items.
  Tensor rowIds(const Dim &total) const {
    return partitionPoint(*b, {total}, count, [&](Index i, const Dim &row) {
      return splits(row + 1) <= b->scalar(i[0], splits.dtype());
    });
  }

  Tensor splits;
  Dim count;

private:
  Dim splitAt(const Dim &position) const {
    return b->toSize(b->dim(b->take(splits, 0, position), "a row split"));
  }

  TensorBuilder *b;
};

/// Values, and the rows of each ragged dimension from the outermost inwards.
struct Ragged {
  Ragged(SmallVector<Rows, 2> nested, Tensor flat)
      : levels(std::move(nested)), values(std::move(flat)) {
    TensorBuilder &b = values.builder();
    if (values.rank() == 0)
      b.fail("the values of a ragged tensor cannot be a scalar");
    for (auto [i, level] : llvm::enumerate(levels))
      b.require(numItems(i) - level.end(), "the rows of ragged dimension ", i,
                " reach beyond its ", numItems(i), " items");
  }

  Ragged(TensorBuilder &b, ValueRange splits, Value flat)
      : Ragged(llvm::map_to_vector<2>(b.get(splits), Rows::fromSplits),
               b.get(flat)) {}

  Dim numItems(size_t level) const {
    return level + 1 < levels.size() ? levels[level + 1].count : values.dim(0);
  }
  Dims innerShape() const {
    return Dims(ArrayRef(values.shape()).drop_front());
  }

  SmallVector<Rows, 2> levels;
  Tensor values;
};

Scalar rangeLength(const Scalar &start, const Scalar &limit,
                   const Scalar &delta) {
  Type i64 = start.builder().getI64Type();
  Scalar steps =
      start.isFloat()
          ? convert(((limit - start) / delta).apply<math::CeilOp>(), i64)
          : -divide(convert(start, i64) - convert(limit, i64),
                    convert(delta, i64), Rounding::Down);
  return select(select(delta > 0, limit <= start, limit >= start), 0, steps);
}

SmallVector<Tensor> lowerRaggedRange(TensorBuilder &b, tf::RaggedRangeOp op) {
  SmallVector<Tensor> inputs = b.get(op->getOperands());
  std::optional<Dims> shape;
  for (const Tensor &input : inputs)
    if (input.rank() > 0)
      shape = b.requireSameShape(
          input.shape(), shape.value_or(Dims{input.size()}),
          "starts, limits and deltas must be scalars or vectors of one length");
  for (Tensor &input : inputs)
    input = b.broadcast(input, shape.value_or(Dims{1}));
  const Tensor &starts = inputs[0], &limits = inputs[1], &deltas = inputs[2];
  Tensor lengths = b.map(starts.shape(), b.builder.getI64Type(), [&](Index i) {
    return rangeLength(starts(i), limits(i), deltas(i));
  });
  // The bound on each length keeps their sum from overflowing.
  requireAll(
      b, starts.shape(),
      [&](Index i) {
        return (deltas(i) != 0) & isWithin(b, lengths(i), int64_t{1} << 31);
      },
      "the steps of a row are zero, or too many");
  Rows rows = Rows::fromLengths(lengths);
  Tensor values =
      rows.map(starts.dtype(), [&](const Dim &row, const Scalar &place) {
        Scalar delta = deltas(row);
        return starts(row) + convert(place, delta.dtype()) * delta;
      });
  return {b.cast(rows.splits, dtypeOf(op.getRtNestedSplits())), values};
}

SmallVector<Tensor> lowerRaggedGather(TensorBuilder &b, tf::RaggedGatherOp op) {
  Ragged params(b, op.getParamsNestedSplits(), op.getParamsDenseValues());
  Tensor indices = b.get(op.getIndices());
  Type i64 = b.builder.getI64Type();
  SmallVector<Tensor> results;
  for (int64_t axis = 1; axis < indices.rank(); ++axis) {
    Dim count = product(ArrayRef(indices.shape()).take_front(axis));
    results.push_back(b.map({count + 1}, i64, [&](Index i) {
      return b.scalar(i[0] * indices.dim(axis), i64);
    }));
  }
  // The gather checks the indices.
  Tensor picked =
      b.gather(iota(b, params.levels.front().count), flatten(indices), 0, 0);
  for (const Rows &level : params.levels) {
    Rows rows = Rows::fromLengths(b.map(picked.shape(), i64, [&](Index i) {
      return level.length(b.indexFrom(picked(i)));
    }));
    results.push_back(rows.splits);
    picked = rows.map(i64, [&](const Dim &row, const Scalar &place) {
      return level.start(b.indexFrom(picked(row))) + place;
    });
  }
  if (indices.rank() == 0)
    results.erase(results.begin());
  if (results.size() != op.getOutputNestedSplits().size())
    b.fail("OUTPUT_RAGGED_RANK must be ", results.size());
  for (Tensor &splits : results)
    splits = b.cast(splits, dtypeOf(op.getParamsNestedSplits().front()));
  results.push_back(b.gather(params.values, picked, 0, 0));
  return results;
}

SmallVector<Tensor> lowerToSparse(TensorBuilder &b,
                                  tf::RaggedTensorToSparseOp op) {
  Ragged x(b, op.getRtNestedSplits(), op.getRtDenseValues());
  Dim count = x.values.size();
  Tensor dense = unravel(iota(b, count), x.values.shape());
  // The columns of the indices, and the shape, grow from the innermost axis.
  SmallVector<Tensor> columns{
      b.slice(dense, {0, 1}, {count, x.values.rank() - 1})};
  Dims shape = x.innerShape();
  Tensor items = b.take(dense, 1, 0);
  for (size_t i = x.levels.size(); i-- > 0;) {
    const Rows &level = x.levels[i];
    b.require({-level.first(), level.end() - x.numItems(i)},
              "the rows of ragged dimension ", i, " do not cover its items");
    Tensor rows = b.gather(level.rowIds(x.numItems(i)), items, 0, 0);
    Tensor places = items - b.gather(level.splits, rows, 0, 0);
    columns.insert(columns.begin(), b.expandDims(places, 1));
    shape.insert(shape.begin(), level.longest());
    items = rows;
  }
  columns.insert(columns.begin(), b.expandDims(items, 1));
  shape.insert(shape.begin(), x.levels.front().count);
  return {b.concat(columns, 1), flatten(x.values),
          b.fromDims(shape, {std::ssize(shape)}, items.dtype())};
}

SmallVector<Rows, 2> readPartitions(TensorBuilder &b,
                                    tf::RaggedTensorToTensorOp op) {
  SmallVector<Tensor> tensors = b.get(op.getRowPartitionTensors());
  if (tensors.size() != op.getRowPartitionTypes().size())
    b.fail("each row partition needs one type");
  SmallVector<Rows, 2> levels;
  std::optional<Dim> numRows;
  for (auto [tensor, type] : llvm::zip(
           tensors, op.getRowPartitionTypes().getAsValueRange<StringAttr>())) {
    if (type == "FIRST_DIM_SIZE" && !numRows) {
      Dim given = b.dim(tensor, "the number of rows");
      b.require(given, "the number of rows cannot be negative");
      numRows = b.toSize(given);
    } else if (type == "VALUE_ROWIDS" && numRows) {
      levels.push_back(Rows::fromRowIds(tensor, *numRows));
      numRows = tensor.size();
    } else if (type == "ROW_SPLITS") {
      levels.push_back(Rows::fromSplits(tensor));
      b.require(-levels.back().first(), "row splits must start at zero");
      numRows = levels.back().end();
    } else {
      b.fail("'", type, "' is not a type of row partition that can come here");
    }
  }
  if (levels.empty())
    b.fail("there must be at least one ragged dimension");
  return levels;
}

/// A size of -1 becomes the least that holds everything, and so do all if the
/// request is a scalar.
Dims denseShape(TensorBuilder &b, const Ragged &x, const Tensor &request) {
  size_t numRagged = x.levels.size(), rank = numRagged + x.values.rank();
  Dims wanted = request.rank() == 0 ? Dims(rank, -1) : b.dims(request);
  if (request.rank() > 1 || wanted.size() != rank)
    b.fail("shape ", wanted, " does not have rank ", rank);
  Dims shape;
  for (auto [axis, size] : llvm::enumerate(wanted)) {
    b.require(size + 1, "shape ", wanted, " has a size below -1");
    Dim whole = axis == 0             ? x.levels.front().count
                : axis > numRagged    ? x.values.shape()[axis - numRagged]
                : isNonNegative(size) ? size
                                      : x.levels[axis - 1].longest();
    Dim resolved = b.toSize(size + b.isNegative(size) * (whole + 1));
    shape.push_back(axis <= numRagged
                        ? resolved
                        : b.requireEqual(resolved, whole, "shape ", wanted,
                                         " does not fit values of shape ",
                                         x.values.shape()));
  }
  return shape;
}

Tensor lowerToTensor(TensorBuilder &b, tf::RaggedTensorToTensorOp op) {
  Ragged x(readPartitions(b, op), b.get(op.getValues()));
  Dims shape = denseShape(b, x, b.get(op.getShape()));
  Tensor fill = b.broadcast(b.get(op.getDefaultValue()), x.innerShape());
  Type i64 = b.builder.getI64Type();
  return b.map(shape, x.values.dtype(), [&](Index index) {
    // An item that does not exist is -1, and is taken to have no items.
    Scalar item = b.scalar(index[0], i64);
    item = select(isWithin(b, item, x.levels.front().count), item, -1);
    for (auto [i, level] : llvm::enumerate(x.levels)) {
      Scalar start = level.start(b.indexFrom(maximum(item, 0)));
      Scalar end = level.start(b.indexFrom(item + 1));
      Scalar next = start + b.scalar(index[i + 1], i64);
      item = select((next < end) & isWithin(b, next, x.numItems(i)), next, -1);
    }
    Dims source(index.drop_front(x.levels.size()));
    source[0] = b.indexFrom(item);
    return elementOr(x.values, source, source[0],
                     fill(index.take_back(fill.rank())));
  });
}

Compound lowerToVariant(TensorBuilder &b, tf::RaggedTensorToVariantOp op) {
  Type i64 = b.builder.getI64Type();
  SmallVector<Tensor> parts;
  Tensor values = b.get(op.getRtDenseValues());
  SmallVector<Rows, 2> levels;
  if (!op.getRtNestedSplits().empty())
    levels = Ragged(b, op.getRtNestedSplits(), op.getRtDenseValues()).levels;
  for (const Rows &level : levels)
    parts.push_back(
        b.map({level.count}, i64, [&](Index i) { return level.length(i[0]); }));
  parts.push_back(values);
  if (!op.getBatchedInput())
    return {Compound::Ragged, {parts.begin(), parts.end()}};

  Dim count = levels.empty() ? values.dim(b.axis(0, values.rank()))
                             : levels.front().count;
  Compound list = makeColumns(count);
  list.kind = Compound::Ragged;
  list.parts.emplace_back(makeList(b, i64, count, Dims()));
  if (levels.empty())
    list.parts.emplace_back(TensorList{values.dtype(), count, values});
  // Where each row of the batch starts among the items of a level.
  Tensor starts = iota(b, count + 1);
  for (auto [level, items] : llvm::zip(levels, llvm::drop_begin(parts))) {
    Rows runs(starts = b.gather(level.splits, starts, 0, 0));
    list.parts.emplace_back(splitRuns(
        b, items,
        b.map({count}, i64, [&](Index i) { return runs.length(i[0]); })));
  }
  return list;
}

SmallVector<Tensor> lowerFromVariant(TensorBuilder &b,
                                     tf::RaggedTensorFromVariantOp op) {
  Lowered value = b.getAny(op.getEncodedRagged());
  const auto *encoded = std::get_if<Compound>(&value);
  if (!encoded || encoded->kind != Compound::Ragged || encoded->depth > 1)
    b.fail("the input is not a ragged tensor or a vector of them");
  SmallVector<Tensor> parts;
  for (const Lowered &part : llvm::drop_begin(encoded->parts, encoded->depth)) {
    if (const auto *tensor = std::get_if<Tensor>(&part)) {
      parts.push_back(*tensor);
    } else if (const auto *list = std::get_if<TensorList>(&part)) {
      auto [rows, lengths] = joinRuns(b, resize(b, *list, encoded->size));
      if (parts.empty())
        parts.push_back(lengths);
      parts.push_back(rows);
    } else {
      b.unsupported("ragged tensors that differ in rank are not supported");
    }
  }
  if (parts.size() != op->getNumResults() ||
      parts.back().dtype() != dtypeOf(op.getOutputDenseValues()))
    b.fail("the input has ragged rank ", parts.size() - 1, " and holds ",
           parts.back().dtype());
  for (auto [part, splits] : llvm::zip(parts, op.getOutputNestedSplits()))
    part = b.cast(Rows::fromLengths(part).splits, dtypeOf(splits));
  return parts;
}

Tensor lowerVariantShape(TensorBuilder &b, tf::ShapeOp op) {
  Lowered value = b.getAny(op.getInput());
  const auto *encoded = std::get_if<Compound>(&value);
  Dims shape;
  if (encoded && encoded->kind == Compound::Ragged && encoded->depth)
    shape.push_back(encoded->size);
  return b.fromSizes(shape, {std::ssize(shape)}, dtypeOf(op));
}

Tensor lowerBincount(TensorBuilder &b, tf::RaggedBincountOp op) {
  Ragged x(b, op.getSplits(), op.getValues());
  const Rows &rows = x.levels.front();
  Tensor values = flatten(x.values);
  b.require({-rows.first(), rows.end() - values.size()},
            "the rows do not cover the ", values.size(), " values");
  return countBins(rows.rowIds(values.size()), values, rows.count,
                   b.get(op.getSize(), 0, "size"), b.get(op.getWeights()),
                   op.getBinaryOutput());
}

} // namespace

void addRaggedLowerings(Lowerings &lowerings) {
  lowerings.add<tf::RaggedRangeOp>(lowerRaggedRange);
  lowerings.add<tf::RaggedGatherOp>(lowerRaggedGather);
  lowerings.add<tf::RaggedTensorToSparseOp>(lowerToSparse);
  lowerings.add<tf::RaggedTensorToTensorOp>(lowerToTensor);
  lowerings.add<tf::RaggedTensorToVariantOp>(lowerToVariant);
  lowerings.add<tf::RaggedTensorFromVariantOp>(lowerFromVariant);
  lowerings.addForVariants<tf::ShapeOp>(lowerVariantShape);
  lowerings.add<tf::RaggedBincountOp>(lowerBincount);
}

} // namespace kiln::lowering
