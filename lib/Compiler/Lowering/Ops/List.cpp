#include "dialects/tf/ListOps.h"
#include "dialects/tf/MathOps.h"
#include "dialects/tf/ShapeOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Lists.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

Dim lengthFrom(TensorBuilder &b, Value operand) {
  Dim length = b.dim(b.get(operand), "the length");
  b.require(length, "a list cannot have ", length, " items");
  return b.toSize(length);
}

void requireInside(TensorBuilder &b, const TensorList &list, const Dim &index) {
  b.require({index, list.length - 1 - index}, "index ", index,
            " is outside a list of ", list.length, " items");
}

/// The list that an op reads, whose operand `shape` tells that of the items.
TensorList listToRead(TensorBuilder &b, Value handle, Value shape,
                      Value result) {
  return withItems(b, getList(b, handle, dtypeOf(result)),
                   partialShape(b, shape));
}

TensorList setItem(TensorBuilder &b, const TensorList &list, const Dim &index,
                   const Tensor &item) {
  requireInside(b, list, index);
  return writeRows(b, list, b.expandDims(item, 0),
                   [&](const Dim &) { return index; });
}

TensorList lowerEmpty(TensorBuilder &b, tf::EmptyTensorListOp op) {
  TensorList list = makeList(b, op.getElementDtype(), 0,
                             partialShape(b, op.getElementShape()));
  list.capacity = b.dim(b.get(op.getMaxNumElements()), "max_num_elements");
  return list;
}

TensorList lowerReserve(TensorBuilder &b, tf::TensorListReserveOp op) {
  return makeList(b, op.getElementDtype(), lengthFrom(b, op.getNumElements()),
                  partialShape(b, op.getElementShape()));
}

TensorList lowerFromTensor(TensorBuilder &b, tf::TensorListFromTensorOp op) {
  Tensor items = b.get(op.getTensor());
  PartialShape declared = partialShape(b, op.getElementShape());
  requireFits(b, rowShapeOf(items), declared);
  return {items.dtype(), items.dim(0), items, declared};
}

Tensor lowerStack(TensorBuilder &b, tf::TensorListStackOp op) {
  Tensor rows =
      readRows(b, listToRead(b, op.getInputHandle(), op.getElementShape(), op));
  requireFits(b, rowShapeOf(rows), partialShape(b, op.getElementShape()));
  auto expected = static_cast<int64_t>(op.getNumElements());
  if (expected < 0)
    return rows;
  b.requireEqual(rows.dim(0), expected, "the list has ", rows.dim(0),
                 " items, not ", expected);
  return b.reshape(rows, chain({Dim(expected), rowShapeOf(rows)}));
}

Tensor lowerGather(TensorBuilder &b, tf::TensorListGatherOp op) {
  return readRows(b,
                  listToRead(b, op.getInputHandle(), op.getElementShape(), op),
                  b.get(op.getIndices(), 1, "the indices"));
}

Tensor lowerGetItem(TensorBuilder &b, tf::TensorListGetItemOp op) {
  TensorList list =
      listToRead(b, op.getInputHandle(), op.getElementShape(), op);
  Dim index = b.dim(b.get(op.getIndex()), "the index");
  requireInside(b, list, index);
  return readItem(b, list, index, partialShape(b, op.getElementShape()));
}

TensorList lowerSetItem(TensorBuilder &b, tf::TensorListSetItemOp op) {
  Tensor item = b.get(op.getItem());
  TensorList list = getList(b, op.getInputHandle(), item.dtype());
  Dim index = b.dim(b.get(op.getIndex()), "the index");
  if (op.getResizeIfIndexOutOfBounds())
    list = resize(b, list, b.toSize(max(list.length, index + 1)));
  return setItem(b, list, index, item);
}

TensorList lowerPushBack(TensorBuilder &b, tf::TensorListPushBackOp op) {
  Tensor item = b.get(op.getTensor());
  TensorList list = getList(b, op.getInputHandle(), item.dtype());
  b.require((1 - b.isNegative(list.capacity)) *
                (list.capacity - list.length - 1),
            "the list is full, with ", list.length, " items");
  return setItem(b, resize(b, list, list.length + 1), list.length, item);
}

std::vector<Lowered> lowerPopBack(TensorBuilder &b,
                                  tf::TensorListPopBackOp op) {
  TensorList list =
      listToRead(b, op.getInputHandle(), op.getElementShape(), op.getTensor());
  b.require(list.length - 1, "the list is empty");
  Tensor item = readItem(b, list, list.length - 1, std::nullopt);
  return {resize(b, list, list.length - 1), item};
}

/// The list grows to hold the greatest index.
TensorList scatter(TensorBuilder &b, const TensorList &list, const Tensor &rows,
                   Value operand) {
  Tensor indices = b.get(operand, 1, "the indices");
  rowShapeOf(rows);
  b.requireEqual(indices.dim(0), rows.dim(0), "there are ", indices.dim(0),
                 " indices for ", rows.dim(0), " rows");
  auto extreme = [&](Combiner combiner) {
    return b.dim(b.reduce(combiner, indices, 0, DropDims), "an index");
  };
  b.require(extreme(Combiner::Min), "an index is negative");
  Dim length = b.toSize(max(list.length, extreme(Combiner::Max) + 1));
  return writeRows(b, resize(b, list, length), rows,
                   [&](const Dim &row) { return b.indexFrom(indices(row)); });
}

TensorList lowerScatter(TensorBuilder &b, tf::TensorListScatterV2Op op) {
  Tensor rows = b.get(op.getTensor());
  Dim wanted = b.dim(b.get(op.getNumElements()), "num_elements");
  b.require(wanted + 1, "a list cannot have ", wanted, " items");
  TensorList list = scatter(b,
                            makeList(b, rows.dtype(), b.toSize(max(wanted, 0)),
                                     partialShape(b, op.getElementShape())),
                            rows, op.getIndices());
  b.require((1 - b.isNegative(wanted)) * (wanted - list.length),
            "an index is outside a list of ", wanted, " items");
  return list;
}

/// Where each of some runs ends.
Tensor endsOf(TensorBuilder &b, const Tensor &lengths) {
  return b.scan(lengths, {max(lengths.dim(0) - 1, 0)},
                [&](Index i, ElementFn soFar) {
                  return Update{{i[0] + 1}, soFar(i[0]) + soFar(i[0] + 1)};
                });
}

TensorList lowerSplit(TensorBuilder &b, tf::TensorListSplitOp op) {
  Tensor rows = b.get(op.getTensor()),
         lengths = b.get(op.getLengths(), 1, "the lengths");
  Dims rest = rowShapeOf(rows);
  auto fold = [&](Combiner combiner) {
    return b.dim(b.reduce(combiner, lengths, 0, DropDims), "a length");
  };
  Dim longest = b.toSize(max(fold(Combiner::Max), 0)),
      total = fold(Combiner::Sum);
  b.require({fold(Combiner::Min), rows.dim(0) - longest, total - rows.dim(0),
             rows.dim(0) - total},
            "the lengths do not cut up ", rows.dim(0), " rows");
  Tensor ends = endsOf(b, lengths);
  TensorList list{rows.dtype(), lengths.dim(0)};
  list.items =
      b.map(chain({list.length, chain({longest, rest})}), list.dtype,
            [&](Index index) {
              Dim length = b.indexFrom(lengths(index[0]));
              return rows.padded(
                  chain({b.indexFrom(ends(index[0])) - length + index[1],
                         index.drop_front(2)}),
                  length - 1 - index[1], numberAttr(list.dtype, 0));
            });
  list.itemSizes =
      b.insert(itemSizesOf(b, list), b.expandDims(lengths, 1), {0, 0});
  list.raggedAxes = 1;
  return list;
}

SmallVector<Tensor> lowerConcat(TensorBuilder &b, tf::TensorListConcatV2Op op) {
  TensorList list = getList(b, op.getInputHandle(), dtypeOf(op.getTensor()));
  PartialShape shape = partialShape(b, op.getElementShape());
  if (!list.items && list.length != 0 && b.get(op.getLeadingDims()).size() != 0)
    b.unsupported(
        "leading_dims for items that were never written is not supported");
  if (shape && !shape->empty() && list.length == 0)
    shape->front() = max(shape->front(), 0);
  list = withItems(b, list, shape);
  if (list.items.rank() < 2)
    b.fail("scalars cannot be concatenated");
  Tensor lengths = b.elementwise([](Scalar size) { return maximum(size, 0); },
                                 b.take(itemSizesOf(b, list), 1, 0));
  Dims rest(ArrayRef(list.items.shape()).drop_front(2));
  if (!list.itemSizes)
    return {
        b.reshape(list.items, chain({list.length * list.items.dim(1), rest})),
        lengths};

  // Only the first axis may differ. Reading the rest as rows checks that.
  TensorList tails = list;
  tails.itemSizes = b.insert(
      list.itemSizes, b.full({list.length, 1}, lengths.dtype(), 0), {0, 0});
  tails.raggedAxes &= ~uint64_t{1};
  Tensor items = readRows(b, tails), ends = endsOf(b, lengths);
  Dim total = b.toSize(
      b.dim(b.reduce(Combiner::Sum, lengths, 0, DropDims), "a length"));
  Tensor owners =
      partitionPoint(b, {total}, list.length, [&](Index row, const Dim &item) {
        return ends(item) <= b.scalar(row[0], lengths.dtype());
      });
  Tensor joined =
      b.map(chain({total, ArrayRef(items.shape()).drop_front(2)}), list.dtype,
            [&](Index index) {
              Dim item = b.indexFrom(owners(index[0]));
              Dim start = b.indexFrom(ends(item) - lengths(item));
              return items(
                  chain({item, chain({index[0] - start, index.drop_front()})}));
            });
  return {joined, lengths};
}

Tensor lowerElementShape(TensorBuilder &b, tf::TensorListElementShapeOp op) {
  PartialShape shape = b.getList(op.getInputHandle()).declaredShape;
  return shape ? b.fromDims(*shape, {static_cast<int64_t>(shape->size())},
                            dtypeOf(op))
               : b.fromDims({-1}, {}, dtypeOf(op));
}

Lowered zerosLike(TensorBuilder &b, Lowered value) {
  if (auto *tensor = std::get_if<Tensor>(&value))
    return b.full(tensor->shape(), tensor->dtype(), 0);
  if (auto *list = std::get_if<TensorList>(&value); list && list->items)
    list->items = b.full(list->items.shape(), list->dtype, 0);
  if (auto *optional = std::get_if<Optional>(&value))
    for (Lowered &component : llvm::drop_begin(optional->parts))
      component = zerosLike(b, component);
  return value;
}

TensorList lowerAddN(TensorBuilder &b, tf::AddNOp op) {
  TensorList sum = b.getList(op.getInputs().front());
  for (Value input : op.getInputs().drop_front()) {
    TensorList next = getList(b, input, sum.dtype);
    b.requireEqual(sum.length, next.length, "lists of ", sum.length, " and ",
                   next.length, " items cannot be added");
    if (!sum.items || !next.items) {
      sum = sum.items ? sum : next;
      continue;
    }
    // Each list may have had items of one shape written, and others not at all.
    admit(b, sum, rowShapeOf(next.items));
    Dims shape = sum.items.shape();
    if (sum.itemSizes || next.itemSizes)
      sum.itemSizes =
          b.elementwise(maximum, itemSizesOf(b, sum), itemSizesOf(b, next));
    sum.raggedAxes |= next.raggedAxes;
    sum.items = sum.items + reframe(b, next.items, shape);
  }
  return sum;
}

} // namespace

void addListLowerings(Lowerings &lowerings) {
  lowerings.add<tf::EmptyTensorListOp>(lowerEmpty);
  lowerings.add<tf::TensorListReserveOp>(lowerReserve);
  lowerings.add<tf::TensorListFromTensorOp>(lowerFromTensor);
  lowerings.add<tf::TensorListStackOp>(lowerStack);
  lowerings.add<tf::TensorListGatherOp>(lowerGather);
  lowerings.add<tf::TensorListGetItemOp>(lowerGetItem);
  lowerings.add<tf::TensorListSetItemOp>(lowerSetItem);
  lowerings.add<tf::TensorListPushBackOp>(lowerPushBack);
  lowerings.add<tf::TensorListPopBackOp>(lowerPopBack);
  lowerings.add<tf::TensorListScatterV2Op>(lowerScatter);
  lowerings.add<tf::TensorListSplitOp>(lowerSplit);
  lowerings.add<tf::TensorListConcatV2Op>(lowerConcat);
  lowerings.add<tf::TensorListElementShapeOp>(lowerElementShape);
  lowerings.add<tf::TensorListScatterIntoExistingListOp>(
      [](TensorBuilder &b, auto op) {
        Tensor rows = b.get(op.getTensor());
        return scatter(b, getList(b, op.getInputHandle(), rows.dtype()), rows,
                       op.getIndices());
      });
  lowerings.add<tf::TensorListResizeOp>([](TensorBuilder &b, auto op) {
    return resize(b, b.getList(op.getInputHandle()),
                  lengthFrom(b, op.getSize()));
  });
  lowerings.add<tf::TensorListLengthOp>([](TensorBuilder &b, auto op) {
    return b.fromDims({b.getList(op.getInputHandle()).length}, {}, dtypeOf(op));
  });
  lowerings.addForVariants<tf::AddNOp>(lowerAddN);
  lowerings.addForVariants<tf::ZerosLikeOp>(
      [](TensorBuilder &b, tf::ZerosLikeOp op) {
        return zerosLike(b, b.getAny(op.getX()));
      });
}

} // namespace kiln::lowering
