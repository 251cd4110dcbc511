// The parts of TensorBuilder that create ops of the prim dialect.

#include "lib/Compiler/Lowering/ShapeFolding.h"
#include "lib/Compiler/Lowering/TensorBuilder.h"
#include "lib/Model/Formats/RawTensor.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

arith::AtomicRMWKind kindOf(Combiner combiner, Type dtype) {
  using Kind = arith::AtomicRMWKind;
  requireReal(dtype);
  bool isFloat = isa<FloatType>(dtype);
  bool isSigned = dtype.isSignlessInteger() && !dtype.isInteger(1);
  switch (combiner) {
  case Combiner::Sum:
    return isFloat ? Kind::addf : Kind::addi;
  case Combiner::Product:
    return isFloat ? Kind::mulf : Kind::muli;
  case Combiner::Max:
    return isFloat ? Kind::maximumf : isSigned ? Kind::maxs : Kind::maxu;
  case Combiner::Min:
    return isFloat ? Kind::minimumf : isSigned ? Kind::mins : Kind::minu;
  }
  llvm_unreachable("unknown combiner");
}

bool isProduct(const Term &term) {
  return term.factors.size() > 1 || llvm::AbsoluteValue(term.coefficient) > 1;
}

/// The value of all the tensor's elements, if it is a constant with only one.
TypedAttr splatOf(Value tensor) {
  while (auto reshape = tensor.getDefiningOp<prim::ReshapeOp>())
    tensor = reshape.getSource();
  auto constant = tensor.getDefiningOp<prim::ConstantOp>();
  auto splat =
      constant ? dyn_cast<SplatElementsAttr>(constant.getValue()) : nullptr;
  if (!splat || !splat.getElementType().isIntOrFloat())
    return nullptr;
  if (splat.getElementType().isInteger())
    return IntegerAttr::get(prim::scalarTypeOf(tensor.getType()),
                            splat.getSplatValue<APInt>());
  return splat.getSplatValue<FloatAttr>();
}

void inheritDevice(Operation *stage, Operation *source) {
  if (Attribute pinned = source ? source->getAttr(exec::kCpuAttr) : nullptr)
    stage->setAttr(exec::kCpuAttr, pinned);
}

} // namespace

Type Tensor::dtype() const { return getElementTypeOrSelf(ssaValue); }

Scalar Tensor::padded(Index index, ArrayRef<Dim> conditions,
                      TypedAttr fill) const {
  ImplicitLocOpBuilder &builder = owner->builder;
  TypedAttr splat = conditions.empty() ? splatOf(ssaValue) : nullptr;
  Value element =
      splat ? arith::ConstantOp::create(builder, splat).getResult()
            : prim::LoadOp::create(builder, ssaValue, index, conditions, fill);
  return convert({builder, element, dtype()}, computeTypeOf(dtype()));
}

Scalar TensorBuilder::number(double value, Type dtype) {
  Type type = computeTypeOf(dtype);
  return {builder, arith::ConstantOp::create(builder, numberAttr(type, value)),
          type};
}

Scalar TensorBuilder::scalar(const Dim &dim, Type dtype) {
  Value value = dim.isConstant()
                    ? arith::ConstantIntOp::create(builder, dim.constant(), 64)
                          .getResult()
                    : prim::IndexOp::create(builder, dim);
  return convert({builder, value, builder.getI64Type()}, computeTypeOf(dtype));
}

Dim TensorBuilder::indexFrom(const Scalar &element) {
  Value value = convert(element, builder.getI64Type()).value();
  if (std::optional<int64_t> known = getConstantIntValue(value))
    return *known;
  return prim::variableFor(value);
}

Scalar TensorBuilder::check(const Scalar &ok, const Scalar &value,
                            const Message &message) {
  if (ok.constant() == 1)
    return value;
  auto details = llvm::map_to_vector(message.details(), [&](const Dim &detail) {
    return scalar(detail, builder.getI64Type()).value();
  });
  return {builder,
          prim::CheckOp::create(builder, ok.value(), value.value(),
                                locate(message), details),
          value.dtype()};
}

TypedAttr TensorBuilder::identity(Combiner combiner, Type dtype) {
  return arith::getIdentityValueAttr(kindOf(combiner, dtype),
                                     prim::scalarTypeOf(dtype), builder,
                                     builder.getLoc());
}

Scalar TensorBuilder::reduce(Combiner combiner, const Dims &extents,
                             ElementFn element) {
  if (product(extents) == 1)
    return element(Dims(extents.size()));
  // The kind and the type are known only once the body has been built.
  auto op = prim::ReduceOp::create(builder, builder.getI1Type(),
                                   arith::AtomicRMWKind::addi, extents);
  Scalar value = [&] {
    OpBuilder::InsertionGuard guard(builder);
    prim::enterBody(builder, op);
    Scalar each = element(op.getLoopIndices());
    prim::YieldOp::create(builder, each.value());
    return each;
  }();
  if (value.isComplex() && combiner == Combiner::Sum) {
    op.erase();
    auto sum = [&](Scalar (*part)(const Scalar &)) {
      return reduce(combiner, extents,
                    [&](Index index) { return part(element(index)); });
    };
    Scalar re = sum(realPart);
    return makeComplex(re, sum(imagPart));
  }
  op.setKind(kindOf(combiner, value.dtype()));
  op.getResult().setType(value.value().getType());
  return {builder, op, value.dtype()};
}

RankedTensorType TensorBuilder::makeType(const Dims &shape, Type dtype) {
  constexpr int64_t kMaxElements = int64_t{1} << 48;
  using formats::kMaxRank;
  if (shape.size() > kMaxRank)
    fail("a tensor has rank ", shape.size(), ", and the limit is ", kMaxRank);
  Dim known = 1;
  for (const Dim &size : shape) {
    if (size.isConstant() && size.constant() < 0)
      fail("shape ", shape, " has a negative size");
    if (size.isConstant() && size != 0)
      known *= size;
  }
  if (known.constant() > kMaxElements)
    fail("shape ", shape, " has too many elements");
  return prim::tensorType(shape, dtype);
}

prim::MapOp TensorBuilder::buildMap(const Dims &shape, Type dtype,
                                    ElementFn element) {
  auto op = prim::MapOp::create(builder, makeType(shape, dtype), shape);
  inheritDevice(op, current);
  OpBuilder::InsertionGuard guard(builder);
  prim::enterBody(builder, op);
  prim::YieldOp::create(builder,
                        convert(element(op.getLoopIndices()), dtype).value());
  return op;
}

Tensor TensorBuilder::fold(prim::LoopsOp stage) {
  Tensor result(*this, stage->getResult(0));
  std::optional<Dims> elements = foldStage(stage);
  if (!elements)
    return result;
  // Expressions do not wrap, so one that might must be seen not to.
  Dims room;
  for (const Dim &element : *elements)
    if (result.dtype().isInteger(32) &&
        llvm::any_of(element.terms(), isProduct))
      room.append({INT32_MAX - element, element - INT32_MIN});
  if (llvm::any_of(room, [&](const Dim &x) {
        return symbols.exampleOf(x).value_or(0) < 0;
      }))
    return result;
  require(room, "int32 arithmetic on sizes overflows");
  Tensor folded = fromDims(*elements, result.shape(), result.dtype());
  stage->erase();
  return folded;
}

Tensor TensorBuilder::map(const Dims &shape, Type dtype, ElementFn element) {
  if (product(shape) == 0)
    return empty(shape, dtype);
  return fold(buildMap(shape, dtype, element));
}

Tensor TensorBuilder::zip(ArrayRef<Tensor> tensors,
                          function_ref<Scalar(ArrayRef<Scalar>)> function) {
  Dims shape;
  for (const Tensor &tensor : tensors)
    shape = broadcastShapes(shape, tensor.shape());
  // The dtype is known only once the body has been built.
  Type dtype = tensors.back().dtype();
  auto op = prim::MapOp::create(builder, makeType(shape, dtype), shape);
  inheritDevice(op, current);
  {
    OpBuilder::InsertionGuard guard(builder);
    prim::enterBody(builder, op);
    Dims index = op.getLoopIndices();
    Scalar result =
        function(llvm::map_to_vector<3>(tensors, [&](const Tensor &x) {
          return x(broadcastIndex(x.shape(), index, shape));
        }));
    if (result.dtype().isInteger(1))
      dtype = result.dtype();
    prim::YieldOp::create(builder, convert(result, dtype).value());
  }
  op.getResult().setType(makeType(shape, dtype));
  if (product(shape) != 0)
    return fold(op);
  op.erase();
  return empty(shape, dtype);
}

Tensor TensorBuilder::buildScatter(const Tensor &destination,
                                   const Dims &extents, bool ordered,
                                   function_ref<Update(Index)> update) {
  if (product(extents) == 0)
    return destination;
  auto op =
      prim::ScatterOp::create(builder, destination.value(), extents, ordered);
  inheritDevice(op, current);
  {
    OpBuilder::InsertionGuard guard(builder);
    prim::enterBody(builder, op);
    auto [index, element] = update(op.getLoopIndices());
    prim::StoreOp::create(builder,
                          convert(element, destination.dtype()).value(), index);
  }
  return fold(op);
}

Tensor TensorBuilder::scatter(const Tensor &destination, const Dims &extents,
                              function_ref<Update(Index)> update) {
  return buildScatter(destination, extents, /*ordered=*/false, update);
}

Tensor TensorBuilder::scan(const Tensor &destination, const Dims &extents,
                           function_ref<Update(Index, ElementFn)> update) {
  Type dtype = destination.dtype();
  auto soFar = [&](Index index) {
    Value element =
        prim::CurrentOp::create(builder, prim::scalarTypeOf(dtype), index);
    return convert({builder, element, dtype}, computeTypeOf(dtype));
  };
  return buildScatter(destination, extents, /*ordered=*/true,
                      [&](Index index) { return update(index, soFar); });
}

Tensor TensorBuilder::insert(const Tensor &destination, const Tensor &source,
                             Index offsets) {
  return scatter(destination, source.shape(), [&](Index index) {
    Dims target(index);
    for (auto [position, offset] : llvm::zip(target, offsets))
      position += offset;
    return Update{target, source(index)};
  });
}

Tensor TensorBuilder::reshape(const Tensor &tensor, const Dims &shape) {
  if (shape == tensor.shape())
    return tensor;
  Value source = tensor.value();
  if (auto earlier = source.getDefiningOp<prim::ReshapeOp>())
    source = earlier.getSource();
  RankedTensorType type = makeType(shape, tensor.dtype());
  if (source.getType() == type)
    return {*this, source};
  return {*this, prim::ReshapeOp::create(builder, type, source)};
}

Tensor TensorBuilder::resize(const Tensor &tensor, const Dim &rows) {
  if (rows == tensor.dim(0))
    return tensor;
  Dims shape = tensor.shape();
  shape.front() = rows;
  if (tensor.size() == 0 || product(shape) == 0)
    return empty(shape, tensor.dtype());
  RankedTensorType type = makeType(shape, tensor.dtype());
  if (std::optional<Dims> known = knownElements(tensor.value());
      known && isFoldable(type)) {
    known->resize(type.getNumElements());
    return fromDims(*known, shape, tensor.dtype());
  }
  return {*this, prim::ResizeOp::create(builder, type, tensor.value())};
}

Tensor TensorBuilder::empty(const Dims &shape, Type dtype) {
  return {*this, prim::EmptyOp::create(builder, makeType(shape, dtype))};
}

Tensor TensorBuilder::constant(ElementsAttr elements) {
  if (!isa<tf::StringType>(elements.getElementType()))
    return {*this, prim::ConstantOp::create(builder, elements)};
  ShapedType type = elements.getShapedType();
  Tensor strings = callHost(
      "Const", {},
      {{llvm::to_vector_of<Dim, 4>(type.getShape()), type.getElementType()}},
      {{"value", elements}})[0];
  strings.value().getDefiningOp<exec::HostCallOp>().setPure(true);
  return strings;
}

Tensor TensorBuilder::fromDims(const Dims &elements, const Dims &shape,
                               Type dtype) {
  RankedTensorType type = makeType(shape, dtype);
  if (!llvm::all_of(elements, std::mem_fn(&Dim::isConstant)))
    return {*this, prim::FromDimsOp::create(builder, type, elements)};
  return constant(elementsAttr(type, elements));
}

Tensor TensorBuilder::fromSizes(const Dims &sizes, const Dims &shape,
                                Type dtype) {
  if (dtype.isInteger(32))
    require(llvm::map_to_vector<4>(
                sizes, [](const Dim &size) { return INT32_MAX - size; }),
            "int32 cannot hold ", sizes, "; ask for int64");
  return fromDims(sizes, shape, dtype);
}

void TensorBuilder::expandFromDims(Operation *function) {
  SmallVector<prim::FromDimsOp> ops;
  function->walk([&](prim::FromDimsOp op) { ops.push_back(op); });
  Type i64 = builder.getI64Type();
  for (prim::FromDimsOp op : ops) {
    builder.setInsertionPoint(op);
    builder.setLoc(op.getLoc());
    Tensor tensor(*this, op);
    op.replaceAllUsesWith(
        buildMap(tensor.shape(), tensor.dtype(), [&](Index index) {
          Scalar offset = scalar(linearize(index, tensor.shape()), i64);
          Scalar element = scalar(op.getElements().front(), i64);
          for (auto [i, dim] :
               llvm::drop_begin(llvm::enumerate(op.getElements())))
            element = select(offset == static_cast<double>(i), scalar(dim, i64),
                             element);
          return element;
        }).getResult());
    op.erase();
  }
}

} // namespace kiln::lowering
