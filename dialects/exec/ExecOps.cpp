#include "dialects/exec/Exec.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
// NOLINTBEGIN(misc-unused-using-decls): the generated code uses them.
using kiln::prim::parseDims;
using kiln::prim::printDims;
// NOLINTEND(misc-unused-using-decls)

#include "dialects/exec/ExecDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/exec/ExecTypes.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/exec/ExecOps.cpp.inc"

namespace kiln::exec {
namespace {

bool isSymbol(const Dim &dim) {
  return dim.asAtom() && dim.asAtom()->isSymbol();
}

LogicalResult verifySymbols(Operation *op, ArrayRef<Dim> symbols) {
  for (const Dim &dim : symbols)
    if (!isSymbol(dim))
      return op->emitOpError("can only set symbols, not ") << dim.str();
  return success();
}

LogicalResult verifyCount(Operation *op, StringRef what, size_t given,
                          size_t needed) {
  if (given != needed)
    return op->emitOpError("has ")
           << given << ' ' << what << ", but needs " << needed;
  return success();
}

/// The kernel that `op` calls, or null after an error.
template <typename Op>
KernelOp verifyCallee(Op op, SymbolTableCollection &symbols) {
  auto kernel =
      symbols.lookupNearestSymbolFrom<KernelOp>(op, op.getKernelAttr());
  if (!kernel)
    op.emitOpError("names no kernel: ") << op.getKernelAttr();
  else if (failed(verifyCount(op, "dimensions", op.getDims().size(),
                              kernel.getNumDims())))
    return nullptr;
  return kernel;
}

} // namespace

void ExecDialect::initialize() {
  addTypes<BufferType, SlotType>();
  addOperations<
#define GET_OP_LIST
#include "dialects/exec/ExecOps.cpp.inc"
      >();
}

int64_t numEntrySymbols(func::FuncOp function) {
  auto count = function->getAttrOfType<IntegerAttr>(kEntrySymbolsAttr);
  return count ? count.getInt() : 0;
}

Dims symbolsSetBy(Operation *op) {
  return TypeSwitch<Operation *, Dims>(op)
      .Case<ReadDimsOp, SetDimsOp, HostCallOp>(
          [](auto setter) { return Dims(setter.getSymbols()); })
      .Case([](ReadVariableOp read) {
        return prim::shapeOf(read.getTensorType());
      })
      .Default(Dims());
}

Value storageOf(Value tensor) {
  while (auto scatter = tensor.getDefiningOp<prim::ScatterOp>())
    tensor = scatter.getDestination();
  return tensor;
}

std::optional<unsigned> KernelOp::getTiedArgument(unsigned result) {
  if (auto argument =
          dyn_cast<BlockArgument>(storageOf(getReturnedValues()[result])))
    return argument.getArgNumber();
  return std::nullopt;
}

size_t KernelOp::getNumDims() {
  size_t count = 0;
  prim::forEachSymbol(*this, [&](const Atom &symbol) {
    count = std::max<size_t>(count, symbol.id + 1);
  });
  return count;
}

LogicalResult KernelOp::verifyRegions() {
  Block &body = getBody().front();
  if (!isa<ReturnOp>(body.back()))
    return emitOpError("must end with exec.return");
  std::optional<ArrayRef<Dim>> rows;
  for (Operation &op : body.without_terminator()) {
    if (!prim::isStage(&op))
      return op.emitOpError("cannot be a stage of a kernel");
    if (auto scatter = dyn_cast<prim::ScatterOp>(op);
        scatter && !scatter.getDestination().hasOneUse())
      return op.emitOpError("must be the only user of its destination");
    ArrayRef<Dim> extents = cast<prim::LoopsOp>(op).getExtents();
    if (extents.size() < getRows() ||
        (rows && *rows != extents.take_front(getRows())))
      return op.emitOpError("does not share the kernel's rows");
    rows = extents.take_front(getRows());
  }
  if (llvm::any_of(getReturnedValues(), llvm::IsaPred<BlockArgument>))
    return emitOpError("cannot return an argument");
  return success();
}

LogicalResult DispatchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  KernelOp kernel = verifyCallee(*this, symbols);
  return success(kernel &&
                 succeeded(verifyCount(*this, "inputs", getInputs().size(),
                                       kernel.getBody().getNumArguments())) &&
                 succeeded(verifyCount(*this, "results", getOutputs().size(),
                                       kernel.getReturnedValues().size())));
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  KernelOp kernel = verifyCallee(*this, symbols);
  if (!kernel)
    return failure();
  size_t needed = kernel.getBody().getNumArguments();
  for (unsigned i = 0; i < kernel.getReturnedValues().size(); ++i)
    needed += !kernel.getTiedArgument(i);
  return verifyCount(*this, "buffers", getBuffers().size(), needed);
}

LogicalResult ReadDimsOp::verify() {
  if (auto tensor = dyn_cast<RankedTensorType>(getSource().getType()))
    if (tensor.getElementType() != getElement() ||
        product(prim::shapeOf(tensor)) != getSymbols().size())
      return emitOpError("needs one element of type ")
             << getElement() << " for each symbol";
  return verifySymbols(*this, getSymbols());
}

LogicalResult SetDimsOp::verify() {
  if (failed(verifySymbols(*this, getSymbols())))
    return failure();
  return verifyCount(*this, "values", getValues().size(), getSymbols().size());
}

LogicalResult IsZeroOp::verify() {
  return verifyCount(*this, "expressions", getValue().size(), 1);
}

LogicalResult RequireOp::verify() {
  return prim::verifyMessage(*this, getMessage(), getDetails().size());
}

LogicalResult ReadVariableOp::verify() {
  Dims dynamic = prim::shapeOf(getTensorType());
  llvm::erase_if(dynamic, [](const Dim &dim) { return dim.isConstant(); });
  return verifySymbols(*this, dynamic);
}

LogicalResult HostCallOp::verify() {
  FunctionType signature = getSignature();
  if (!llvm::all_of(llvm::concat<const Type>(signature.getInputs(),
                                             signature.getResults()),
                    prim::isTensorType))
    return emitOpError("needs a signature of tensors");
  return success(succeeded(verifyCount(*this, "inputs", getInputs().size(),
                                       signature.getNumInputs())) &&
                 succeeded(verifyCount(*this, "results", getOutputs().size(),
                                       signature.getNumResults())) &&
                 succeeded(verifySymbols(*this, getSymbols())));
}

void TransferOp::getEffects(prim::Effects &effects) {
  // The result is then a reference of its own, which something else releases.
  if (isa<BufferType>(getType()))
    effects.emplace_back(MemoryEffects::Write::get());
  prim::addSymbolReads(*this, effects);
}

LogicalResult ArenaOp::verify() {
  return verifyCount(*this, "sizes", getBytes().size(), getSlots().size());
}

LogicalResult ReserveOp::verify() {
  return verifyCount(*this, "sizes", getBytes().size(), 1);
}

LogicalResult AllocOp::verify() {
  return verifyCount(*this, "sizes", getBytes().size(), 1);
}

} // namespace kiln::exec
