#include "dialects/tf/ListOps.h"
#include "dialects/tf/MathOps.h"
#include "dialects/tf/ShapeOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Columns.h"
#include "lib/Compiler/Lowering/Shared/Lists.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

Dim lengthFrom(TensorBuilder &b, Value operand) {
  Dim length = b.dim(b.get(operand), "the length");
  b.require(length, "a list cannot have ", length, " items");
  return b.toSize(length);
}

void requireInside(TensorBuilder &b, const Dim &length, const Dim &index) {
  b.require({index, length - 1 - index}, "index ", index,
            " is outside a list of ", length, " items");
}

bool isVariant(Value value) { return isa<tf::VariantType>(dtypeOf(value)); }

/// The operand, unless it is a `TensorList`. `item` is what the op gives.
std::optional<Compound> columnsOf(TensorBuilder &b, Value handle, Value item) {
  if (!isVariant(item) && !std::holds_alternative<Compound>(b.getAny(handle)))
    return std::nullopt;
  Compound list = getColumns(b, handle);
  if (isVariant(item) == (list.kind == Compound::AnyRank) ||
      (!isVariant(item) && list.dtype != dtypeOf(item)))
    b.fail("the list does not hold ", dtypeOf(item));
  return list;
}

/// The list that an op reads, whose operand `shape` tells that of the items.
TensorList listToRead(TensorBuilder &b, Value handle, Value shape,
                      Value result) {
  return withItems(b, getList(b, handle, dtypeOf(result)),
                   partialShape(b, shape));
}

TensorList setItem(TensorBuilder &b, const TensorList &list, const Dim &index,
                   const Tensor &item) {
  requireInside(b, list.length, index);
  return writeRows(b, list, b.expandDims(item, 0),
                   [&](const Dim &) { return index; });
}

Lowered lowerEmpty(TensorBuilder &b, tf::EmptyTensorListOp op) {
  if (isa<tf::VariantType>(op.getElementDtype()))
    return makeColumns(0);
  TensorList list = makeList(b, op.getElementDtype(), 0,
                             partialShape(b, op.getElementShape()));
  list.capacity = b.dim(b.get(op.getMaxNumElements()), "max_num_elements");
  return list;
}

Lowered lowerReserve(TensorBuilder &b, tf::TensorListReserveOp op) {
  Dim length = lengthFrom(b, op.getNumElements());
  if (isa<tf::VariantType>(op.getElementDtype()))
    return makeColumns(length);
  return makeList(b, op.getElementDtype(), length,
                  partialShape(b, op.getElementShape()));
}

/// A vector of variants is held as a list of them is.
Lowered lowerFromTensor(TensorBuilder &b, tf::TensorListFromTensorOp op) {
  if (isVariant(op.getTensor()))
    return getColumns(b, op.getTensor());
  Tensor items = b.get(op.getTensor());
  PartialShape declared = partialShape(b, op.getElementShape());
  requireFits(b, rowShapeOf(items), declared);
  return TensorList{items.dtype(), items.dim(0), items, declared};
}

Lowered lowerStack(TensorBuilder &b, tf::TensorListStackOp op) {
  if (auto list = columnsOf(b, op.getInputHandle(), op))
    return isVariant(op) ? *list : readRowsOfAnyRank(b, *list, {});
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

Lowered lowerGather(TensorBuilder &b, tf::TensorListGatherOp op) {
  Tensor indices = b.get(op.getIndices(), 1, "the indices");
  if (auto list = columnsOf(b, op.getInputHandle(), op); list && !isVariant(op))
    return readRowsOfAnyRank(b, *list, indices);
  return readRows(
      b, listToRead(b, op.getInputHandle(), op.getElementShape(), op), indices);
}

Lowered lowerGetItem(TensorBuilder &b, tf::TensorListGetItemOp op) {
  Dim index = b.dim(b.get(op.getIndex()), "the index");
  if (auto list = columnsOf(b, op.getInputHandle(), op)) {
    requireInside(b, list->size, index);
    return readVariant(b, *list, index);
  }
  TensorList list =
      listToRead(b, op.getInputHandle(), op.getElementShape(), op);
  requireInside(b, list.length, index);
  return readItem(b, list, index, partialShape(b, op.getElementShape()));
}

Lowered lowerSetItem(TensorBuilder &b, tf::TensorListSetItemOp op) {
  Dim index = b.dim(b.get(op.getIndex()), "the index");
  if (auto list = mixRanks(b, op.getInputHandle(), op.getItem())) {
    if (op.getResizeIfIndexOutOfBounds())
      list->size = b.toSize(max(list->size, index + 1));
    requireInside(b, list->size, index);
    return writeVariant(b, *list, index, b.getAny(op.getItem()));
  }
  Tensor item = b.get(op.getItem());
  TensorList list = getList(b, op.getInputHandle(), item.dtype());
  if (op.getResizeIfIndexOutOfBounds())
    list = resize(b, list, b.toSize(max(list.length, index + 1)));
  return setItem(b, list, index, item);
}

Lowered lowerPushBack(TensorBuilder &b, tf::TensorListPushBackOp op) {
  if (auto list = mixRanks(b, op.getInputHandle(), op.getTensor())) {
    Dim last = std::exchange(list->size, list->size + 1);
    return writeVariant(b, *list, last, b.getAny(op.getTensor()));
  }
  Tensor item = b.get(op.getTensor());
  TensorList list = getList(b, op.getInputHandle(), item.dtype());
  b.require((1 - b.isNegative(list.capacity)) *
                (list.capacity - list.length - 1),
            "the list is full, with ", list.length, " items");
  return setItem(b, resize(b, list, list.length + 1), list.length, item);
}

std::vector<Lowered> lowerPopBack(TensorBuilder &b,
                                  tf::TensorListPopBackOp op) {
  if (auto list = columnsOf(b, op.getInputHandle(), op.getTensor())) {
    b.require(list->size - 1, "the list is empty");
    Lowered item = readVariant(b, *list, list->size - 1);
    list->size += -1;
    return {*list, item};
  }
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

std::array<Tensor, 2> lowerConcat(TensorBuilder &b,
                                  tf::TensorListConcatV2Op op) {
  TensorList list = getList(b, op.getInputHandle(), dtypeOf(op.getTensor()));
  PartialShape shape = partialShape(b, op.getElementShape());
  if (!list.items && list.length != 0 && b.get(op.getLeadingDims()).size() != 0)
    b.unsupported(
        "leading_dims for items that were never written is not supported");
  if (shape && !shape->empty() && list.length == 0)
    shape->front() = max(shape->front(), 0);
  list = withItems(b, list, shape);
  return joinRuns(b, list);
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
  if (auto *compound = std::get_if<Compound>(&value)) {
    if (!compound->is(Compound::Optional))
      b.unsupported("zeros like a list of variants are not supported yet");
    for (Lowered &component : llvm::drop_begin(compound->parts))
      component = zerosLike(b, component);
  }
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
  lowerings.add<tf::TensorListSplitOp>([](TensorBuilder &b, auto op) {
    return splitRuns(b, b.get(op.getTensor()),
                     b.get(op.getLengths(), 1, "the lengths"));
  });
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
    Value handle = op.getInputHandle();
    Dim length = std::holds_alternative<Compound>(b.getAny(handle))
                     ? getColumns(b, handle).size
                     : b.getList(handle).length;
    return b.fromDims({length}, {}, dtypeOf(op));
  });
  lowerings.addForVariants<tf::AddNOp>(lowerAddN);
  lowerings.addForVariants<tf::ZerosLikeOp>(
      [](TensorBuilder &b, tf::ZerosLikeOp op) {
        return zerosLike(b, b.getAny(op.getX()));
      });
}

} // namespace kiln::lowering
