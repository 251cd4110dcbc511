#include "dialects/tf/Devices.h"
#include "dialects/tf/VariableOps.h"
#include "kiln/Error.h"
#include "lib/Compiler/Passes/Passes.h"
#include "runtime/DeviceName.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;

namespace kiln::transforms {

#define GEN_PASS_DEF_PLACEOPSPASS
#include "lib/Compiler/Passes/Passes.h.inc"

namespace {

using runtime::Device;

bool touchesStrings(Operation *op) {
  auto isString = [](Type type) {
    return isa<tf::StringType>(getElementTypeOrSelf(type));
  };
  return llvm::any_of(op->getOperandTypes(), isString) ||
         llvm::any_of(op->getResultTypes(), isString);
}

/// The ops that must share a device.
llvm::EquivalenceClasses<Operation *> findGroups(ModuleOp module) {
  llvm::StringMap<Operation *> firstMembers;
  llvm::EquivalenceClasses<Operation *> groups;
  module.walk([&](Operation *op) {
    groups.insert(op);
    for (StringRef name : tf::colocationOf(op))
      groups.unionSets(op, firstMembers.try_emplace(name, op).first->second);
    for (Value operand : op->getOperands())
      if (auto handle = operand.getDefiningOp<tf::VarHandleOp>();
          handle && !op->getNumRegions() &&
          !op->hasTrait<OpTrait::IsTerminator>())
        groups.unionSets(op, handle);
  });
  return groups;
}

struct PlaceOpsPass : impl::PlaceOpsPassBase<PlaceOpsPass> {
  using Base::Base;

  /// The one device that `op` asks for, if it can have that.
  FailureOr<std::optional<Device>> wishOf(Operation *op) {
    auto name = op->getAttrOfType<StringAttr>(tf::kDeviceAttr);
    if (!name)
      return std::optional<Device>();
    std::string fault;
    try {
      runtime::DeviceRequest request(name.getValue());
      bool onGpu = request.admits(Device::Gpu),
           canUseGpu = hasGpu && !touchesStrings(op);
      if (request.admits(Device::Cpu))
        return onGpu ? std::nullopt : std::optional(Device::Cpu);
      if (onGpu && canUseGpu)
        return std::optional(Device::Gpu);
      fault = "it asks for the device '" + name.str() +
              (onGpu && hasGpu ? "', which cannot work on strings"
                               : "', which is missing");
    } catch (const Error &error) {
      fault = error.what();
    }
    if (isSoft)
      return std::optional<Device>();
    return tf::emitNodeError(op)
           << fault << "; allow soft placement to run it elsewhere";
  }

  LogicalResult place(ModuleOp module) {
    llvm::MapVector<Operation *, Device> wishes;
    auto ask = [&](Operation *op) {
      FailureOr<std::optional<Device>> wish = wishOf(op);
      if (std::optional<Device> device = succeeded(wish) ? *wish : std::nullopt)
        wishes[op] = *device;
      return WalkResult(failure(failed(wish)));
    };
    if (module.walk(ask).wasInterrupted())
      return failure();
    if (!hasGpu || wishes.empty())
      return success();
    if (llvm::is_contained(llvm::make_second_range(wishes), Device::Gpu))
      module->setAttr(exec::kWantsGpuAttr, UnitAttr::get(&getContext()));

    llvm::EquivalenceClasses<Operation *> groups = findGroups(module);
    DenseMap<Operation *, Operation *> reasons;
    for (auto [op, device] : wishes)
      // A variable's own device decides where it is used.
      if (device == Device::Cpu && !usesVariable(op))
        reasons.try_emplace(groups.getLeaderValue(op), op);
    auto pin = [&](Operation *op) -> WalkResult {
      Operation *reason = reasons.lookup(groups.getLeaderValue(op));
      if (!reason)
        return success();
      if (!isSoft && wishes.lookup(op) == Device::Gpu && !usesVariable(op))
        return tf::emitNodeError(op)
               << "it asks for the GPU, but is colocated with "
               << tf::describe(reason) << " on the CPU";
      op->setAttr(exec::kCpuAttr, UnitAttr::get(op->getContext()));
      return success();
    };
    return failure(module.walk(pin).wasInterrupted());
  }

  static bool usesVariable(Operation *op) {
    return llvm::any_of(op->getOperands(), [](Value operand) {
      return operand.getDefiningOp<tf::VarHandleOp>();
    });
  }

  void runOnOperation() override {
    if (failed(place(getOperation())))
      return signalPassFailure();
    getOperation().walk([](Operation *op) {
      op->removeDiscardableAttr(tf::kDeviceAttr);
      op->removeDiscardableAttr(tf::kColocationAttr);
    });
  }
};

} // namespace
} // namespace kiln::transforms
