#include "dialects/tf/Simplify.h"
#include "dialects/tf/VariableOps.h"
#include "lib/Compiler/Passes/Passes.h"
#include "lib/Compiler/Passes/Tf/RefVariables.h"
#include "runtime/Names.h"

using namespace mlir;

namespace kiln::transforms {

#define GEN_PASS_DEF_RESOLVEVARIABLESPASS
#include "lib/Compiler/Passes/Passes.h.inc"

namespace {

/// A shape for a variable that has been declared with both `a` and `b`. Reads
/// check it, so a rank that only one of them gives is safe to keep.
TensorType commonShape(TensorType a, TensorType b) {
  if (!a.hasRank() || !b.hasRank())
    return a.hasRank() ? a : b;
  if (a.getRank() != b.getRank())
    return UnrankedTensorType::get(a.getElementType());
  SmallVector<int64_t> sizes;
  for (auto [x, y] : llvm::zip(a.getShape(), b.getShape()))
    sizes.push_back(x == y ? x : ShapedType::kDynamic);
  return a.clone(sizes);
}

LogicalResult merge(tf::VarHandleOp alias, tf::VarHandleOp handle) {
  if (alias.getDtype() != handle.getDtype())
    return tf::emitNodeError(alias)
           << "variable '" << handle.getVariableName() << "' holds "
           << tf::dtypeName(handle.getDtype()) << ", not "
           << tf::dtypeName(alias.getDtype());
  handle.setShapeAttr(
      TypeAttr::get(commonShape(handle.getShape(), alias.getShape())));
  alias.replaceAllUsesWith(handle.getOperation());
  alias.erase();
  return success();
}

/// Leaves one handle for each variable, at the top of the function.
LogicalResult mergeHandles(func::FuncOp function) {
  SmallVector<tf::VarHandleOp> handles;
  function.walk([&](tf::VarHandleOp handle) { handles.push_back(handle); });
  llvm::StringMap<tf::VarHandleOp> byName;
  for (tf::VarHandleOp &handle : handles) {
    if (std::string_view container = handle.getContainer();
        !runtime::isContainerName(container) &&
        container != runtime::kTemporaryContainer &&
        container != runtime::kArgumentContainer)
      return tf::emitNodeError(handle)
             << "'" << handle.getContainer() << "' cannot be a container";
    auto [known, isFirst] =
        byName.try_emplace(handle.getVariableName(), handle);
    if (!isFirst && failed(merge(std::exchange(handle, {}), known->second)))
      return failure();
  }
  for (tf::VarHandleOp handle : llvm::reverse(handles))
    if (handle)
      handle->moveBefore(&function.front(), function.front().begin());
  return success();
}

/// A handle that enters a loop or leaves a region may be written under another
/// name, so only ops that are known to read count. A variable that is tested
/// may have no value, and so cannot be read ahead of time.
bool onlyReads(Operation *user) {
  return tf::is(user, tf::Fact::ReadsVariable);
}

void markInvariants(func::FuncOp function) {
  for (tf::VarHandleOp handle : function.getOps<tf::VarHandleOp>()) {
    if (handle.getContainer() != StringRef(runtime::kArgumentContainer) &&
        llvm::all_of(handle->getUsers(), onlyReads))
      handle->setAttr(tf::kInvariantAttr, UnitAttr::get(handle.getContext()));
    else
      handle->removeAttr(tf::kInvariantAttr);
  }
}

struct ResolveVariablesPass
    : impl::ResolveVariablesPassBase<ResolveVariablesPass> {
  void runOnOperation() override {
    auto main = getOperation().lookupSymbol<func::FuncOp>(exec::kMainFunction);
    if (!main || !main.getBody().hasOneBlock()) {
      emitError(getOperation().getLoc(),
                "there is no function @main of one block");
      return signalPassFailure();
    }
    if (failed(convertRefVariables(main)) || failed(mergeHandles(main)))
      return signalPassFailure();
    // Branches that each made their own handle now yield the same one.
    tf::forwardValues(main);
    tf::removeDeadCode(main);
    markInvariants(main);
  }
};

} // namespace
} // namespace kiln::transforms
