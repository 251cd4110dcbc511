// Finds each op's lowering, and keeps track of what values have become.

#include "lib/Compiler/Lowering/Lowerings.h"

#include "dialects/tf/VariableOps.h"
#include "runtime/StopScope.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// Throws if `result` is declared with a shape that `lowered` cannot have.
void checkDeclaredShape(OpResult result, const Lowered *lowered) {
  auto declared = dyn_cast<RankedTensorType>(result.getType());
  const auto *tensor = std::get_if<Tensor>(lowered);
  // A handle is lowered to something of another type.
  if (!declared || !tensor || tensor->dtype() != declared.getElementType())
    return;
  auto inferred = RankedTensorType::get(
      cast<RankedTensorType>(tensor->value().getType()).getShape(),
      tensor->dtype());
  if (succeeded(verifyCompatibleShape(declared, inferred)))
    return;
  std::string message;
  llvm::raw_string_ostream(message)
      << "result " << result.getResultNumber() << " is declared as "
      << Type(declared) << ", but is " << Type(inferred);
  throw LoweringError{.op = result.getOwner(),
                      .code = Code::InvalidArgument,
                      .message = message,
                      .isMisdeclared = true};
}

} // namespace

#define KILN_FAMILY(Family) void add##Family##Lowerings(Lowerings &lowerings);
#include "lib/Compiler/Lowering/Families.inc"

const Lowerings &Lowerings::all() {
  static const Lowerings lowerings = [] {
    Lowerings result;
#define KILN_FAMILY(Family) add##Family##Lowerings(result);
#include "lib/Compiler/Lowering/Families.inc"
    return result;
  }();
  return lowerings;
}

const Lowerings::Lower *Lowerings::find(Operation *op) const {
  StringRef name = op->getName().getStringRef();
  if (auto found = forVariants.find(name);
      found != forVariants.end() &&
      isa<tf::VariantType>(dtypeOf(op->getOperand(0))))
    return &found->second;
  auto found = byName.find(name);
  return found == byName.end() ? nullptr : &found->second;
}

std::vector<Lowered> TensorBuilder::lowerBlock(Block &block,
                                               ArrayRef<Lowered> arguments) {
  llvm::SaveAndRestore outer(current);
  Location outerLocation = builder.getLoc();
  for (auto [argument, lowered] : llvm::zip(block.getArguments(), arguments))
    set(argument, lowered);
  for (Operation &op : block.without_terminator()) {
    runtime::StopScope::poll();
    current = &op;
    builder.setLoc(op.getLoc());
    const Lowerings::Lower *lower = Lowerings::all().find(&op);
    if (!lower)
      unsupported("this op has no lowering; have tf-inline and "
                  "tf-resolve-variables run?");
    try {
      (*lower)(*this, &op);
    } catch (const UnsupportedDType &refusal) {
      unsupported("this op does not support ", refusal.dtype, " yet");
    }
    for (OpResult result : op.getResults())
      checkDeclaredShape(result, lookup(result));
  }
  current = block.getTerminator();
  builder.setLoc(outerLocation);
  return getAny(current->getOperands());
}

const Lowered *TensorBuilder::lookup(Value value) const {
  auto found = values.find(value);
  return found == values.end() ? nullptr : &found->second;
}

void TensorBuilder::set(Value value, const Lowered &lowered) {
  values.insert_or_assign(value, lowered);
}

void TensorBuilder::forget(Region &region) {
  region.walk([&](Block *block) {
    for (Value argument : block->getArguments())
      values.erase(argument);
    for (Operation &op : *block)
      for (Value result : op.getResults())
        values.erase(result);
  });
}

Lowered TensorBuilder::getAny(Value value) {
  if (const Lowered *lowered = lookup(value);
      lowered && !value.getDefiningOp<tf::VarHandleOp>())
    return *lowered;
  unsupported("tensors of dtype ", dtypeOf(value),
              " are not supported here yet");
}

std::vector<Lowered> TensorBuilder::getAny(ValueRange operands) {
  std::vector<Lowered> lowered;
  for (Value operand : operands)
    lowered.push_back(getAny(operand));
  return lowered;
}

Tensor TensorBuilder::get(Value value) {
  Lowered lowered = getAny(value);
  if (std::holds_alternative<Absent>(lowered))
    fail("an input is on a branch that was not taken");
  if (!std::holds_alternative<Tensor>(lowered))
    unsupported("this op does not support lists or optionals yet");
  return std::get<Tensor>(lowered);
}

Tensor TensorBuilder::get(Value value, int64_t rank, StringRef role) {
  Tensor tensor = get(value);
  if (tensor.rank() != rank)
    fail(role, " must have rank ", rank, ", not shape ", tensor.shape());
  return tensor;
}

SmallVector<Tensor> TensorBuilder::get(ValueRange operands) {
  return llvm::to_vector_of<Tensor>(
      llvm::map_range(operands, [&](Value value) { return get(value); }));
}

TensorList TensorBuilder::getList(Value value) {
  Lowered lowered = getAny(value);
  if (!std::holds_alternative<TensorList>(lowered))
    fail("the input is not a list");
  return std::get<TensorList>(lowered);
}

} // namespace kiln::lowering
