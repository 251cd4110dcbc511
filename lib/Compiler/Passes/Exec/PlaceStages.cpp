#include "dialects/tf/TF.h"
#include "lib/Compiler/Passes/Exec/Selects.h"
#include "lib/Compiler/Passes/Passes.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::transforms {

#define GEN_PASS_DEF_PLACESTAGESPASS
#include "lib/Compiler/Passes/Passes.h.inc"

namespace {

bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

bool holdsStrings(Value tensor) {
  return isa<tf::StringType>(getElementTypeOrSelf(tensor));
}

bool isShapeLike(Value tensor) {
  auto type = cast<TensorType>(tensor.getType());
  std::optional<DType> dtype = tf::dtypeOf(type);
  return dtype && type.hasStaticShape() &&
         transforms::isShapeLike(*dtype, type.getNumElements());
}

/// A stage's result, and the tensors that it loads from.
SmallVector<Value> tensorsOf(Operation *stage) {
  SmallVector<Value> tensors{stage->getResult(0)};
  for (prim::LoadOp load : loadsOf(stage))
    tensors.push_back(load.getSource());
  return tensors;
}

/// The stage that is or contains the user of an operand, or null.
Operation *stageOf(OpOperand &use) {
  Operation *user = use.getOwner();
  return prim::isStage(user) ? user : prim::enclosingStage(user).getOperation();
}

/// The values that a loop, a branch or a resize hands an operand on to.
SmallVector<Value, 2> successorsOf(OpOperand &use) {
  Operation *user = use.getOwner();
  unsigned number = use.getOperandNumber();
  if (isa<prim::ResizeOp>(user))
    return {user->getResult(0)};
  if (isa<scf::ConditionOp>(user)) {
    auto loop = cast<scf::WhileOp>(user->getParentOp());
    return {loop.getAfterArguments()[number - 1], loop.getResult(number - 1)};
  }
  Operation *owner = isa<scf::YieldOp>(user) ? user->getParentOp() : user;
  if (auto loop = dyn_cast<scf::WhileOp>(owner))
    return {loop.getBeforeArguments()[number]};
  if (isa<scf::IfOp>(owner))
    return {owner->getResult(number)};
  return {};
}

class Placer {
public:
  Placer(func::FuncOp function, bool isResident)
      : function(function), isResident(isResident) {}

  void run() {
    turnSelectsIntoBranches(function);
    function.walk([&](prim::LoopsOp stage) {
      if (prim::isStage(stage) &&
          (stage->hasAttr(exec::kCpuAttr) ||
           llvm::any_of(tensorsOf(stage), holdsStrings)))
        pinned.insert(stage);
    });
    function.walk([&](Operation *op) {
      if (prim::isStage(op) ? !pinned.contains(op) &&
                                  !llvm::all_of(tensorsOf(op), isShapeLike)
                            : isa<exec::ReadVariableOp>(op) &&
                                  !isShapeLike(op->getResult(0)) &&
                                  isWantedOnGpu(op->getResult(0)))
        moveToGpu(op->getResult(0));
    });
    // An update is in place only if the variable is on the device that runs the
    // update, so even a small variable follows its update to the GPU.
    function.walk([&](exec::ReadVariableOp read) {
      if (read.getLock() && isShapeLike(read) && isWantedOnGpu(read))
        moveToGpu(read);
    });
    addTransfers();
  }

private:
  bool isWantedOnGpu(Value tensor) const {
    return !holdsStrings(tensor) &&
           llvm::any_of(tensor.getUses(), [&](OpOperand &use) {
             if (auto reshape = dyn_cast<prim::ReshapeOp>(use.getOwner()))
               return isWantedOnGpu(reshape);
             if (Operation *stage = stageOf(use))
               return onGpu.contains(stage->getResult(0)) ||
                      (!pinned.contains(stage) && !isShapeLike(tensor));
             return !isShapeLike(tensor) && !successorsOf(use).empty();
           });
  }

  /// Puts a tensor on the GPU, and with it everything that is computed from it,
  /// except by stages that are pinned to the CPU.
  void moveToGpu(Value first) {
    for (SmallVector<Value> pending{first}; !pending.empty();) {
      Value tensor = pending.pop_back_val();
      if (!onGpu.insert(tensor).second)
        continue;
      if (Operation *source = tensor.getDefiningOp();
          prim::isStage(source) ||
          isa_and_nonnull<exec::ReadVariableOp>(source))
        exec::place(source, true);
      for (OpOperand &use : tensor.getUses()) {
        Operation *follower = isa<prim::ReshapeOp>(use.getOwner())
                                  ? use.getOwner()
                                  : stageOf(use);
        if (follower && !pinned.contains(follower))
          pending.push_back(follower->getResult(0));
        llvm::append_range(pending, successorsOf(use));
      }
    }
  }

  /// Whether a use needs its tensor on the GPU. Absent if either memory will
  /// do.
  std::optional<bool> needOf(OpOperand &use) const {
    if (Operation *stage = stageOf(use))
      return exec::isOnGpu(stage);
    if (SmallVector<Value, 2> next = successorsOf(use); !next.empty())
      return onGpu.contains(next.front());
    if (isa<prim::ReshapeOp, exec::WriteVariableOp>(use.getOwner()) ||
        (isResident && isa<func::ReturnOp>(use.getOwner())))
      return std::nullopt;
    return false;
  }

  Value copyOf(Value tensor, bool toGpu, Location user) {
    auto reshape = tensor.getDefiningOp<prim::ReshapeOp>();
    bool mayBeAnywhere = isResident && !holdsStrings(tensor) &&
                         llvm::is_contained(function.getArguments(), tensor);
    if (!reshape && !mayBeAnywhere && onGpu.contains(tensor) == toGpu)
      return tensor;
    if (Value known = copies[toGpu].lookup(tensor))
      return known;
    ImplicitLocOpBuilder builder(
        isa<UnknownLoc>(tensor.getLoc()) ? user : tensor.getLoc(),
        tensor.getContext());
    builder.setInsertionPointAfterValue(tensor);
    Value copy;
    if (reshape) {
      Value source = copyOf(reshape.getSource(), toGpu, user);
      builder.setInsertionPointAfter(reshape);
      copy = source == reshape.getSource()
                 ? tensor
                 : prim::ReshapeOp::create(builder, tensor.getType(), source);
    } else if (tensor.getDefiningOp<prim::EmptyOp>()) {
      copy =
          exec::place(prim::EmptyOp::create(builder, tensor.getType()), toGpu);
    } else {
      copy = exec::TransferOp::create(builder, tensor.getType(), tensor, toGpu);
    }
    return copies[toGpu][tensor] = copy;
  }

  void addTransfers() {
    SmallVector<OpOperand *> uses;
    function.walk([&](Operation *op) {
      for (OpOperand &use : op->getOpOperands())
        if (isTensor(use.get()))
          uses.push_back(&use);
    });
    for (OpOperand *use : uses)
      if (std::optional<bool> need = needOf(*use))
        use->set(copyOf(use->get(), *need, use->getOwner()->getLoc()));
    eraseDeadOps(function.getBody());
  }

  func::FuncOp function;
  const bool isResident;
  DenseSet<Operation *> pinned;
  DenseSet<Value> onGpu;
  std::array<DenseMap<Value, Value>, 2> copies;
};

struct PlaceStagesPass : impl::PlaceStagesPassBase<PlaceStagesPass> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!function->hasAttr(exec::kPassedOverAttr))
        Placer(function, isResident).run();
  }
};

} // namespace
} // namespace kiln::transforms
