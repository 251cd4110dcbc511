#include "lib/Compiler/Passes/Exec/Buffers.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kiln::transforms {
namespace {

/// Memory on the device of `user`.
Value allocate(ImplicitLocOpBuilder &builder, Type tensor, Operation *user) {
  return exec::place(
      exec::AllocOp::create(builder, ArrayRef(prim::byteSize(tensor))),
      exec::isOnGpu(user));
}

void replace(Operation *op, ValueRange values) {
  op->replaceAllUsesWith(values);
  op->erase();
}

void convertDispatch(ImplicitLocOpBuilder &builder, exec::DispatchOp dispatch,
                     exec::KernelOp kernel) {
  SmallVector<Value> buffers(dispatch->getOperands()), results;
  for (OpResult result : dispatch->getResults()) {
    if (auto tied = kernel.getTiedArgument(result.getResultNumber()))
      results.push_back(
          buffers[*tied] = exec::MakeUniqueOp::create(builder, buffers[*tied]));
    else
      results.push_back(
          buffers.emplace_back(allocate(builder, result.getType(), kernel)));
  }
  exec::LaunchOp::create(builder, dispatch.getKernel(), dispatch.getDims(),
                         buffers);
  replace(dispatch, results);
}

void convertReturn(ImplicitLocOpBuilder &builder, func::ReturnOp op) {
  auto ranks =
      dyn_cast_or_null<prim::DimsAttr>(op->removeAttr(exec::kRanksAttr));
  for (auto [i, buffer, type] :
       llvm::enumerate(op->getOperands(), op.getParentOp().getResultTypes()))
    exec::OutputOp::create(
        builder, buffer, cast<RankedTensorType>(type),
        ranks ? prim::DimsAttr::get(op.getContext(), {ranks.getValue()[i]})
              : nullptr);
  op->setOperands({});
}

void retype(ValueRange values) {
  for (Value value : values)
    if (isa<TensorType>(value.getType()))
      value.setType(exec::BufferType::get(value.getContext()));
}

LogicalResult convert(Operation *op, SymbolTable &kernels) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  if (auto dispatch = dyn_cast<exec::DispatchOp>(op)) {
    convertDispatch(builder, dispatch,
                    kernels.lookup<exec::KernelOp>(dispatch.getKernel()));
  } else if (auto constant = dyn_cast<prim::ConstantOp>(op)) {
    replace(op, {exec::ConstantOp::create(builder, constant.getValue())});
  } else if (isa<prim::EmptyOp>(op)) {
    replace(op, allocate(builder, op->getResult(0).getType(), op));
  } else if (isa<prim::ReshapeOp, prim::BitcastOp>(op)) {
    replace(op, op->getOperands());
  } else if (isa<prim::ResizeOp>(op)) {
    Dim bytes = prim::byteSize(op->getResult(0).getType());
    replace(op, {exec::ReserveOp::create(builder, op->getOperand(0),
                                         ArrayRef(bytes))});
  } else if (auto ret = dyn_cast<func::ReturnOp>(op)) {
    convertReturn(builder, ret);
  } else if (isa<scf::WhileOp, scf::IfOp, scf::YieldOp, scf::ConditionOp,
                 exec::ReadDimsOp, exec::SetDimsOp, exec::IsZeroOp,
                 exec::RequireOp, exec::ReadVariableOp, exec::WriteVariableOp,
                 exec::HostCallOp, exec::TransferOp>(op) ||
             exec::isCondition(op)) {
    retype(op->getResults());
    for (Region &region : op->getRegions())
      retype(region.getArguments());
  } else {
    return op->emitOpError("cannot be in a host function whose memory is to be "
                           "planned");
  }
  return success();
}

void skipIfUnique(exec::MakeUniqueOp op) {
  Value buffer = op.getBuffer();
  if (isa_and_nonnull<exec::AllocOp, exec::MakeUniqueOp>(
          buffer.getDefiningOp()) &&
      lastUseOf(buffer) == op && staysLocal(buffer, op))
    replace(op, buffer);
}

} // namespace

Operation *lastUseOf(Value value) {
  Operation *last = nullptr;
  for (Operation *user : value.getUsers()) {
    user = value.getParentBlock()->findAncestorOpInBlock(*user);
    if (!last || last->isBeforeInBlock(user))
      last = user;
  }
  return last;
}

bool staysLocal(Value buffer, Operation *except) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    return user == except || isa<exec::LaunchOp, exec::ReadDimsOp>(user);
  });
}

LogicalResult bufferize(func::FuncOp function, SymbolTable &kernels) {
  if (!function.getBody().hasOneBlock() ||
      !llvm::all_of(function.getArgumentTypes(), prim::isTensorType) ||
      !llvm::all_of(function.getResultTypes(), prim::isTensorType))
    return function.emitOpError("must be one block, from tensors to tensors");
  retype(function.getArguments());
  SmallVector<Operation *> ops;
  function.getBody().walk<WalkOrder::PreOrder>(
      [&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops)
    if (failed(convert(op, kernels)))
      return failure();
  function.removeResAttrsAttr();
  function.setType(FunctionType::get(function.getContext(),
                                     function.front().getArgumentTypes(), {}));
  function.walk(skipIfUnique);
  return success();
}

} // namespace kiln::transforms
