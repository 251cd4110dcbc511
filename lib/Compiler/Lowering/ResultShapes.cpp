#include "lib/Compiler/Lowering/ResultShapes.h"

#include "dialects/tf/CoreOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

bool isRankedValue(Type type) {
  return isa<RankedTensorType>(type) && tf::dtypeOf(type);
}

/// A function that holds only `op` and its constant operands.
OwningOpRef<func::FuncOp> isolate(Operation *op) {
  OpBuilder builder(op->getContext());
  auto function =
      func::FuncOp::create(op->getLoc(), "", builder.getFunctionType({}, {}));
  Block *body = builder.createBlock(&function.getBody());
  IRMapping mapping;
  for (Value operand : op->getOperands()) {
    if (auto constant = operand.getDefiningOp<tf::ConstOp>())
      builder.clone(*constant, mapping);
    else
      mapping.map(operand, body->addArgument(operand.getType(), op->getLoc()));
  }
  builder.clone(*op, mapping);
  func::ReturnOp::create(builder, op->getLoc());
  return function;
}

void lowerAndDiscard(func::FuncOp function) {
  OwningOpRef<func::FuncOp> lowered = function.cloneWithoutRegions();
  ImplicitLocOpBuilder builder(function.getLoc(), function.getContext());
  Symbols symbols(0, {}, {});
  TensorBuilder b(builder, symbols);
  Block *body = builder.createBlock(&lowered->getBody());
  std::vector<Lowered> arguments;
  for (Value argument : function.getArguments()) {
    auto type = cast<RankedTensorType>(argument.getType());
    Dims shape = llvm::map_to_vector<4>(type.getShape(), [&](int64_t size) {
      return size < 0 ? symbols.newSize() : size;
    });
    arguments.push_back(Tensor(
        b, body->addArgument(prim::tensorType(shape, type.getElementType()),
                             argument.getLoc())));
  }
  b.lowerBlock(function.front(), arguments);
}

struct ShapesFromLowerings final : tf::ResultShapes {
  explicit ShapesFromLowerings(Dialect *dialect) : ResultShapes(dialect) {}

  LogicalResult verify(Operation *op) const final {
    auto isSound = [](Value operand) {
      auto constant = operand.getDefiningOp<tf::ConstOp>();
      return constant ? constant.getValueAttr() != nullptr
                      : isRankedValue(operand.getType());
    };
    if (!Lowerings::all().find(op) || !llvm::all_of(op->getOperands(), isSound))
      return success();
    OwningOpRef<func::FuncOp> alone = isolate(op);
    // Any other fault is for tf-decompose, which knows whether the op runs.
    try {
      lowerAndDiscard(*alone);
    } catch (const LoweringError &error) {
      if (error.isMisdeclared && error.op->getName() == op->getName())
        return op->emitOpError(error.message);
    } catch (const Error &) {
      return success();
    }
    return success();
  }
};

} // namespace

void registerResultShapes(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, tf::TFDialect *dialect) {
    // The verifier may run on several threads, which cannot load dialects.
    context->loadDialect<exec::ExecDialect>();
    dialect->addInterfaces<ShapesFromLowerings>();
  });
}

} // namespace kiln::lowering
