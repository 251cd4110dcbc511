// Finds each op's lowering, and keeps track of what values have become.

#include "lib/Compiler/Lowering/Lowerings.h"

#include "dialects/tf/ControlFlowOps.h"
#include "dialects/tf/VariableOps.h"
#include "lib/Compiler/Lowering/Shared/ControlFlow.h"
#include "runtime/StopScope.h"

#include "llvm/ADT/ScopeExit.h"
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

const Lowerings::Function *Lowerings::findFunction(StringRef op) const {
  auto found = functions.find(("tf." + op).str());
  return found == functions.end() ? nullptr : &found->second;
}

std::vector<Lowered> TensorBuilder::lowerBlock(Block &block,
                                               ArrayRef<Lowered> arguments) {
  llvm::SaveAndRestore outer(current);
  Location outerLocation = builder.getLoc();
  for (auto [argument, lowered] : llvm::zip(block.getArguments(), arguments))
    set(argument, lowered);
  std::vector<Lowered> results = lowerFrom(&block.front());
  builder.setLoc(outerLocation);
  return results;
}

std::vector<Lowered> TensorBuilder::lowerFrom(Operation *first) {
  for (Operation *op = first;; op = op->getNextNode()) {
    current = op;
    if (!op->getNextNode())
      return getAny(op->getOperands());
    runtime::StopScope::poll();
    builder.setLoc(op->getLoc());
    if (!isa<tf::WhileRegionOp>(op))
      for (Value operand : op->getOperands())
        if (getIf(Compound::AnyRank, lookup(operand)))
          return lowerForEachRank(op, operand);
    lowerOp(op);
    for (OpResult result : op->getResults())
      checkDeclaredShape(result, lookup(result));
  }
}

std::vector<Lowered> TensorBuilder::lowerForEachRank(Operation *first,
                                                     Value operand) {
  constexpr int kMaxRepeats = 16;
  Compound any = std::get<Compound>(*lookup(operand));
  std::optional<int> outer = repeats;
  repeats = outer.value_or(0);
  llvm::scope_exit leave([&] { repeats = outer ? repeats : outer; });
  size_t start = moment(), survivors = 0;
  std::vector<Lowered> results =
      forEachRank(*this, any, [&](const Lowered &value, bool isLast) {
        current = first;
        if (repeats > kMaxRepeats)
          raiseForCut(Message("too many ranks here depend on data"));
        set(operand, value);
        try {
          std::vector<Lowered> own = lowerFrom(first);
          *repeats += survivors++ > 0;
          return own;
        } catch (LoweringError &error) {
          // What only one rank lacks must not stop the others.
          if (!error.needsCut && (survivors || !isLast))
            error.code = Code::InvalidArgument;
          throw;
        }
      });
  if (survivors > 1)
    undo(start);
  set(operand, any);
  return results;
}

void TensorBuilder::lowerOp(Operation *op) {
  llvm::SaveAndRestore outer(step, op);
  const Lowerings::Lower *lower = Lowerings::all().find(op);
  if (!lower)
    unsupported("this op has no lowering; have tf-inline and "
                "tf-resolve-variables run?");
  try {
    (*lower)(*this, op);
  } catch (const UnsupportedDType &refusal) {
    unsupported("this op does not support ", refusal.dtype, " yet");
  }
}

SmallVector<Tensor>
TensorBuilder::lowerAs(StringRef name, ArrayRef<Tensor> inputs,
                       ArrayRef<Type> resultDTypes,
                       ArrayRef<NamedAttribute> attributes) {
  Block block;
  llvm::scope_exit forget([&, start = moment()] { undo(start); });
  OperationState state(builder.getLoc(), ("tf." + name).str());
  for (const Tensor &input : inputs) {
    state.addOperands(block.addArgument(UnrankedTensorType::get(input.dtype()),
                                        state.location));
    set(state.operands.back(), input);
  }
  for (Type dtype : resultDTypes)
    state.addTypes(UnrankedTensorType::get(dtype));
  state.addAttributes(attributes);
  block.push_back(Operation::create(state));
  lowerOp(&block.back());
  return get(block.back().getResults());
}

const Lowered *TensorBuilder::lookup(Value value) const {
  auto found = values.find(value);
  return found == values.end() ? nullptr : &found->second;
}

void TensorBuilder::set(Value value, const Lowered &lowered) {
  const Lowered *before = lookup(value);
  history.emplace_back(value, before ? std::optional(*before) : std::nullopt);
  values.insert_or_assign(value, lowered);
}

void TensorBuilder::undo(size_t moment) {
  for (; history.size() > moment; history.pop_back()) {
    auto &[value, before] = history.back();
    if (before)
      values.insert_or_assign(value, std::move(*before));
    else
      values.erase(value);
  }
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
  if (const auto *list = std::get_if<Compound>(&lowered); list && list->depth)
    unsupported("this op does not support lists of variants yet");
  if (!std::holds_alternative<TensorList>(lowered))
    fail("the input is not a list");
  return std::get<TensorList>(lowered);
}

} // namespace kiln::lowering
