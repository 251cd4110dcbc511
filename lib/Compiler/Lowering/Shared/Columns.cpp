#include "lib/Compiler/Lowering/Shared/Columns.h"

#include "lib/Compiler/Lowering/Shared/Lists.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// A list whose parts are not yet lists, but those of its one item.
Compound takeApart(TensorBuilder &b, const Lowered &item) {
  Compound whole{Compound::List};
  if (const auto *list = std::get_if<TensorList>(&item)) {
    whole.size = list->length;
    whole.dtype = list->dtype;
    whole.raggedAxes = list->raggedAxes;
    if (list->items)
      whole.parts = {list->items, itemSizesOf(b, *list)};
  } else if (const auto *compound = std::get_if<Compound>(&item)) {
    whole = *compound;
  } else if (const auto *tensor = std::get_if<Tensor>(&item)) {
    whole = {.kind = Compound::AnyRank,
             .size = tensor->rank(),
             .dtype = tensor->dtype()};
    whole.parts.resize(tensor->rank(), Absent());
    whole.parts.push_back(item);
  } else {
    b.fail("the item is on a branch that was not taken");
  }
  whole.parts.insert(whole.parts.begin(),
                     b.fromDims({whole.size}, {}, b.builder.getI64Type()));
  ++whole.depth;
  return whole;
}

/// The reverse of `takeApart`.
Lowered putTogether(TensorBuilder &b, Compound whole) {
  --whole.depth;
  whole.size =
      whole.is(Compound::Optional) || whole.is(Compound::Ragged)
          ? 0
          : b.toSize(b.dim(std::get<Tensor>(whole.parts[0]), "a size"));
  whole.parts.erase(whole.parts.begin());
  if (whole.is(Compound::AnyRank))
    whole.dtype = {};
  if (!whole.is(Compound::List))
    return whole;
  TensorList list{whole.dtype, whole.size};
  if (whole.parts.empty())
    return list;
  auto rows = [&](size_t part) {
    const Tensor &stored = std::get<Tensor>(whole.parts[part]);
    return reframe(b, stored, chain({whole.size, rowShapeOf(stored)}));
  };
  list.items = rows(0);
  list.raggedAxes = whole.raggedAxes;
  if (list.raggedAxes)
    list.itemSizes = rows(1);
  return list;
}

Lowered writePart(TensorBuilder &b, Lowered column, const Dim &length,
                  const Dim &position, const Lowered &part) {
  if (std::holds_alternative<Absent>(part))
    return column;
  const auto *tensor = std::get_if<Tensor>(&part);
  if (std::holds_alternative<Absent>(column))
    column = tensor ? Lowered(makeList(b, tensor->dtype(), length, {}))
                    : makeColumns(length);
  if (auto *list = std::get_if<TensorList>(&column);
      list && tensor && list->dtype == tensor->dtype())
    return writeRows(b, resize(b, *list, length), b.expandDims(*tensor, 0),
                     [&](const Dim &) { return position; });
  auto *nested = std::get_if<Compound>(&column);
  if (!nested || tensor)
    b.unsupported("a list of variants that differ in dtype is not supported");
  nested->size = length;
  return writeVariant(b, *nested, position, part);
}

Lowered readPart(TensorBuilder &b, Lowered column, const Dim &length,
                 const Dim &position) {
  if (auto *list = std::get_if<TensorList>(&column))
    return readItem(b, resize(b, *list, length), position, {});
  auto *nested = std::get_if<Compound>(&column);
  if (!nested)
    return Absent();
  if (!nested->depth)
    b.unsupported("a list of variants that differ in rank is not supported");
  nested->size = length;
  return readVariant(b, *nested, position);
}

} // namespace

Compound makeColumns(const Dim &length) { return {.size = length, .depth = 1}; }

Compound getColumns(TensorBuilder &b, Value handle) {
  Lowered value = b.getAny(handle);
  const auto *list = std::get_if<Compound>(&value);
  if (!list || !list->depth)
    b.fail("the input is not a list of variants");
  return *list;
}

std::optional<Compound> mixRanks(TensorBuilder &b, Value handle, Value item) {
  Lowered value = b.getAny(handle);
  const auto *list = std::get_if<TensorList>(&value);
  if (!list || isa<tf::VariantType>(getElementTypeOrSelf(item)))
    return getColumns(b, handle);
  if (!list->items || list->declaredShape ||
      list->items.rank() - 1 == b.get(item).rank() ||
      !isa<func::FuncOp>(b.builder.getInsertionBlock()->getParentOp()))
    return std::nullopt;
  Type i64 = b.builder.getI64Type();
  Tensor ranks =
      b.full({list->length}, i64, static_cast<double>(list->items.rank() - 1));
  Compound mixed{Compound::AnyRank,
                 {TensorList{i64, list->length, ranks}},
                 list->length,
                 1,
                 list->dtype};
  mixed.parts.resize(list->items.rank(), Absent());
  mixed.parts.push_back(value);
  return mixed;
}

Compound readRowsOfAnyRank(TensorBuilder &b, const Compound &list,
                           const Tensor &positions) {
  Compound rows{Compound::AnyRank, list.parts};
  for (Lowered &part : rows.parts)
    if (const auto *column = std::get_if<TensorList>(&part))
      part = readRows(b, resize(b, *column, list.size), positions);
  Tensor ranks = std::get<Tensor>(std::exchange(rows.parts[0], Absent()));
  Dim rank = greatestOf(b, ranks.shape(), ranks);
  requireAll(
      b, ranks.shape(),
      [&](Index i) { return ranks(i) == b.scalar(rank, ranks.dtype()); },
      "the items have different shapes");
  rows.size = rank + 1;
  return rows;
}

bool unite(TensorBuilder &b, Compound &into, const Compound &other) {
  auto description = [](Compound &of) {
    return std::tuple(of.kind, of.depth, of.raggedAxes);
  };
  auto before = description(into);
  if (into.kind == Compound::Unknown && other.depth >= into.depth) {
    into.kind = other.kind;
    into.depth = other.depth;
    into.dtype = other.dtype;
  } else if (other.kind == Compound::Unknown
                 ? other.depth > into.depth
                 : other.kind != into.kind || other.depth != into.depth ||
                       other.dtype != into.dtype) {
    b.unsupported("variants of different kinds in one place are not supported");
  }
  into.raggedAxes |= other.raggedAxes;
  return description(into) != before;
}

Compound writeVariant(TensorBuilder &b, Compound list, const Dim &position,
                      const Lowered &item) {
  Compound added = takeApart(b, item);
  unite(b, list, added);
  if (list.parts.size() < added.parts.size())
    list.parts.resize(added.parts.size(), Absent());
  for (auto [column, part] : llvm::zip(list.parts, added.parts))
    column = writePart(b, column, list.size, position, part);
  return list;
}

Lowered readVariant(TensorBuilder &b, const Compound &list,
                    const Dim &position) {
  if (list.parts.empty())
    b.fail("no item of the list has been written");
  Compound item = list;
  for (Lowered &part : item.parts)
    part = readPart(b, part, list.size, position);
  return putTogether(b, item);
}

} // namespace kiln::lowering
