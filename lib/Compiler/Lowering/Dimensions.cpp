// The parts of TensorBuilder that reason about dimensions and report errors.

#include "lib/Compiler/Lowering/EntryAttributes.h"
#include "lib/Compiler/Lowering/ShapeFolding.h"
#include "lib/Compiler/Lowering/TensorBuilder.h"
#include "runtime/StopScope.h"

using namespace mlir;

namespace kiln::lowering {

std::string TensorBuilder::spell(const Message &message) const {
  std::string text;
  for (StringRef rest = message.pattern(); !rest.empty();) {
    size_t number = 0;
    if (rest.consume_front("{{")) {
      text += '{';
    } else if (rest.consume_front("{") && !rest.consumeInteger(10, number)) {
      rest.consume_front("}");
      std::optional<int64_t> value =
          symbols.exampleOf(message.details()[number]);
      text += value ? std::to_string(*value) : "?";
    } else {
      text += rest.front();
      rest = rest.drop_front();
    }
  }
  return text;
}

void TensorBuilder::raise(Code code, const Message &message) {
  throw LoweringError{current, code, spell(message)};
}

void TensorBuilder::raiseForCut(const Message &message, Value notConstant) {
  Operation *outermost = current;
  while (!isa<func::FuncOp>(outermost->getParentOp()))
    outermost = outermost->getParentOp();
  outermost->setAttr(kNeedsCutAttr, builder.getUnitAttr());
  throw LoweringError{.op = current,
                      .code = Code::Unimplemented,
                      .message = spell(message),
                      .notConstant = notConstant,
                      .needsCut = true};
}

std::string TensorBuilder::locate(const Message &message) {
  return Message(tf::errorPrefix(current)).pattern() + message.pattern();
}

void TensorBuilder::emitRequire(ArrayRef<Dim> conditions,
                                const Message &message) {
  // Fail at compile time only if the run is sure to fail. Code in a loop or a
  // branch might never run, so there the example's sizes prove nothing.
  Operation *around = builder.getInsertionBlock()->getParentOp();
  bool alwaysRuns = isa<func::FuncOp>(current->getParentOp()) && !repeats &&
                    !isa<scf::IfOp, scf::WhileOp>(around);
  for (const Dim &condition : conditions)
    if ((alwaysRuns || condition.isConstant()) &&
        symbols.exampleOf(condition).value_or(0) < 0)
      raise(Code::InvalidArgument, message);
  Dims open(conditions);
  llvm::erase_if(open, [](const Dim &condition) {
    runtime::StopScope::poll();
    return isNonNegative(condition);
  });
  exec::RequireOp::create(
      builder, open, static_cast<int>(Code::InvalidArgument),
      locate(message) + Message(tf::describeCalls(current)).pattern(),
      message.details());
}

bool TensorBuilder::assumeEqual(const Dim &a, const Dim &b) {
  runtime::StopScope::poll();
  if (symbols.exampleOf(a - b) == 0)
    symbols.specialize(a - b);
  return symbols.areEqual(a, b);
}

Dim TensorBuilder::simpler(const Dim &a, const Dim &b) {
  auto complexity = [](const Dim &dim) {
    return dim.isConstant()                           ? 0
           : dim.asAtom() && dim.asAtom()->isSymbol() ? 1
                                                      : 2;
  };
  return complexity(b) < complexity(a) ? b : a;
}

Dims TensorBuilder::dims(const Tensor &tensor) {
  Tensor integers = tensor.dtype().isSignlessInteger(32)
                        ? tensor
                        : cast(tensor, builder.getI64Type());
  if (std::optional<Dims> known = knownElements(integers.value()))
    return *known;
  constexpr int64_t kMaxDims = 1 << 16;
  int64_t count = constant(tensor.size(), "the length of a shape or index");
  if (count > kMaxDims)
    fail("a shape or index cannot have ", count, " elements");
  Dims read;
  std::generate_n(std::back_inserter(read), count,
                  [&] { return symbols.newInteger(); });
  exec::ReadDimsOp::create(builder, read,
                           llvm::cast<IntegerType>(integers.dtype()),
                           reshape(integers, {count}).value());
  return read;
}

Dim TensorBuilder::dim(const Tensor &tensor, StringRef role) {
  requireEqual(tensor.size(), 1, role, " must be a scalar, not of shape ",
               tensor.shape());
  return dims(reshape(tensor, {})).front();
}

Dims TensorBuilder::sizes(const Tensor &tensor) {
  if (tensor.rank() > 1)
    fail("a shape must be a vector, not of shape ", tensor.shape());
  Dims shape = dims(tensor);
  require(shape, "shape ", shape, " has a negative size");
  return llvm::map_to_vector<4>(shape, [&](const Dim &x) { return toSize(x); });
}

Dim TensorBuilder::toSize(const Dim &dim) {
  if (!dim.anyLeaf([](const Atom &leaf) { return leaf.kind == Atom::Integer; }))
    return dim;
  return nameSize(dim);
}

Dim TensorBuilder::addSizes(const Dim &a, const Dim &b) {
  constexpr size_t kMaxTerms = 12;
  Dim sum = a + b;
  return sum.terms().size() > kMaxTerms ? nameSize(sum) : sum;
}

Dim TensorBuilder::startOfPart(const Dim &start, size_t parts,
                               const Tensor &whole) {
  constexpr size_t kFewParts = 32;
  return parts <= kFewParts || whole.size().isConstant() ? start
                                                         : nameSize(start);
}

Dim TensorBuilder::nameSize(const Dim &dim) {
  Dim size = symbols.newSize();
  exec::SetDimsOp::create(builder, ArrayRef(size), ArrayRef(dim));
  return size;
}

int64_t TensorBuilder::constant(const Dim &dim, StringRef role) {
  Dim value = symbols.specialize(dim);
  if (!value.isConstant())
    raiseForCut(Message(role, " must be known before the run"));
  return value.constant();
}

Axes TensorBuilder::constants(const Tensor &tensor, StringRef role) {
  std::optional<Dims> known =
      knownElements(cast(tensor, builder.getI64Type()).value());
  if (!known)
    raiseForCut(Message(role, " must be known before the run"), tensor.value());
  return llvm::map_to_vector<4>(
      *known, [&](const Dim &each) { return constant(each, role); });
}

int64_t TensorBuilder::axis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    fail("axis ", axis, " is outside [", -rank, ", ", rank, ")");
  return axis < 0 ? axis + rank : axis;
}

int64_t TensorBuilder::axis(const Tensor &tensor, int64_t rank) {
  Axes axes = constants(tensor, "the axis");
  if (axes.size() != 1)
    fail("the axis must be a scalar, not of shape ", tensor.shape());
  return axis(axes.front(), rank);
}

Dim TensorBuilder::isNegative(const Dim &dim) {
  return symbols.specialize(isNonNegative(dim) ? 0 : min(max(-dim, 0), 1));
}

Dims TensorBuilder::broadcastShapes(const Dims &a, const Dims &b) {
  Dims shape = a.size() >= b.size() ? a : b;
  const Dims &shorter = a.size() >= b.size() ? b : a;
  for (auto [x, y] : llvm::zip(llvm::reverse(shape), llvm::reverse(shorter))) {
    if (x == 1 || y == 1) {
      x = x * y;
    } else if (assumeEqual(x, y)) {
      x = simpler(x, y);
    } else if (symbols.exampleOf(x) == 1 || symbols.exampleOf(y) == 1) {
      x = assumeEqual(x, 1) ? y : assumeEqual(y, 1) ? x : Dim();
    } else {
      Dim xStays = isNonZero(x - 1), yStays = isNonZero(y - 1);
      require(-xStays * yStays * isNonZero(x - y), "shapes ", a, " and ", b,
              " cannot be broadcast together");
      x = x.isConstant() || y.isConstant() ? simpler(x, y)
                                           : nameSize(y + xStays * (x - y));
    }
  }
  return shape;
}

Dims TensorBuilder::broadcastIndex(const Dims &shape, Index index,
                                   const Dims &broadcast) {
  Dims result(index.take_back(shape.size()));
  for (auto [position, size, full] :
       llvm::zip(result, shape, ArrayRef(broadcast).take_back(shape.size())))
    if (!symbols.areEqual(size, full))
      position *= symbols.areEqual(size, 1) ? 0 : isNonZero(size - 1);
  return result;
}

} // namespace kiln::lowering
