#include "dialects/tf/CallPath.h"
#include "dialects/tf/ControlFlowOps.h"
#include "dialects/tf/Simplify.h"
#include "dialects/tf/VariableOps.h"
#include "lib/Compiler/Passes/Passes.h"
#include "lib/Compiler/Passes/Tf/DeviceWishes.h"
#include "runtime/StopScope.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace kiln::transforms {

#define GEN_PASS_DEF_INLINEPASS
#include "lib/Compiler/Passes/Passes.h.inc"

namespace {

using Values = SmallVector<Value>;

using tf::emitNodeError;

/// Checks the arguments or the results of `callee` against those of `caller`.
LogicalResult checkDTypes(Operation *caller, func::FuncOp callee,
                          StringRef what, TypeRange declared, TypeRange used) {
  auto fail = [&] {
    return emitNodeError(caller)
           << "function '" << callee.getName() << "' has ";
  };
  if (declared.size() != used.size())
    return fail() << declared.size() << ' ' << what << "s, not " << used.size();
  for (auto [i, x, y] : llvm::enumerate(declared, used))
    if (!isa<TensorType>(x) ||
        getElementTypeOrSelf(x) != getElementTypeOrSelf(y))
      return fail() << (isa<TensorType>(x) ? tf::dtypeName(x) : "no tensor")
                    << " for " << what << ' ' << i << ", not "
                    << tf::dtypeName(y);
  return success();
}

/// As in a TensorFlow session, the graph's own calls of one function share its
/// state, and each call within a function has its own.
std::string extendPath(StringRef path, Operation *caller, func::FuncOp callee) {
  bool isShared =
      path.empty() &&
      isa<func::CallOp, tf::PartitionedCallOp, tf::StatefulPartitionedCallOp>(
          caller);
  StringRef node = isShared ? "" : tf::nodeName(caller);
  return llvm::utohexstr(
      llvm::xxh3_64bits((path + " " + node + " " + callee.getName()).str()));
}

/// Copies the body of a function, and in place of each call the body of the
/// callee. Every op is copied once, straight to where it ends up.
class Inliner {
public:
  Inliner(const SymbolTable &symbols, MLIRContext *context)
      : symbols(symbols), builder(context) {}

  LogicalResult inlineInto(func::FuncOp function) {
    Region body;
    Block *block = addBlock(body, function.getArguments());
    FailureOr<Values> results = copyBody(function, block->getArguments());
    if (failed(results))
      return failure();
    func::ReturnOp::create(builder, function.front().back().getLoc(), *results);
    function.getBody().takeBody(body);
    return success();
  }

private:
  /// Limits that keep a small file from exhausting the stack or the memory.
  static constexpr size_t kMaxDepth = 256;
  static constexpr int64_t kMaxOps = 1 << 22;

  /// The location of the copy of `op`, which is in the innermost function.
  Location locate(Operation *op) {
    return callSite ? tf::inlinedAt(op->getLoc(),
                                    callStack.back().getSymNameAttr(), callSite)
                    : op->getLoc();
  }

  Block *addBlock(Region &region, ValueRange like) {
    return builder.createBlock(
        &region, {}, like.getTypes(),
        llvm::map_to_vector(like, [](Value each) { return each.getLoc(); }));
  }

  FailureOr<Values> copyBody(func::FuncOp function, ValueRange arguments,
                             Operation *caller = nullptr) {
    DeviceWishes own(function, caller, wishes, numOps);
    llvm::SaveAndRestore<const DeviceWishes *> scope(wishes, &own);
    llvm::SaveAndRestore path(
        callPath, caller ? extendPath(callPath, caller, function) : "");
    llvm::SaveAndRestore<LocationAttr> site(
        callSite, caller ? LocationAttr(locate(caller)) : LocationAttr());
    callStack.push_back(function);
    llvm::scope_exit leave([&] { callStack.pop_back(); });
    IRMapping mapping;
    mapping.map(function.getArguments(), arguments);
    return copyBlock(function.front(), mapping);
  }

  /// Returns what the operands of the block's terminator have become.
  FailureOr<Values> copyBlock(Block &block, IRMapping &mapping) {
    auto operandsOf = [&](Operation &op) -> Values {
      return llvm::map_to_vector(op.getOperands(), [&](Value operand) {
        return mapping.lookup(operand);
      });
    };
    for (Operation &op : block.without_terminator()) {
      runtime::StopScope::poll();
      if (++numOps > kMaxOps)
        return emitNodeError(&op) << "the graph has more than " << kMaxOps
                                  << " ops once its calls are inlined";
      FailureOr<Values> results = copy(&op, operandsOf(op), mapping);
      if (failed(results))
        return failure();
      mapping.map(op.getResults(), *results);
    }
    return operandsOf(block.back());
  }

  FailureOr<Values> copy(Operation *op, ValueRange operands,
                         IRMapping &mapping) {
    return TypeSwitch<Operation *, FailureOr<Values>>(op)
        .Case([&](func::CallOp call) {
          return copyCall(op, call.getCallee(), operands, op->getResultTypes());
        })
        .Case<tf::PartitionedCallOp, tf::StatefulPartitionedCallOp>(
            [&](auto call) {
              return copyCall(op, call.getF(), operands, op->getResultTypes());
            })
        .Case<tf::WhileOp, tf::StatelessWhileOp>([&](auto loop) {
          return copyLoop(op, loop.getCond(), loop.getBody(), operands);
        })
        .Case<tf::IfOp, tf::StatelessIfOp>([&](auto branch) {
          return copyBranches(
              op, tf::IfRegionOp::getOperationName(),
              {branch.getThenBranchAttr(), branch.getElseBranchAttr()},
              operands);
        })
        .Case<tf::CaseOp, tf::StatelessCaseOp>([&](auto branch) {
          return copyBranches(op, tf::CaseRegionOp::getOperationName(),
                              branch.getBranches().getValue(), operands);
        })
        .Case<tf::WhileRegionOp, tf::IfRegionOp, tf::CaseRegionOp>(
            [&](auto) { return copyRegionOp(op, mapping); })
        .Default([&](Operation *) {
          Operation *clone = builder.clone(*op, mapping);
          clone->setLoc(locate(op));
          wishes->applyTo(clone);
          if (!callPath.empty() && tf::is(clone, tf::Fact::OwnState))
            clone->setAttr(tf::kCallPathAttr, builder.getStringAttr(callPath));
          return Values(clone->getResults());
        });
  }

  FailureOr<func::FuncOp> findCallee(Operation *caller, StringRef name) {
    auto callee = symbols.lookup<func::FuncOp>(name);
    if (!callee || callee.isExternal())
      return emitNodeError(caller)
             << "there is no function named '" << name << "'";
    if (llvm::is_contained(callStack, callee))
      return emitNodeError(caller) << "function '" << name
                                   << "' is recursive, which is not supported";
    if (callStack.size() == kMaxDepth)
      return emitNodeError(caller)
             << "calls are nested more than " << kMaxDepth << " deep";
    return callee;
  }

  /// Without `resultTypes`, the callee is a condition: it returns one tensor.
  FailureOr<Values> copyCall(Operation *caller, StringRef name,
                             ValueRange arguments,
                             std::optional<TypeRange> resultTypes) {
    FailureOr<func::FuncOp> callee = findCallee(caller, name);
    if (failed(callee))
      return failure();
    if (!resultTypes && callee->getNumResults() != 1)
      return emitNodeError(caller)
             << "function '" << name << "' must return one condition";
    TypeRange returned = callee->getResultTypes();
    if (failed(checkDTypes(caller, *callee, "argument",
                           callee->getArgumentTypes(), arguments.getTypes())) ||
        failed(checkDTypes(caller, *callee, "result", returned,
                           resultTypes.value_or(returned))))
      return failure();
    return copyBody(*callee, arguments, caller);
  }

  /// Gives `region` a block that yields what `fill` returns.
  LogicalResult fillRegion(Region &region, ValueRange like,
                           function_ref<FailureOr<Values>(ValueRange)> fill) {
    OpBuilder::InsertionGuard guard(builder);
    FailureOr<Values> results = fill(addBlock(region, like)->getArguments());
    if (failed(results))
      return failure();
    tf::YieldOp::create(builder, region.getLoc(), TypeRange(), *results);
    return success();
  }

  Operation *createRegionOp(Operation *original, StringRef name,
                            ValueRange operands, size_t numRegions) {
    OperationState state(locate(original), name, operands,
                         original->getResultTypes());
    state.regions.resize(numRegions);
    return builder.create(state);
  }

  FailureOr<Values> copyLoop(Operation *op, StringRef cond, StringRef body,
                             ValueRange inputs) {
    Operation *loop =
        createRegionOp(op, tf::WhileRegionOp::getOperationName(), inputs, 2);
    auto fill = [&](unsigned region, StringRef callee,
                    std::optional<TypeRange> resultTypes) {
      return fillRegion(loop->getRegion(region), op->getResults(),
                        [&](ValueRange carried) {
                          return copyCall(op, callee, carried, resultTypes);
                        });
    };
    if (failed(fill(0, cond, std::nullopt)) ||
        failed(fill(1, body, op->getResultTypes())))
      return failure();
    return Values(loop->getResults());
  }

  /// The first operand chooses the branch, and the rest are its arguments.
  FailureOr<Values> copyBranches(Operation *op, StringRef name,
                                 ArrayRef<Attribute> callees,
                                 ValueRange operands) {
    if (callees.empty())
      return emitNodeError(op) << "it needs at least one branch";
    Operation *branches =
        createRegionOp(op, name, operands.front(), callees.size());
    for (auto [region, callee] : llvm::zip(branches->getRegions(), callees))
      if (failed(fillRegion(region, {}, [&](ValueRange) {
            return copyCall(op, cast<FlatSymbolRefAttr>(callee).getValue(),
                            operands.drop_front(), op->getResultTypes());
          })))
        return failure();
    return Values(branches->getResults());
  }

  FailureOr<Values> copyRegionOp(Operation *op, IRMapping &mapping) {
    Operation *copied = builder.cloneWithoutRegions(*op, mapping);
    copied->setLoc(locate(op));
    for (auto [from, to] : llvm::zip(op->getRegions(), copied->getRegions()))
      if (failed(fillRegion(to, from.getArguments(), [&](ValueRange arguments) {
            mapping.map(from.getArguments(), arguments);
            return copyBlock(from.front(), mapping);
          })))
        return failure();
    return Values(copied->getResults());
  }

  const SymbolTable &symbols;
  OpBuilder builder;
  /// Those of the function that is being copied.
  const DeviceWishes *wishes = nullptr;
  SmallVector<func::FuncOp> callStack;
  /// Empty outside any call.
  std::string callPath;
  /// Where the innermost function is called. Null outside any call.
  LocationAttr callSite;
  int64_t numOps = 0;
};

bool isEntry(func::FuncOp function) {
  return function.isPublic() || function.getName() == exec::kMainFunction ||
         function.getName() == exec::kPrepareFunction;
}

struct InlinePass : impl::InlinePassBase<InlinePass> {
  void runOnOperation() override {
    auto functions = llvm::to_vector(getOperation().getOps<func::FuncOp>());
    for (func::FuncOp function : functions) {
      if (function.getBody().hasOneBlock() ||
          (function.isExternal() && !isEntry(function)))
        continue;
      function.emitOpError("must have exactly one block");
      return signalPassFailure();
    }
    SymbolTable symbols(getOperation());
    for (func::FuncOp function : llvm::make_filter_range(functions, isEntry)) {
      if (failed(Inliner(symbols, &getContext()).inlineInto(function)))
        return signalPassFailure();
      tf::forwardValues(function);
      tf::removeDeadCode(function);
    }
    for (func::FuncOp function : functions)
      if (!isEntry(function))
        function.erase();
  }
};

} // namespace
} // namespace kiln::transforms
