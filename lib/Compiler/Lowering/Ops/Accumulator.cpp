#include "dialects/tf/Accumulators.h"
#include "kiln/Tensor.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "runtime/Names.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// As TensorFlow documents it, an empty shape is an unknown one.
TensorType declaredShapeOf(Operation *accumulator) {
  auto shape = cast<TensorType>(
      accumulator->getAttrOfType<TypeAttr>("shape").getValue());
  return shape.hasRank() && shape.getRank()
             ? shape
             : UnrankedTensorType::get(shape.getElementType());
}

template <typename Op> Tensor lowerAccumulator(TensorBuilder &b, Op op) {
  if (!isa<FloatType>(op.getDtype()))
    b.fail("an accumulator cannot hold ", op.getDtype());
  if (!runtime::isContainerName(op.getContainer()))
    b.fail("'", op.getContainer(), "' cannot be a container");
  if (op.getSharedName().starts_with('_'))
    b.fail("'", op.getSharedName(), "' cannot be a shared_name");
  Type string = b.builder.getType<tf::StringType>();
  SmallVector<Tensor> handles = b.callHost(
      "ConditionalAccumulator", {}, {{{}, string}, {{2}, string}},
      {{"shared_name", b.builder.getStringAttr(tf::accumulatorName(op))},
       {"shape", TypeAttr::get(declaredShapeOf(op))}});
  return handles[isa<tf::ConditionalAccumulatorOp>(*op)];
}

/// The rank of a gradient that this function has applied to `handle`.
std::optional<int64_t> appliedRank(TensorBuilder &b, Value handle) {
  for (Operation *user : handle.getUsers())
    if (isa<tf::AccumulatorApplyGradientOp,
            tf::ResourceAccumulatorApplyGradientOp>(user))
      if (const auto *gradient =
              std::get_if<Tensor>(b.lookup(user->getOperand(2))))
        return gradient->rank();
  return std::nullopt;
}

/// Has `kUnknownSize` for the sizes that only the gradients tell.
Shape takenShape(TensorBuilder &b, Value handle) {
  Operation *source = handle.getDefiningOp();
  bool isKnown = isa_and_nonnull<tf::ConditionalAccumulatorOp,
                                 tf::ResourceConditionalAccumulatorOp>(source);
  if (isKnown && declaredShapeOf(source).hasRank()) {
    Shape shape = declaredShapeOf(source).getShape();
    llvm::replace(shape, ShapedType::kDynamic, kUnknownSize);
    return shape;
  }
  std::optional<int64_t> rank = appliedRank(b, handle);
  if (!rank && isKnown) {
    if (auto held = source->getAttrOfType<IntegerAttr>(tf::kGradientRankAttr))
      rank = held.getInt();
    else if (isa<RankedTensorType>(
                 source->getAttrOfType<TypeAttr>("shape").getValue()))
      rank = 0;
  }
  if (!rank)
    b.unsupported("the rank of the gradients is unknown; give the accumulator "
                  "a shape, or apply a gradient before the first take");
  return Shape(*rank, kUnknownSize);
}

Tensor lowerTake(TensorBuilder &b, Operation *op) {
  Shape shape = takenShape(b, op->getOperand(0));
  return b.callHost(
      "AccumulatorTakeGradient", b.get(op->getOperands()),
      {{llvm::to_vector_of<Dim, 4>(shape), dtypeOf(op->getResult(0))}},
      {{"shape", b.builder.getDenseI64ArrayAttr(shape)}})[0];
}

/// For the ops whose result, if they have one, is a scalar.
SmallVector<Tensor> lowerCall(TensorBuilder &b, Operation *op) {
  StringRef callee = tf::plainFormOf(op->getName().stripDialect());
  SmallVector<HostResult, 1> results;
  for (Value result : op->getResults())
    results.push_back({{}, dtypeOf(result)});
  return b.callHost(callee, b.get(op->getOperands()), results);
}

} // namespace

void addAccumulatorLowerings(Lowerings &lowerings) {
  using namespace tf;
  lowerings.add<ConditionalAccumulatorOp, ResourceConditionalAccumulatorOp>(
      [](TensorBuilder &b, auto op) { return lowerAccumulator(b, op); });
  lowerings.add<AccumulatorTakeGradientOp, ResourceAccumulatorTakeGradientOp>(
      lowerTake);
  lowerings
      .add<AccumulatorApplyGradientOp, ResourceAccumulatorApplyGradientOp,
           AccumulatorNumAccumulatedOp, ResourceAccumulatorNumAccumulatedOp,
           AccumulatorSetGlobalStepOp, ResourceAccumulatorSetGlobalStepOp>(
          lowerCall);
}

} // namespace kiln::lowering
