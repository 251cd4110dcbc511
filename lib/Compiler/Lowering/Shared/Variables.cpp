#include "lib/Compiler/Lowering/Shared/Variables.h"

#include "dialects/tf/Variables.h"
#include "lib/Compiler/Lowering/Shared/Scatter.h"
#include "runtime/Names.h"

#include <map>

using namespace mlir;

namespace kiln::lowering {

std::string describeVariable(tf::VarHandleOp handle) {
  if (handle.getContainer() == StringRef(runtime::kArgumentContainer))
    return "the variable";
  return "variable '" + handle.getVariableName() + "'";
}

tf::VarHandleOp handleOf(TensorBuilder &b, Value resource, Type dtype) {
  auto handle = resource.getDefiningOp<tf::VarHandleOp>();
  if (!handle)
    b.unsupported("a variable that is chosen at run time is not supported yet");
  if (dtype && handle.getDtype() != dtype)
    b.fail(describeVariable(handle), " holds ", handle.getDtype(), ", not ",
           dtype);
  return handle;
}

Tensor readVariable(TensorBuilder &b, tf::VarHandleOp handle, Access access) {
  if (!tf::dtypeOf(handle.getDtype()))
    b.unsupported("variables of dtype ", handle.getDtype(),
                  " are not supported yet");
  if (!handle.getShape().hasRank())
    b.unsupported(describeVariable(handle),
                  " has no value yet and its rank is unknown; initialise or "
                  "restore it first");
  Dims shape =
      llvm::map_to_vector<4>(handle.getShape().getShape(), [&](int64_t size) {
        return size < 0 ? b.symbols.newSize() : size;
      });
  RankedTensorType type = prim::tensorType(shape, handle.getDtype());
  return {b, exec::ReadVariableOp::create(
                 b.builder, type, handle.getVariableName(), type,
                 access == Access::Invariant, access == Access::Lock)};
}

void writeVariable(TensorBuilder &b, tf::VarHandleOp handle,
                   const Tensor &value) {
  exec::WriteVariableOp::create(
      b.builder, handle.getVariableName(), value.value(),
      cast<RankedTensorType>(value.value().getType()));
}

void updateVariables(TensorBuilder &b, ValueRange resources, Type dtype,
                     function_ref<void(MutableArrayRef<Tensor>)> update) {
  SmallVector<tf::VarHandleOp> handles;
  // Every run locks in the order of the names, so none can deadlock.
  std::map<std::string, size_t> byName;
  for (Value resource : resources) {
    tf::VarHandleOp handle = handleOf(b, resource, dtype);
    if (!byName.emplace(handle.getVariableName(), handles.size()).second)
      b.fail(describeVariable(handle), " is given twice");
    handles.push_back(handle);
    // A reference variable without a value must fail with a plain read's error,
    // not with the NotFound of a locking read, so read it plainly first.
    if (handle->hasAttr(tf::kReferenceAttr))
      readVariable(b, handle);
  }
  SmallVector<Tensor> values(handles.size());
  for (const auto &[name, i] : byName)
    values[i] = readVariable(b, handles[i], Access::Lock);
  update(values);
  for (auto [handle, value] : llvm::zip(handles, values))
    writeVariable(b, handle, value);
}

void updateVariable(TensorBuilder &b, Value resource, Type dtype,
                    function_ref<Tensor(const Tensor &)> update) {
  updateVariables(b, resource, dtype, [&](MutableArrayRef<Tensor> values) {
    values[0] = update(values[0]);
  });
}

Tensor mapInPlace(TensorBuilder &b, const Tensor &tensor,
                  function_ref<Scalar(Index, const Scalar &)> element) {
  Dims extents{1};
  extents.append(tensor.shape());
  return b.scan(tensor, extents, [&](Index loops, ElementFn soFar) {
    Index index = loops.drop_front();
    return Update{Dims(index), element(index, soFar(index))};
  });
}

Tensor checkIndices(TensorBuilder &b, const Tensor &indices,
                    ArrayRef<Dim> bounds) {
  Type i64 = b.builder.getI64Type();
  return b.map(indices.shape(), indices.dtype(), [&](Index index) {
    Dim offset = linearize(index, indices.shape());
    Dim bound = bounds.front();
    for (auto [axis, size] : llvm::drop_begin(llvm::enumerate(bounds)))
      bound = b.indexFrom(
          select(b.scalar(index.back(), i64) == static_cast<double>(axis),
                 b.scalar(size, i64), b.scalar(bound, i64)));
    Dim position = floorDiv(offset, static_cast<int64_t>(bounds.size()));
    return b.scalar(checkedIndex(b, indices(index), bound, position), i64);
  });
}

} // namespace kiln::lowering
