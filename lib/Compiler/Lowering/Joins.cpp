#include "lib/Compiler/Lowering/Joins.h"

#include "lib/Compiler/Lowering/Shared/Columns.h"
#include "lib/Compiler/Lowering/Shared/Lists.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// The tensor behind a value, if there is one.
Tensor storageOf(const Lowered &value) {
  if (const auto *list = std::get_if<TensorList>(&value))
    return list->items;
  const auto *tensor = std::get_if<Tensor>(&value);
  return tensor ? *tensor : Tensor();
}

/// The shape to match against a form's. A list without items has only its
/// length, and a compound its size.
Dims shapeOf(const Lowered &value) {
  if (Tensor tensor = storageOf(value))
    return tensor.shape();
  if (const auto *compound = std::get_if<Compound>(&value))
    return {compound->size};
  const auto *list = std::get_if<TensorList>(&value);
  return list ? Dims{list->length} : Dims();
}

ArrayRef<Lowered> partsOf(const Lowered &value) {
  const auto *compound = std::get_if<Compound>(&value);
  return compound ? ArrayRef(compound->parts) : ArrayRef<Lowered>();
}

/// `value`, as an `AnyRank` if `sample` is one.
Lowered conform(const Lowered &value, const Lowered &sample) {
  if (!getIf(Compound::AnyRank, &sample) ||
      std::holds_alternative<Absent>(value) ||
      std::holds_alternative<Compound>(value))
    return value;
  Compound any{Compound::AnyRank};
  any.size = std::ssize(shapeOf(value));
  any.parts.resize(any.size.constant(), Absent());
  any.parts.push_back(value);
  return any;
}

} // namespace

Joins::Joins(TensorBuilder &b, ArrayRef<Lowered> first, int64_t numOuterSymbols)
    : b(b), numOuterSymbols(numOuterSymbols), forms(first.size()) {
  include(first);
}

bool Joins::include(ArrayRef<Lowered> values) {
  include(forms, values);
  return std::exchange(changed, false);
}

void Joins::include(std::vector<Form> &into, ArrayRef<Lowered> values) {
  if (values.size() > into.size())
    into.resize(values.size(), Form{.hasGap = true});
  for (auto [i, form] : llvm::enumerate(into))
    include(form, i < values.size() ? values[i] : Absent());
}

void Joins::allowAnyRank(Form &form) {
  // A loop that adds an axis on each trip would otherwise never settle.
  constexpr size_t kMaxRank = 8;
  if (form.parts.size() > kMaxRank + 1)
    b.unsupported("a rank that depends on the path taken cannot exceed ",
                  kMaxRank);
  if (std::holds_alternative<Compound>(form.sample))
    return;
  Form any{.sample = Compound{Compound::AnyRank},
           .shape = {std::ssize(form.shape)}};
  any.parts.resize(form.shape.size(), Form{.hasGap = true});
  any.parts.push_back(std::move(form));
  form = std::move(any);
  changed = true;
}

void Joins::include(Form &form, const Lowered &given) {
  if (!std::holds_alternative<Absent>(form.sample) &&
      (getIf(Compound::AnyRank, &given) ||
       (form.isStored && storageOf(given) &&
        shapeOf(given).size() != form.shape.size())))
    allowAnyRank(form);
  Lowered value = conform(given, form.sample);
  if (std::holds_alternative<Absent>(form.sample)) {
    form.sample = value;
    changed |= !std::holds_alternative<Absent>(value);
  } else if (!std::holds_alternative<Absent>(value) &&
             value.index() != form.sample.index()) {
    b.unsupported("a value that is a list on some paths only is not supported");
  }
  if (const auto *compound = std::get_if<Compound>(&value))
    changed |= unite(b, std::get<Compound>(form.sample), *compound);
  include(form.parts, partsOf(value));
  if (const auto *list = std::get_if<TensorList>(&value)) {
    includeList(std::get<TensorList>(form.sample), *list);
    form.dtype = list->dtype;
  }

  Dims shape = shapeOf(value);
  Tensor tensor = storageOf(value);
  for (auto [size, theirs] : llvm::zip(form.shape, shape))
    if (size != theirs)
      vary(form, size, /*isNeverZero=*/!form.list() && !form.hasGap && tensor &&
                           isNonNegative(min(size, theirs) - 1));
  if (shape.size() > form.shape.size())
    llvm::append_range(form.shape, llvm::drop_begin(shape, form.shape.size()));
  if (tensor && !form.isStored) {
    form.dtype = tensor.dtype();
    changed = form.isStored = true;
  }
  // A path without the tensor passes zeros of the form's shape. It has not set
  // the symbols made on other paths, nor checked that a size is not negative,
  // so such sizes need symbols of their own.
  form.hasGap |= !tensor;
  for (Dim &size : form.shape)
    if (form.hasGap && (isInner(size) || !isNonNegative(size)))
      vary(form, size, /*isNeverZero=*/false);
}

void Joins::includeList(TensorList &joined, const TensorList &list) {
  if (list.dtype != joined.dtype)
    b.unsupported("a list that changes dtype is not supported");
  auto inner = [&](const Dim &dim) { return isInner(dim); };
  if (list.capacity != joined.capacity || isInner(list.capacity)) {
    changed |= joined.capacity != -1;
    joined.capacity = -1;
  }
  if (joined.declaredShape && (list.declaredShape != joined.declaredShape ||
                               llvm::any_of(*list.declaredShape, inner))) {
    changed = true;
    joined.declaredShape.reset();
  }
  changed |= (list.raggedAxes & ~joined.raggedAxes) != 0;
  joined.raggedAxes |= list.raggedAxes;
}

bool Joins::isInner(const Dim &dim) const {
  return dim.anyLeaf(
      [&](const Atom &symbol) { return symbol.id >= numOuterSymbols; });
}

void Joins::vary(Form &form, Dim &size, bool isNeverZero) {
  if (form.varies(size) && size.constant() <= isNeverZero)
    return;
  size = form.varying.emplace_back(b.symbols.newSize() + isNeverZero);
  changed = true;
}

void Joins::addTypes(ArrayRef<Form> of, SmallVectorImpl<Type> &types) const {
  for (const Form &form : of) {
    if (form.isStored)
      types.push_back(prim::tensorType(form.shape, form.dtype));
    if (form.isRagged())
      types.push_back(prim::tensorType(
          {form.shape[0], std::ssize(form.shape) - 1}, b.builder.getI64Type()));
    addTypes(form.parts, types);
  }
}

SmallVector<Type> Joins::types() const {
  SmallVector<Type> result;
  addTypes(forms, result);
  return result;
}

void Joins::pass(const Form &form, const Lowered &given,
                 Handover &handover) const {
  Lowered value = conform(given, form.sample);
  Dims actual = shapeOf(value);
  for (const Dim &size : llvm::drop_begin(form.shape, actual.size()))
    actual.push_back(form.varies(size) ? 0 : size);
  for (auto [size, theirs] : llvm::zip(form.shape, actual)) {
    if (form.varies(size)) {
      handover.symbols.push_back(size - size.constant());
      handover.sizes.push_back(theirs - size.constant());
    }
  }
  Tensor tensor = storageOf(value);
  if (form.isStored)
    handover.tensors.push_back(
        (tensor = tensor ? tensor : b.full(actual, form.dtype, 0)).value());
  if (form.isRagged()) {
    const auto *list = std::get_if<TensorList>(&value);
    handover.tensors.push_back(
        (list && list->items ? itemSizesOf(b, *list)
                             : b.full({actual[0], tensor.rank() - 1},
                                      b.builder.getI64Type(), kUnwritten))
            .value());
  }
  pass(form.parts, partsOf(value), handover);
}

void Joins::pass(ArrayRef<Form> of, ArrayRef<Lowered> values,
                 Handover &handover) const {
  for (auto [i, form] : llvm::enumerate(of))
    pass(form, i < values.size() ? values[i] : Absent(), handover);
}

SmallVector<Value> Joins::pass(ArrayRef<Lowered> values) const {
  Handover handover;
  pass(forms, values, handover);
  if (!handover.symbols.empty())
    exec::SetDimsOp::create(b.builder, handover.symbols, handover.sizes);
  for (auto [tensor, type] : llvm::zip(handover.tensors, types()))
    if (tensor.getType() != type)
      tensor = prim::ReshapeOp::create(b.builder, type, tensor);
  return handover.tensors;
}

std::vector<Lowered> Joins::receive(ArrayRef<Form> of,
                                    ValueRange &tensors) const {
  auto takeIf = [&](bool isPassed) {
    return isPassed
               ? Tensor(b, std::exchange(tensors, tensors.drop_front()).front())
               : Tensor();
  };
  std::vector<Lowered> values;
  for (const Form &form : of) {
    Lowered &value = values.emplace_back(form.sample);
    if (auto *list = std::get_if<TensorList>(&value)) {
      list->length = form.shape[0];
      list->items = takeIf(form.isStored);
      list->itemSizes = takeIf(form.isRagged());
    } else if (auto *compound = std::get_if<Compound>(&value)) {
      compound->size = form.shape[0];
      compound->parts = receive(form.parts, tensors);
    } else if (form.isStored) {
      value = takeIf(true);
    }
  }
  return values;
}

std::vector<Lowered> Joins::receive(ValueRange tensors) const {
  return receive(forms, tensors);
}

} // namespace kiln::lowering
