#include "dialects/tf/Variables.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Scatter.h"
#include "lib/Compiler/Lowering/Shared/Variables.h"
#include "runtime/Names.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// A variable that is never written is read once, in place of its handle.
void lowerHandle(TensorBuilder &b, tf::VarHandleOp op) {
  if (op->hasAttr(tf::kInvariantAttr))
    b.set(op, readVariable(b, op, Access::Invariant));
}

Tensor read(TensorBuilder &b, Value resource, Type dtype = {}) {
  tf::VarHandleOp handle = handleOf(b, resource, dtype);
  if (const Lowered *invariant = b.lookup(resource))
    return std::get<Tensor>(*invariant);
  return readVariable(b, handle);
}

/// An invariant read is kept between runs, which would make each scatter into a
/// table that another run gathers from copy it.
Tensor readTable(TensorBuilder &b, Operation *gather) {
  return readVariable(
      b, handleOf(b, gather->getOperand(0), dtypeOf(gather->getResult(0))));
}

bool isTemporary(tf::VarHandleOp handle) {
  return handle.getContainer() == StringRef(runtime::kTemporaryContainer);
}

NamedAttribute nameSetting(TensorBuilder &b, tf::VarHandleOp handle) {
  return {"variable", b.builder.getStringAttr(handle.getVariableName())};
}

Tensor shapeTensor(TensorBuilder &b, const Tensor &tensor, Type dtype) {
  return b.fromSizes(tensor.shape(), {tensor.rank()}, dtype);
}

void requireShape(TensorBuilder &b, tf::VarHandleOp handle, const Dims &shape,
                  const Tensor &value) {
  b.requireSameShape(shape, value.shape(), describeVariable(handle),
                     " has shape ", shape, ", not ", value.shape());
}

/// The shape must be that of the variable's value. A reference that has none
/// goes by its declaration.
void validateShape(TensorBuilder &b, tf::VarHandleOp handle,
                   const Tensor &value) {
  TensorType declared = handle.getShape();
  if (isTemporary(handle)) {
    if (declared.hasStaticShape())
      requireShape(b, handle, llvm::to_vector_of<Dim, 4>(declared.getShape()),
                   value);
    return;
  }
  if (!handle->hasAttr(tf::kReferenceAttr))
    declared = UnrankedTensorType::get(declared.getElementType());
  b.callHost("ValidateShape", shapeTensor(b, value, b.builder.getI64Type()), {},
             {nameSetting(b, handle), {"declared", TypeAttr::get(declared)}});
}

void lowerAssign(TensorBuilder &b, tf::AssignVariableOp op) {
  Tensor value = b.get(op.getValue());
  tf::VarHandleOp handle = handleOf(b, op.getResource(), value.dtype());
  if (op.getValidateShape())
    validateShape(b, handle, value);
  // Reads further on go by the shape of the handle.
  if (!op.getValidateShape() || !handle.getShape().hasRank())
    tf::admitShape(handle,
                   cast<TensorType>(value.value().getType()).getShape());
  writeVariable(b, handle, value);
}

template <typename Op> void lowerUpdate(TensorBuilder &b, Op op) {
  Tensor change = b.get(op.getValue());
  updateVariable(b, op.getResource(), change.dtype(), [&](const Tensor &value) {
    requireShape(b, handleOf(b, op.getResource()), value.shape(), change);
    change = b.reshape(change, value.shape());
    return mapInPlace(b, value, [&](Index index, const Scalar &old) {
      return isa<tf::AssignAddVariableOp>(*op) ? old + change(index)
                                               : old - change(index);
    });
  });
}

Tensor lowerCountUpTo(TensorBuilder &b, tf::ResourceCountUpToOp op) {
  Tensor before;
  updateVariable(b, op.getResource(), dtypeOf(op), [&](const Tensor &value) {
    if (value.rank() != 0)
      b.fail("the variable must be a scalar, not of shape ", value.shape());
    before = value;
    Dim limit = op.getLimitAttr().getInt();
    Type i64 = b.builder.getI64Type();
    // As a tensor, the comparison cannot overflow.
    Tensor below = b.map({}, i64, [&](Index) {
      return convert(value(), i64) < b.scalar(limit, i64);
    });
    exec::RequireOp::create(
        b.builder, Dims{b.dim(below, "the test") - 1},
        static_cast<int64_t>(Code::OutOfRange),
        Message(tf::errorPrefix(op), "reached the limit of ", limit).pattern(),
        Dims());
    return b.elementwise([](const Scalar &x) { return x + 1; }, value);
  });
  return before;
}

Tensor lowerIsInitialized(TensorBuilder &b, tf::VarIsInitializedOp op) {
  tf::VarHandleOp handle = handleOf(b, op.getResource());
  if (isTemporary(handle))
    return b.full({}, dtypeOf(op), 1);
  return b.callHost("VarIsInitializedOp", {}, {{{}, dtypeOf(op)}},
                    nameSetting(b, handle))[0];
}

void lowerDestroy(TensorBuilder &b, tf::DestroyResourceOp op) {
  if (auto handle = op.getResource().getDefiningOp<tf::VarHandleOp>())
    b.callHost("DestroyResourceOp", {}, {}, nameSetting(b, handle));
  else
    b.callHost("DestroyResourceOp", b.get(op.getResource()), {});
}

} // namespace

void addVariableLowerings(Lowerings &lowerings) {
  lowerings.add<tf::VarHandleOp>(lowerHandle);
  lowerings.add<tf::ReadVariableOp>(
      [](TensorBuilder &b, tf::ReadVariableOp op) {
        return read(b, op.getResource(), dtypeOf(op));
      });
  lowerings.add<tf::VariableShapeOp>(
      [](TensorBuilder &b, tf::VariableShapeOp op) {
        return shapeTensor(b, read(b, op.getInput()), dtypeOf(op));
      });
  lowerings.add<tf::ResourceGatherOp>(
      [](TensorBuilder &b, tf::ResourceGatherOp op) {
        auto batchRank = static_cast<int64_t>(op.getBatchDims());
        return b.gather(readTable(b, op), b.get(op.getIndices()), batchRank,
                        batchRank);
      });
  lowerings.add<tf::ResourceGatherNdOp>(
      [](TensorBuilder &b, tf::ResourceGatherNdOp op) {
        return gatherNd(b, readTable(b, op), b.get(op.getIndices()));
      });
  lowerings.add<tf::AssignVariableOp>(lowerAssign);
  lowerings.add<tf::AssignAddVariableOp, tf::AssignSubVariableOp>(
      [](TensorBuilder &b, auto op) { lowerUpdate(b, op); });
  lowerings.add<tf::ResourceCountUpToOp>(lowerCountUpTo);
  lowerings.add<tf::VarIsInitializedOp>(lowerIsInitialized);
  lowerings.add<tf::DestroyResourceOp>(lowerDestroy);
  lowerings.add<tf::DisableCopyOnReadOp>([](TensorBuilder &, Operation *) {});
}

} // namespace kiln::lowering
