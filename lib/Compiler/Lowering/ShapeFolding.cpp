#include "lib/Compiler/Lowering/ShapeFolding.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

constexpr int64_t kMaxElements = 64;
constexpr int64_t kMaxSteps = 16384;

Dim toDim(const APInt &value) {
  return value.getBitWidth() == 1 ? static_cast<int64_t>(value.getZExtValue())
                                  : value.getSExtValue();
}

APInt wrap(Type type, int64_t value) {
  return APInt(64, value, true).trunc(type.getIntOrFloatBitWidth());
}

/// Whether `dim` may stand for an integer of `type`. A Dim does not wrap on
/// overflow as the integer would, so the type must be wide and the coefficients
/// small, as in arithmetic on sizes.
bool isModest(const Dim &dim, Type type) {
  constexpr uint64_t kLimit = 1 << 20;
  return type.getIntOrFloatBitWidth() >= 32 &&
         llvm::AbsoluteValue(dim.constant()) < kLimit &&
         llvm::all_of(
             dim.terms(),
             [&](const Term &term) {
               return llvm::AbsoluteValue(term.coefficient) < kLimit;
             });
}

std::optional<Dim> compareSymbolic(arith::CmpIPredicate predicate, const Dim &a,
                                   const Dim &b) {
  auto decide = [](bool yes, bool no) {
    return yes || no ? std::optional<Dim>(yes) : std::nullopt;
  };
  bool less = isNonNegative(b - a - 1), greater = isNonNegative(a - b - 1);
  switch (predicate) {
  case arith::CmpIPredicate::eq:
    return decide(a == b, less || greater);
  case arith::CmpIPredicate::ne:
    return decide(less || greater, a == b);
  case arith::CmpIPredicate::slt:
    return decide(less, isNonNegative(a - b));
  case arith::CmpIPredicate::sle:
    return decide(isNonNegative(b - a), greater);
  default:
    return std::nullopt;
  }
}

std::optional<Dim> applySymbolic(Operation *op, ArrayRef<Dim> x) {
  using Result = std::optional<Dim>;
  auto quotient = [&](bool sameAsFloor) -> Result {
    if (sameAsFloor && isNonNegative(x[1] - 1))
      return floorDiv(x[0], x[1]);
    return std::nullopt;
  };
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](arith::AddIOp) { return x[0] + x[1]; })
      .Case([&](arith::SubIOp) { return x[0] - x[1]; })
      .Case([&](arith::MulIOp) { return x[0] * x[1]; })
      .Case([&](arith::MinSIOp) { return min(x[0], x[1]); })
      .Case([&](arith::MaxSIOp) { return max(x[0], x[1]); })
      .Case([&](arith::FloorDivSIOp) { return quotient(true); })
      .Case([&](arith::DivSIOp) { return quotient(isNonNegative(x[0])); })
      .Case<arith::ExtSIOp, arith::TruncIOp>([&](auto) { return x[0]; })
      .Case([&](arith::SelectOp) { return x[2] + x[0] * (x[1] - x[2]); })
      .Case([&](arith::CmpIOp compare) {
        return compareSymbolic(compare.getPredicate(), x[0], x[1]);
      })
      .Default(std::nullopt);
}

/// Runs the body of a stage on constants and dimensions.
class Evaluator {
public:
  std::optional<Dims> run(prim::LoopsOp stage) {
    auto scatter = dyn_cast<prim::ScatterOp>(*stage);

    if (scatter)
      elements = knownElements(scatter.getDestination());
    bool known = elements && forEachIteration(stage, [&](Operation *last) {
                   const Dim &element = integers.at(last->getOperand(0));
                   if (!scatter) {
                     elements->push_back(element);
                     return true;
                   }
                   Dim offset = resolve(cast<prim::StoreOp>(last).getOffset());
                   if (!isWithin(offset, elements->size()))
                     return false;
                   (*elements)[offset.constant()] = element;
                   return true;
                 });
    return known ? elements : std::nullopt;
  }

private:
  static bool isWithin(const Dim &offset, int64_t size) {
    return offset.isConstant() && offset.constant() >= 0 &&
           offset.constant() < size;
  }

  bool forEachIteration(prim::LoopsOp loops,
                        function_ref<bool(Operation *terminator)> finish) {
    if (!llvm::all_of(loops.getExtents(), std::mem_fn(&Dim::isConstant)))
      return false;
    Block &block = loops.getBlock();
    for (int64_t i = 0, n = product(loops.getExtents()).constant(); i < n;
         ++i) {
      for (auto [index, value] :
           llvm::zip(block.getArguments(), delinearize(i, loops.getExtents())))
        integers[index] = value;
      for (Operation &op : block.without_terminator())
        if (++steps > kMaxSteps || !evaluate(&op))
          return false;
      if (!finish(block.getTerminator()))
        return false;
    }
    return true;
  }

  Dim resolve(const Dim &expr) {
    return expr.substitute([&](const Atom &leaf) {
      return leaf.isSymbol() ? std::nullopt
                             : std::optional(integers.at(prim::valueOf(leaf)));
    });
  }

  bool set(Value result, Attribute constant) {
    if (auto integer = dyn_cast_or_null<IntegerAttr>(constant))
      integers[result] = toDim(integer.getValue());
    else if (auto real = dyn_cast_or_null<FloatAttr>(constant))
      reals[result] = real;
    else
      return false;
    return true;
  }

  bool set(Value result, const std::optional<Dim> &value) {
    if (!value || (!value->isConstant() && !isModest(*value, result.getType())))
      return false;
    integers[result] = value->isConstant()
                           ? toDim(wrap(result.getType(), value->constant()))
                           : *value;
    return true;
  }

  Attribute constantOf(Value value) {
    if (isa<FloatType>(value.getType()))
      return reals.at(value);
    const Dim &dim = integers.at(value);
    if (!dim.isConstant())
      return nullptr;
    return IntegerAttr::get(value.getType(),
                            wrap(value.getType(), dim.constant()));
  }

  bool evaluateLoad(prim::LoadOp load) {
    for (const Dim &condition : load.getConditions()) {
      Dim value = resolve(condition);
      if (isNonNegative(-value - 1))
        return set(load, load.getFillAttr());
      if (!isNonNegative(value))
        return false;
    }
    std::optional<Dims> source = knownElements(load.getSource());
    Dim offset = resolve(load.getOffset());
    return source && isWithin(offset, source->size()) &&
           set(load, (*source)[offset.constant()]);
  }

  bool evaluateReduce(prim::ReduceOp reduce) {
    using Kind = arith::AtomicRMWKind;
    Kind kind = reduce.getKind();
    if (!llvm::is_contained({Kind::addi, Kind::muli, Kind::mins, Kind::maxs},
                            kind))
      return false;
    bool first = true;
    return forEachIteration(reduce,
                            [&](Operation *yield) {
                              Dim next = integers.at(yield->getOperand(0));
                              if (std::exchange(first, false))
                                return set(reduce, next);
                              Dim sofar = integers.at(reduce);
                              Dim value = kind == Kind::addi   ? sofar + next
                                          : kind == Kind::muli ? sofar * next
                                          : kind == Kind::mins
                                              ? min(sofar, next)
                                              : max(sofar, next);
                              // A Dim saturates where the integer would wrap,
                              // so give up on a saturated value.
                              return value != INT64_MAX && value != INT64_MIN &&
                                     set(reduce, value);
                            }) &&
           (!first || kind == Kind::addi || kind == Kind::muli) &&
           (!first || set(reduce, Dim(kind == Kind::muli)));
  }

  bool evaluateArithmetic(Operation *op) {
    Value result = op->getResult(0);
    auto constants = llvm::map_to_vector(
        op->getOperands(), [&](Value each) { return constantOf(each); });
    if (llvm::is_contained(constants, nullptr)) {
      Dims operands;
      for (Value operand : op->getOperands()) {
        if (!operand.getType().isInteger())
          return false;
        operands.push_back(integers.at(operand));
      }
      return set(result, applySymbolic(op, operands));
    }
    // Folding may rewrite the op, so it gets a copy.
    OwningOpRef<Operation *> copy = op->clone();
    SmallVector<OpFoldResult> folded;
    if (failed(copy.get()->fold(constants, folded)) || folded.empty())
      return false;
    auto forwarded = dyn_cast<Value>(folded.front());
    return set(result, forwarded ? constantOf(forwarded)
                                 : cast<Attribute>(folded.front()));
  }

  bool evaluate(Operation *op) {
    return TypeSwitch<Operation *, bool>(op)
        .Case([&](prim::LoadOp load) { return evaluateLoad(load); })
        .Case([&](prim::ReduceOp reduce) { return evaluateReduce(reduce); })
        .Case([&](prim::IndexOp index) {
          return set(index, resolve(index.getBoundExprs().front()));
        })
        .Case([&](prim::CurrentOp current) {
          Dim offset = resolve(current.getOffset());
          return isWithin(offset, elements->size()) &&
                 set(current, (*elements)[offset.constant()]);
        })
        .Case([&](prim::CheckOp check) {
          return integers.at(check.getCondition()) == 1 &&
                 set(check, constantOf(check.getValue()));
        })
        .Default([&](Operation *other) { return evaluateArithmetic(other); });
  }

  /// The result so far.
  std::optional<Dims> elements = Dims();
  DenseMap<Value, Dim> integers;
  DenseMap<Value, FloatAttr> reals;
  int64_t steps = 0;
};

} // namespace

bool isFoldable(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  return type.getElementType().isInteger() && type.hasStaticShape() &&
         type.getNumElements() <= kMaxElements;
}

std::optional<Dims> knownElements(Value tensor) {
  if (!isFoldable(tensor.getType()))
    return std::nullopt;
  int64_t count = cast<RankedTensorType>(tensor.getType()).getNumElements();
  if (!count || tensor.getDefiningOp<prim::EmptyOp>())
    return Dims(count);
  while (auto reshape = tensor.getDefiningOp<prim::ReshapeOp>())
    tensor = reshape.getSource();
  if (auto dims = tensor.getDefiningOp<prim::FromDimsOp>())
    return Dims(dims.getElements());
  if (auto constant = tensor.getDefiningOp<prim::ConstantOp>())
    if (auto dense = dyn_cast<DenseIntElementsAttr>(constant.getValue()))
      return llvm::map_to_vector<4>(dense.getValues<APInt>(), toDim);
  return std::nullopt;
}

DenseElementsAttr elementsAttr(RankedTensorType type, ArrayRef<Dim> elements) {
  return DenseElementsAttr::get(
      type, llvm::map_to_vector(elements, [&](const Dim &element) {
        return wrap(type.getElementType(), element.constant());
      }));
}

std::optional<Dims> foldStage(prim::LoopsOp stage) {
  if (!isFoldable(stage->getResult(0).getType()))
    return std::nullopt;
  return Evaluator().run(stage);
}

} // namespace kiln::lowering
