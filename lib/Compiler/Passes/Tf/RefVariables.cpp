#include "lib/Compiler/Passes/Tf/RefVariables.h"

#include "dialects/tf/CoreOps.h"
#include "dialects/tf/OpDef.h"
#include "dialects/tf/Simplify.h"
#include "dialects/tf/Variables.h"
#include "runtime/Names.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace kiln::transforms {
namespace {

using tf::emitNodeError;

bool isVariable(Operation *op) {
  return isa_and_nonnull<tf::VariableOp, tf::VariableV2Op,
                         tf::TemporaryVariableOp>(op);
}

/// What `op` becomes, or null unless its first input must be a reference.
const tf::OpDef *resourceFormOf(Operation *op) {
  return tf::is(op, tf::Fact::TakesReference)
             ? tf::findOpDef(tf::resourceFormOf(op->getName().stripDialect()))
             : nullptr;
}

MutableArrayRef<OpOperand> referencesOf(Operation *op, const tf::OpDef &form) {
  return op->getOpOperands().take_front(
      llvm::count_if(form.inputs, [](const tf::ArgDef &input) {
        return input.typeDefault == "resource";
      }));
}

void makeTemporary(OpOperand &reference, tf::ConstOp constant) {
  ImplicitLocOpBuilder builder(reference.getOwner()->getLoc(),
                               reference.getOwner());
  auto variable = tf::TemporaryVariableOp::create(
      builder, TypeRange(constant.getType()), ValueRange());
  variable.setShapeAttr(TypeAttr::get(constant.getValue().getShapedType()));
  tf::AssignOp::create(builder, TypeRange(constant.getType()),
                       ValueRange{variable, constant});
  reference.set(variable);
}

/// Makes the users of a reference that an op passes on use its source.
void forwardReference(Operation *op) {
  const tf::OpDef *form = resourceFormOf(op);
  if (form)
    for (OpOperand &reference : referencesOf(op, *form))
      if (auto constant = reference.get().getDefiningOp<tf::ConstOp>())
        makeTemporary(reference, constant);
  if (form ? form->outputs.empty() : isa<tf::RefIdentityOp>(op))
    op->getResult(0).replaceAllUsesWith(op->getOperand(0));
}

TensorType declaredShapeOf(Operation *variable) {
  auto shape =
      cast<TensorType>(variable->getAttrOfType<TypeAttr>("shape").getValue());
  Type unused = shape.getElementType();
  if (!shape.hasRank() || (isa<tf::VariableOp>(variable) && !shape.getRank()))
    return UnrankedTensorType::get(unused);
  // The next run then starts from another shape.
  bool isResized = llvm::any_of(variable->getUses(), [](OpOperand &use) {
    auto assign = dyn_cast<tf::AssignOp>(use.getOwner());
    return assign && !use.getOperandNumber() && !assign.getValidateShape();
  });
  return isResized ? tf::withUnknownSizes(shape.getRank(), unused) : shape;
}

class Converter {
public:
  LogicalResult convert(Operation *op) {
    if (isVariable(op))
      return addHandle(op);
    const tf::OpDef *form = resourceFormOf(op);
    if (form && failed(useHandles(op, *form)))
      return failure();
    readReferences(op);
    if (form)
      replace(op, *form);
    else if (isa<tf::DestroyTemporaryVariableOp>(op))
      op->replaceAllUsesWith(op->getOperands());
    return success();
  }

private:
  LogicalResult addHandle(Operation *variable) {
    std::string container(runtime::kTemporaryContainer);
    std::string name = tf::nodeName(variable).str();
    if (isa<tf::TemporaryVariableOp>(variable)) {
      name += "#" + std::to_string(handles.size());
    } else {
      container = variable->getAttrOfType<StringAttr>("container").str();
      StringRef shared = variable->getAttrOfType<StringAttr>("shared_name");
      if (shared.starts_with('_') || (shared.empty() && name.empty()))
        return emitNodeError(variable)
               << "'" << shared << "' cannot be a shared_name";
      name = shared.empty() ? name : shared.str();
    }
    ImplicitLocOpBuilder builder(variable->getLoc(), variable);
    Type type = RankedTensorType::get({}, builder.getType<tf::ResourceType>());
    auto handle =
        tf::VarHandleOp::create(builder, TypeRange(type), ValueRange());
    handle.setContainer(container);
    handle.setSharedName(name);
    handle.setDtype(getElementTypeOrSelf(variable->getResult(0)));
    handle.setShapeAttr(TypeAttr::get(declaredShapeOf(variable)));
    handle->setAttr(tf::kReferenceAttr, builder.getUnitAttr());
    handles[variable->getResult(0)] = handle;
    return success();
  }

  LogicalResult useHandles(Operation *op, const tf::OpDef &form) const {
    for (OpOperand &reference : referencesOf(op, form)) {
      Value handle = handles.lookup(reference.get());
      if (!handle)
        return emitNodeError(op)
               << "input " << reference.getOperandNumber()
               << " must be a variable that is neither fed nor chosen at run "
                  "time";
      reference.set(handle);
    }
    return success();
  }

  void readReferences(Operation *op) const {
    OpBuilder builder(op);
    for (Value operand : SetVector<Value>(llvm::from_range, op->getOperands()))
      if (Value handle = handles.lookup(operand))
        op->replaceUsesOfWith(
            operand, tf::ReadVariableOp::create(builder, handle.getLoc(),
                                                TypeRange(operand.getType()),
                                                ValueRange(handle)));
  }

  static void replace(Operation *op, const tf::OpDef &form) {
    OperationState state(op->getLoc(), ("tf." + form.name).str());
    state.addOperands(op->getOperands());
    if (!form.outputs.empty())
      state.addTypes(op->getResultTypes());
    for (const tf::AttrDef &attr : form.attrs)
      if (Attribute value = op->getAttr(attr.name))
        state.addAttribute(attr.name, value);
    Operation *converted = OpBuilder(op).create(state);
    if (!form.outputs.empty())
      op->replaceAllUsesWith(converted);
    op->erase();
  }

  DenseMap<Value, Value> handles;
};

/// In the order in which they run.
SmallVector<Operation *> opsOf(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.getBody().walk<WalkOrder::PreOrder>(
      [&](Operation *op) { ops.push_back(op); });
  return ops;
}

} // namespace

LogicalResult convertRefVariables(func::FuncOp function) {
  llvm::for_each(opsOf(function), forwardReference);
  // Loops and branches that passed on an update now pass on the variable.
  tf::forwardValues(function);
  Converter converter;
  for (Operation *op : opsOf(function))
    if (failed(converter.convert(op)))
      return failure();
  return success();
}

} // namespace kiln::transforms
