#include "dialects/prim/Prim.h"
#include "dialects/prim/PrimSyntax.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/FoldInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "dialects/prim/PrimDialect.cpp.inc"
#include "dialects/prim/PrimInterfaces.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/prim/PrimAttrs.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/prim/PrimOps.cpp.inc"

namespace kiln::prim {
namespace {

bool provablyDiffer(const Dim &a, const Dim &b) {
  return a != b && (a - b).isConstant();
}

bool isInExpression(OpOperand &use) {
  auto indexed = dyn_cast<IndexedOp>(use.getOwner());
  return indexed && !indexed.getVariables().empty() &&
         use.getOperandNumber() >=
             indexed.getVariables().getBeginOperandIndex();
}

template <typename Terminator> LogicalResult verifyLoops(LoopsOp op) {
  Block &block = op.getBlock();
  if (block.getNumArguments() != op.getExtents().size() ||
      !llvm::all_of(block.getArgumentTypes(),
                    [](Type type) { return type.isSignlessInteger(64); }))
    return op->emitOpError("needs one i64 index for each extent");
  for (BlockArgument index : block.getArguments())
    if (!llvm::all_of(index.getUses(), isInExpression))
      return op->emitOpError(
          "has an index that is used as an element; use prim.index");
  auto terminator = dyn_cast<Terminator>(block.back());
  if (!terminator)
    return op->emitOpError("must end with ") << Terminator::getOperationName();
  Type expected = scalarTypeOf(op->getResult(0).getType());
  if (terminator.getValue().getType() != expected)
    return op->emitOpError("computes ")
           << terminator.getValue().getType() << ", but needs " << expected;
  return success();
}

LogicalResult verifyVariables(IndexedOp op) {
  for (const Dim &expr : op.getExprs())
    if (expr.anyLeaf([&](const Atom &leaf) {
          return !leaf.isSymbol() && leaf.id >= op.getVariables().size();
        }))
      return op->emitOpError("has no operand for a variable of ") << expr.str();
  return success();
}

LogicalResult verifyIndexCount(Operation *op, size_t count, Value tensor) {
  size_t rank = cast<RankedTensorType>(tensor.getType()).getRank();
  if (count != rank && count != 1)
    return op->emitOpError("has ")
           << count << " indices for a tensor of rank " << rank;
  return success();
}

Dim offsetIn(Value tensor, ArrayRef<Dim> index) {
  return index.size() == 1 ? index.front() : linearize(index, shapeOf(tensor));
}

template <typename Op>
void addExprs(OpBuilder &builder, OperationState &state, ArrayRef<Dim> exprs) {
  auto [stored, variables] = unbindVariables(exprs);
  state.addOperands(variables);
  state.getOrAddProperties<typename Op::Properties>().exprs =
      DimsAttr::get(builder.getContext(), stored);
}

/// Keeps folded constants inside their stage, which becomes a kernel alone.
struct StagesKeepConstants final : DialectFoldInterface {
  using DialectFoldInterface::DialectFoldInterface;

  bool shouldMaterializeInto(Region *region) const final {
    return isStage(region->getParentOp());
  }
};

} // namespace

void PrimDialect::initialize() {
  addAttributes<DimsAttr>();
  addInterfaces<StagesKeepConstants>();
  addOperations<
#define GET_OP_LIST
#include "dialects/prim/PrimOps.cpp.inc"
      >();
}

void addSymbolReads(Operation *op, Effects &effects) {
  bool reads = false;
  forEachSymbol(op, [&](const Atom &) { reads = true; });
  if (reads)
    effects.emplace_back(MemoryEffects::Read::get(), SymbolResource::get());
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  if (getSource().getType() == getType())
    return getSource();
  auto earlier = getSource().getDefiningOp<ReshapeOp>();
  if (!earlier)
    return {};
  getSourceMutable().assign(earlier.getSource());
  return getResult();
}

LogicalResult ReshapeOp::verify() {
  if (getSource().getType().getElementType() != getType().getElementType())
    return emitOpError("cannot change the element type");
  Dim from = product(shapeOf(getSource())), to = product(shapeOf(getType()));
  if (from.isConstant() && provablyDiffer(from, to))
    return emitOpError("turns ") << from.str() << " elements into " << to.str();
  return success();
}

LogicalResult BitcastOp::verify() {
  auto isNumber = [](Type tensor) {
    Type element = getElementTypeOrSelf(tensor);
    return element.isIntOrFloat() && !element.isInteger(1);
  };
  if (!isNumber(getSource().getType()) || !isNumber(getType()) ||
      byteSize(getSource().getType()) != byteSize(getType()))
    return emitOpError("needs tensors of numbers, with as many bytes");
  return success();
}

LogicalResult DotOp::verify() {
  for (Type part : {getLhsPart(), getRhsPart()})
    if (getType().isF32() ? !part.isBF16()
                          : !part.isInteger(8) && !part.isInteger(16))
      return emitOpError("cannot get ") << getType() << " from " << part;
  auto holds = [&](Value word, Type part) {
    return word.getType().getIntOrFloatBitWidth() ==
           getNumParts() * part.getIntOrFloatBitWidth();
  };
  if (getNumParts() < 2 || !holds(getLhs(), getLhsPart()) ||
      !holds(getRhs(), getRhsPart()))
    return emitOpError("needs words of equally many numbers");
  auto sum = dyn_cast<ReduceOp>((*this)->getParentOp());
  if (!sum || !getResult().hasOneUse() ||
      !isa<YieldOp>(*getResult().user_begin()) ||
      !llvm::is_contained(
          {arith::AtomicRMWKind::addi, arith::AtomicRMWKind::addf},
          sum.getKind()))
    return emitOpError("must be the term of a sum");
  return success();
}

LogicalResult MapOp::verifyRegions() {
  Dim iterations = product(getExtents());
  Dim elements = product(shapeOf(getType()));
  if (provablyDiffer(iterations, elements))
    return emitOpError("has ") << iterations.str() << " iterations for "
                               << elements.str() << " elements";
  return verifyLoops<YieldOp>(*this);
}

LogicalResult ScatterOp::verifyRegions() {
  if (getOrdered() && getExtents().empty())
    return emitOpError("needs a loop to run in order");
  return verifyLoops<StoreOp>(*this);
}

LogicalResult ReduceOp::verifyRegions() { return verifyLoops<YieldOp>(*this); }

void LoadOp::build(OpBuilder &builder, OperationState &state, Value source,
                   ArrayRef<Dim> index, ArrayRef<Dim> conditions,
                   TypedAttr fill) {
  Dims exprs(index);
  for (const Dim &condition : conditions)
    if (!isNonNegative(condition) &&
        !llvm::is_contained(ArrayRef(exprs).drop_front(index.size()),
                            condition))
      exprs.push_back(condition);
  state.addOperands(source);
  addExprs<LoadOp>(builder, state, exprs);
  auto &properties = state.getOrAddProperties<Properties>();
  size_t numConditions = exprs.size() - index.size();
  properties.numConditions = builder.getI64IntegerAttr(numConditions);
  properties.fill = numConditions ? fill : nullptr;
  state.addTypes(scalarTypeOf(source.getType()));
}

Dims LoadOp::getIndex() {
  return bindVariables(getExprs().drop_back(getNumConditions()),
                       getVariables());
}

Dims LoadOp::getConditions() {
  return bindVariables(getExprs().take_back(getNumConditions()),
                       getVariables());
}

Dim LoadOp::getOffset() { return offsetIn(getSource(), getIndex()); }

LogicalResult LoadOp::verify() {
  if (getNumConditions() > getExprs().size())
    return emitOpError("has more conditions than expressions");
  if (getNumConditions() && (!getFill() || getFill()->getType() != getType()))
    return emitOpError("needs a fill value of type ") << getType();
  if (failed(verifyVariables(*this)))
    return failure();
  return verifyIndexCount(*this, getExprs().size() - getNumConditions(),
                          getSource());
}

void CurrentOp::build(OpBuilder &builder, OperationState &state, Type type,
                      ArrayRef<Dim> index) {
  addExprs<CurrentOp>(builder, state, index);
  state.addTypes(type);
}

Dim CurrentOp::getOffset() {
  return offsetIn(enclosingStage(*this)->getResult(0), getBoundExprs());
}

LogicalResult CurrentOp::verify() {
  LoopsOp stage = enclosingStage(*this);
  if (!isOrdered(stage))
    return emitOpError("must be in an ordered scatter");
  if (Type element = scalarTypeOf(stage->getResult(0).getType());
      element != getType())
    return emitOpError("must give ") << element;
  if (failed(verifyVariables(*this)))
    return failure();
  return verifyIndexCount(*this, getExprs().size(), stage->getResult(0));
}

void IndexOp::build(OpBuilder &builder, OperationState &state,
                    const Dim &expr) {
  addExprs<IndexOp>(builder, state, expr);
  state.addTypes(builder.getI64Type());
}

LogicalResult IndexOp::verify() {
  if (getExprs().size() != 1)
    return emitOpError("needs exactly one expression");
  return verifyVariables(*this);
}

void StoreOp::build(OpBuilder &builder, OperationState &state, Value value,
                    ArrayRef<Dim> index) {
  state.addOperands(value);
  addExprs<StoreOp>(builder, state, index);
}

Dim StoreOp::getOffset() {
  return offsetIn((*this)->getParentOp()->getResult(0), getBoundExprs());
}

LogicalResult StoreOp::verify() {
  if (failed(verifyVariables(*this)))
    return failure();
  return verifyIndexCount(*this, getExprs().size(),
                          (*this)->getParentOp()->getResult(0));
}

LogicalResult OnlyIfOp::verify() {
  auto load = getFlag().getDefiningOp<LoadOp>();
  if (!load || !load.getVariables().empty())
    return emitOpError("needs a load that no loop affects");
  if (!llvm::hasSingleElement((*this)->getBlock()->getOps<OnlyIfOp>()))
    return emitOpError("must be the only one of its scatter");
  return success();
}

LogicalResult CheckOp::verify() {
  return verifyMessage(*this, getMessage(), getDetails().size());
}

LogicalResult verifyMessage(Operation *op, StringRef message,
                            size_t numDetails) {
  for (size_t at = 0; (at = message.find('{')) != StringRef::npos;) {
    message = message.drop_front(at + 1);
    size_t number = 0;
    if (!message.consume_front("{") &&
        (message.consumeInteger(10, number) || number >= numDetails ||
         !message.consume_front("}")))
      return op->emitOpError("has a '{' in its message that names none of its ")
             << numDetails << " details";
  }
  return success();
}

LoopsOp enclosingStage(Operation *op) {
  do
    op = op->getParentOp();
  while (op && !isStage(op));
  return cast_or_null<LoopsOp>(op);
}

void enterBody(OpBuilder &builder, LoopsOp op) {
  size_t rank = op.getExtents().size();
  builder.createBlock(&op->getRegion(0), {},
                      SmallVector<Type>(rank, builder.getI64Type()),
                      SmallVector<Location>(rank, op->getLoc()));
}

Value inlineBody(OpBuilder &builder, LoopsOp op, ArrayRef<Dim> index) {
  Block &body = op.getBlock();
  auto replace = [&](const Atom &leaf) -> std::optional<Dim> {
    auto argument =
        leaf.isSymbol() ? nullptr : dyn_cast<BlockArgument>(valueOf(leaf));
    if (!argument || argument.getOwner() != &body)
      return std::nullopt;
    return index[argument.getArgNumber()];
  };
  IRMapping mapping;
  for (Operation &original : body.without_terminator())
    builder.clone(original, mapping)->walk([&](IndexedOp copy) {
      copy.setBoundExprs(
          llvm::map_to_vector<4>(copy.getBoundExprs(), [&](const Dim &expr) {
            return expr.substitute(replace);
          }));
    });
  return mapping.lookupOrDefault(body.getTerminator()->getOperand(0));
}

} // namespace kiln::prim
