#include "lib/Compiler/Lowering/Shared/Lists.h"

#include "lib/Compiler/Lowering/Shared/Sequences.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

uint64_t bitOf(size_t axis) { return uint64_t{1} << axis; }

/// The shape of an item, given a tensor that holds its sizes. An item that was
/// never written is as large as the largest.
Dims shapeFrom(TensorBuilder &b, const TensorList &list, const Tensor &sizes) {
  Dims shape = rowShapeOf(list.items), read = b.dims(sizes);
  for (auto [axis, size] : llvm::enumerate(shape))
    if (list.raggedAxes & bitOf(axis))
      size = b.toSize(read[axis] + b.isNegative(read[axis]) * (size + 1));
  return shape;
}

/// `reframe` to a shape that is nowhere smaller. If the shapes turn out to be
/// equal at run time, nothing is copied.
Tensor enlarge(TensorBuilder &b, const Tensor &tensor, const Dims &shape) {
  Dim added = product(shape) - tensor.size();
  if (added.isConstant() || isNonNegative(added - 1))
    return reframe(b, tensor, shape);
  auto branch =
      scf::IfOp::create(b.builder, prim::tensorType(shape, tensor.dtype()),
                        exec::IsZeroOp::create(b.builder, ArrayRef(added)),
                        /*addThenBlock=*/true, /*addElseBlock=*/true);
  OpBuilder::InsertionGuard guard(b.builder);
  b.builder.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b.builder, b.reshape(tensor, shape).value());
  b.builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b.builder, reframe(b, tensor, shape).value());
  return {b, branch.getResult(0)};
}

/// `tensor`, truncated or extended to `rows` rows. New rows hold `fill`.
Tensor withRows(TensorBuilder &b, const Tensor &tensor, const Dim &rows,
                double fill) {
  Dims added = tensor.shape(), start(added.size());
  start.front() = tensor.dim(0);
  added.front() = max(rows - tensor.dim(0), 0);
  return b.insert(b.resize(tensor, rows), b.full(added, tensor.dtype(), fill),
                  start);
}

/// Where each of some runs ends.
Tensor endsOf(TensorBuilder &b, const Tensor &lengths) {
  return b.scan(lengths, {max(lengths.dim(0) - 1, 0)},
                [&](Index i, ElementFn soFar) {
                  return Update{{i[0] + 1}, soFar(i[0]) + soFar(i[0] + 1)};
                });
}

} // namespace

Tensor reframe(TensorBuilder &b, const Tensor &tensor, const Dims &shape,
               double fill) {
  if (shape == tensor.shape())
    return tensor;
  return b.map(shape, tensor.dtype(), [&](Index index) {
    Dims inside;
    for (auto [position, size] : llvm::zip(index, tensor.shape()))
      inside.push_back(size - 1 - position);
    return tensor.padded(index, inside, numberAttr(tensor.dtype(), fill));
  });
}

void admit(TensorBuilder &b, TensorList &list, const Dims &shape) {
  Dims room = rowShapeOf(list.items);
  if (room.size() != shape.size() || shape.size() >= 64)
    b.unsupported("items of shapes ", room, " and ", shape,
                  " in one list are not supported");
  uint64_t ragged = list.raggedAxes;
  for (auto [axis, size, wanted] : llvm::enumerate(room, shape)) {
    if (b.symbols.exampleOf(size - wanted) == 0)
      b.symbols.specialize(size - wanted);
    if (b.symbols.areEqual(size, wanted))
      continue;
    ragged |= bitOf(axis);
    size = max(size, wanted);
  }
  if (ragged)
    list.itemSizes = itemSizesOf(b, list);
  list.raggedAxes = ragged;
  list.items = enlarge(b, list.items, chain({list.length, room}));
}

PartialShape partialShape(TensorBuilder &b, Value value) {
  Tensor shape = b.get(value);
  if (!shape.rank())
    return std::nullopt;
  return b.dims(shape);
}

void requireFits(TensorBuilder &b, const Dims &shape,
                 const PartialShape &partial) {
  if (!partial)
    return;
  Dims expected = *partial;
  for (auto [wanted, size] : llvm::zip(expected, shape))
    wanted += b.isNegative(wanted) * (size - wanted);
  b.requireSameShape(shape, expected, "an item of shape ", shape,
                     " does not fit the list's shape ", *partial);
}

Dims rowShapeOf(const Tensor &rows) {
  if (!rows.rank())
    rows.builder().fail("a scalar has no rows");
  return Dims(ArrayRef(rows.shape()).drop_front());
}

TensorList getList(TensorBuilder &b, Value handle, Type dtype) {
  TensorList list = b.getList(handle);
  if (list.dtype != dtype)
    b.fail("the list holds ", list.dtype, ", not ", dtype);
  return list;
}

TensorList makeList(TensorBuilder &b, Type dtype, const Dim &length,
                    const PartialShape &shape) {
  if (!tf::dtypeOf(dtype))
    b.unsupported("lists of ", dtype, " are not supported yet");
  TensorList list{dtype, length, {}, shape};
  return shape && llvm::all_of(*shape, isNonNegative)
             ? withItems(b, list, shape)
             : list;
}

TensorList withItems(TensorBuilder &b, TensorList list,
                     const PartialShape &request) {
  if (list.items)
    return list;
  PartialShape shape = request ? request : list.declaredShape;
  if (!shape)
    b.fail("the shape of the list's items is unknown");
  if (list.declaredShape)
    for (auto [size, declared] : llvm::zip(*shape, *list.declaredShape))
      size = max(size, declared);
  b.require(*shape, "the shape of the list's items, ", *shape,
            ", is not fully known");
  Dims sizes =
      llvm::map_to_vector<4>(*shape, [&](const Dim &x) { return b.toSize(x); });
  list.items = b.full(chain({list.length, sizes}), list.dtype, 0);
  return list;
}

Tensor itemSizesOf(TensorBuilder &b, const TensorList &list) {
  if (list.itemSizes)
    return list.itemSizes;
  Dims shape = rowShapeOf(list.items);
  auto rank = static_cast<int64_t>(shape.size());
  return b.broadcast(b.fromDims(shape, {rank}, b.builder.getI64Type()),
                     {list.length, rank});
}

TensorList resize(TensorBuilder &b, TensorList list, const Dim &length) {
  list.length = length;
  if (list.items)
    list.items = withRows(b, list.items, length, 0);
  if (list.itemSizes)
    list.itemSizes = withRows(b, list.itemSizes, length, kUnwritten);
  return list;
}

Tensor readItem(TensorBuilder &b, const TensorList &list, const Dim &position,
                const PartialShape &request) {
  Tensor item = b.take(list.items, 0, position);
  Dims shape = list.itemSizes
                   ? shapeFrom(b, list, b.take(list.itemSizes, 0, position))
                   : item.shape();
  if (!request)
    return reframe(b, item, shape);
  if (request->size() != shape.size())
    b.unsupported("an item of shape ", *request, " in a list of shape ",
                  list.items.shape(), " is not supported");
  for (auto [size, wanted] : llvm::zip(shape, *request)) {
    if (b.symbols.exampleOf(size - wanted) == 0)
      b.symbols.specialize(size - wanted);
    if (!b.symbols.areEqual(size, wanted))
      size = b.toSize(wanted + b.isNegative(wanted) * (size - wanted));
  }
  return reframe(b, item, shape);
}

Tensor readRows(TensorBuilder &b, const TensorList &list,
                const Tensor &positions) {
  auto pick = [&](const Tensor &all) {
    return positions ? b.gather(all, positions, 0, 0) : all;
  };
  Tensor rows = pick(list.items);
  if (!list.itemSizes)
    return rows;
  Tensor sizes = pick(list.itemSizes);
  Tensor largest = b.elementwise([](Scalar size) { return maximum(size, 0); },
                                 b.reduce(Combiner::Max, sizes, 0, DropDims));
  Tensor differs = b.elementwise(
      [](Scalar size, Scalar most) {
        return (size != most) & (size != kUnwritten);
      },
      sizes, largest);
  b.require(
      -b.dim(b.reduce(Combiner::Max, differs, {0, 1}, DropDims), "a test"),
      "the items have different shapes");
  return b.slice(rows, Dims(rows.rank()),
                 chain({rows.dim(0), shapeFrom(b, list, largest)}));
}

TensorList writeRows(TensorBuilder &b, TensorList list, const Tensor &rows,
                     function_ref<Dim(const Dim &)> position) {
  Dims shape = rowShapeOf(rows);
  requireFits(b, shape, list.declaredShape);
  list = withItems(b, list, shape);
  admit(b, list, shape);
  auto write = [&](const Tensor &into, const Tensor &source) {
    return b.scan(into, source.shape(), [&](Index index, ElementFn) {
      return Update{chain({position(index[0]), index.drop_front()}),
                    source(index)};
    });
  };
  if (!list.itemSizes) {
    list.items = write(list.items, rows);
    return list;
  }
  // Pad each item with zeros, to overwrite any larger item that was there.
  list.items =
      write(list.items,
            reframe(b, rows, chain({rows.dim(0), rowShapeOf(list.items)})));
  list.itemSizes =
      write(list.itemSizes, itemSizesOf(b, {list.dtype, rows.dim(0), rows}));
  return list;
}

TensorList splitRuns(TensorBuilder &b, const Tensor &rows,
                     const Tensor &lengths) {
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

std::array<Tensor, 2> joinRuns(TensorBuilder &b, const TensorList &list) {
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

} // namespace kiln::lowering
