// What upstream's passes may do with the ops of this dialect.

#include "dialects/tf/Interfaces.h"

#include "dialects/tf/CoreOps.h"
#include "dialects/tf/Devices.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;

namespace kiln::tf {
namespace {

/// Whether `value` may be a reference variable, whose every use is a read.
bool mayBeReference(Value value) {
  while (isa_and_nonnull<IdentityOp, IdentityNOp, StopGradientOp,
                         PreventGradientOp, PlaceholderWithDefaultOp>(
      value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(
        cast<OpResult>(value).getResultNumber());
  Operation *source = value.getDefiningOp();
  if (!source)
    return !value.getParentBlock()
                ->getParentOp()
                ->hasTrait<OpTrait::IsIsolatedFromAbove>();
  return source->getNumRegions() || is(source, Fact::GivesReference);
}

struct Inliner final : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *call, Operation *, bool) const final {
    return !call->hasAttr(kDeviceAttr);
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }
  bool isLegalToInline(Operation *op, Region *, bool, IRMapping &) const final {
    // The calls that lead to a node with state are part of that state's name.
    return !is(op, Fact::OwnState) && !op->hasAttr(kColocationAttr) &&
           llvm::none_of(op->getAttrDictionary(), [](NamedAttribute each) {
             return each.getValue()
                 .walk([](SymbolRefAttr) { return WalkResult::interrupt(); })
                 .wasInterrupted();
           });
  }

  /// A caller and its callee may know more or less of a tensor's shape.
  Operation *materializeCallConversion(OpBuilder &builder, Value input,
                                       Type type,
                                       Location location) const final {
    if (getElementTypeOrSelf(input) != getElementTypeOrSelf(type) ||
        failed(verifyCompatibleShape(input.getType(), type)))
      return nullptr;
    return IdentityOp::create(builder, location, TypeRange(type),
                              ValueRange(input));
  }
};

} // namespace

std::unique_ptr<DialectInterface> makeInlinerInterface(Dialect &dialect) {
  return std::make_unique<Inliner>(&dialect);
}

void addStatelessEffects(Operation *op, Effects &effects) {
  if (is(op, Fact::Distinct))
    effects.emplace_back(MemoryEffects::Allocate::get(), op->getResult(0));
  if (llvm::any_of(op->getOperands(), mayBeReference))
    effects.emplace_back(MemoryEffects::Read::get());
}

OpFoldResult IdentityOp::fold(FoldAdaptor) {
  return getInput().getType() == getType() ? getInput() : Value();
}

} // namespace kiln::tf
