#include "lib/Compiler/Lowering/FunctionLowering.h"

#include "dialects/tf/VariableOps.h"
#include "lib/Compiler/Lowering/EntryAttributes.h"
#include "lib/Compiler/Lowering/Shared/ControlFlow.h"

#include "llvm/ADT/ScopeExit.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// The symbols that have been found equal to a constant or to another symbol.
class Solutions {
public:
  Dim apply(const Dim &dim) {
    return dim.substitute([&](const Atom &symbol) -> std::optional<Dim> {
      auto found = values.find(symbol.id);
      if (found == values.end())
        return std::nullopt;
      return found->second = apply(found->second);
    });
  }

  /// Returns whether `zero`, which holds no solved symbol, solves one.
  bool add(const Dim &zero) {
    if (zero.isConstant())
      return false;
    Dim symbol = zero.terms().back().factors.front()->toDim();
    std::optional<Dim> scale = zero.coefficientOf(symbol);
    if (!symbol.asAtom()->isSymbol() || (scale != 1 && scale != -1))
      return false;
    Dim value = symbol - *scale * zero;
    if (!value.isConstant() && !(value.asAtom() && value.asAtom()->isSymbol()))
      return false;
    values[symbol.asAtom()->id] = value;
    return true;
  }

  bool empty() const { return values.empty(); }

private:
  DenseMap<int64_t, Dim> values;
};

/// What is known about a function's arguments.
struct Entry {
  /// Uses the assumptions to remove symbols. Returns whether there were any.
  bool eliminateSymbols() {
    Solutions solutions;
    for (bool solved = true; std::exchange(solved, false);)
      for (Dim &zero : assumptions)
        solved |= solutions.add(zero = solutions.apply(zero));
    llvm::erase(assumptions, 0);
    for (Dims &shape : shapes)
      for (Dim &size : shape)
        size = solutions.apply(size);
    return !solutions.empty();
  }

  SmallVector<Dims> shapes;
  int64_t numSymbols = 0;
  ArrayRef<int64_t> example;
  Dims assumptions;
};

FailureOr<Entry> readEntry(func::FuncOp function) {
  Entry entry;
  if (auto example = function->getAttrOfType<DenseI64ArrayAttr>(kExampleAttr))
    entry.example = example.asArrayRef();
  if (auto zeros = function->getAttrOfType<prim::DimsAttr>(kAssumptionsAttr))
    entry.assumptions = Dims(zeros.getValue());
  entry.numSymbols = static_cast<int64_t>(entry.example.size());
  entry.shapes.resize(function.getNumArguments());
  for (auto [i, shape] : llvm::enumerate(entry.shapes))
    if (auto dims = function.getArgAttrOfType<prim::DimsAttr>(i, kDimsAttr))
      for (const Dim &size : shape = Dims(dims.getValue()))
        size.forEachLeaf([&](const Atom &symbol) {
          entry.numSymbols = std::max(entry.numSymbols, symbol.id + 1);
        });

  for (auto [i, shape] : llvm::enumerate(entry.shapes)) {
    auto type = dyn_cast<TensorType>(function.getArgument(i).getType());
    auto refuse = [&, i = i]() {
      function->setAttr(kErrorCodeAttr,
                        Builder(function).getI64IntegerAttr(
                            static_cast<int>(Code::Unimplemented)));
      auto name = function.getArgAttrOfType<StringAttr>(i, tf::kNameAttr);
      return emitError(function.getLoc())
             << "input '" << (name ? name.str() : std::to_string(i)) << "': ";
    };
    if (type && !tf::dtypeOf(type))
      return refuse() << "tensors of dtype " << tf::dtypeName(type)
                      << " are not supported yet";
    if (!type || !type.hasRank())
      return refuse() << "it must be a tensor of known rank";
    if (!function.getArgAttr(i, kDimsAttr))
      for (int64_t size : type.getShape())
        shape.push_back(size < 0 ? Dim::size(entry.numSymbols++) : size);
  }
  return entry;
}

void writeEntry(const Entry &entry, func::FuncOp function) {
  MLIRContext *context = function.getContext();
  for (auto [i, shape] : llvm::enumerate(entry.shapes))
    if (function.getArgAttr(i, kDimsAttr) ||
        !llvm::all_of(shape, std::mem_fn(&Dim::isConstant)))
      function.setArgAttr(i, kDimsAttr, prim::DimsAttr::get(context, shape));
  if (entry.assumptions.empty())
    function->removeAttr(kAssumptionsAttr);
  else
    function->setAttr(kAssumptionsAttr,
                      prim::DimsAttr::get(context, entry.assumptions));
}

/// Marks the arguments of `function` from which `tensor`, a value of the
/// lowered function, is computed.
void markNeededArguments(func::FuncOp function, Value tensor) {
  SetVector<Value> slice;
  slice.insert(tensor);
  for (size_t i = 0; i < slice.size(); ++i) {
    if (Operation *producer = slice[i].getDefiningOp())
      producer->walk(
          [&](Operation *op) { slice.insert_range(op->getOperands()); });
    else if (auto argument = cast<BlockArgument>(slice[i]);
             isa<func::FuncOp>(argument.getOwner()->getParentOp()))
      function.setArgAttr(argument.getArgNumber(), kNeedsValueAttr,
                          UnitAttr::get(function.getContext()));
  }
}

void report(func::FuncOp function, const LoweringError &error) {
  function->setAttr(kErrorCodeAttr, Builder(function).getI64IntegerAttr(
                                        static_cast<int>(error.code)));
  if (error.notConstant)
    markNeededArguments(function, error.notConstant);
  emitError(tf::withoutCalls(error.op->getLoc())) << error.text();
}

/// A tensor of any rank, with sizes of one after its own.
Lowered withHighestRank(TensorBuilder &b, const Compound &any) {
  return forEachRank(b, any, [&](const Lowered &value, bool) -> Values {
    const auto *tensor = std::get_if<Tensor>(&value);
    if (!tensor)
      return {Absent()};
    Dims shape = tensor->shape();
    shape.resize(any.parts.size() - 1, 1);
    return {b.reshape(*tensor, shape)};
  })[0];
}

void lowerBody(func::FuncOp function, const Entry &entry, func::FuncOp lowered,
               TensorBuilder &b) {
  // Lowering an assignment changes its handle's shape, and the function may be
  // lowered again.
  SmallVector<std::pair<tf::VarHandleOp, TypeAttr>> declared;
  for (tf::VarHandleOp handle : function.getOps<tf::VarHandleOp>())
    declared.emplace_back(handle, handle.getShapeAttr());
  llvm::scope_exit restore([&] {
    for (auto [handle, shape] : declared)
      handle.setShapeAttr(shape);
  });
  Block *body = b.builder.createBlock(&lowered.getBody());
  std::vector<Lowered> arguments;
  for (auto [argument, shape] :
       llvm::zip(function.getArguments(), entry.shapes)) {
    Type dtype = cast<TensorType>(argument.getType()).getElementType();
    arguments.push_back(
        Tensor(b, body->addArgument(prim::tensorType(shape, dtype),
                                    argument.getLoc())));
  }
  SmallVector<Value> results;
  Dims ranks;
  for (Lowered &result : b.lowerBlock(function.front(), arguments)) {
    std::optional<Dim> rank;
    if (const Compound *any = getIf(Compound::AnyRank, &result)) {
      rank = any->size;
      result = withHighestRank(b, *any);
    }
    const auto *tensor = std::get_if<Tensor>(&result);
    if (!tensor)
      throw LoweringError{function.front().getTerminator(), Code::Unimplemented,
                          "only a tensor can be fetched"};
    results.push_back(tensor->value());
    ranks.push_back(rank.value_or(tensor->rank()));
  }
  auto end = func::ReturnOp::create(b.builder, results);
  if (!llvm::equal(ranks, results, [](const Dim &rank, Value result) {
        return rank == cast<TensorType>(result.getType()).getRank();
      }))
    end->setAttr(exec::kRanksAttr,
                 prim::DimsAttr::get(end.getContext(), ranks));
  lowered.setType(b.builder.getFunctionType(body->getArgumentTypes(),
                                            ValueRange(results).getTypes()));
}

LogicalResult lowerFunction(func::FuncOp function, FinishLowering finish) {
  FailureOr<Entry> entry = readEntry(function);
  if (failed(entry))
    return failure();
  while (true) {
    OwningOpRef<func::FuncOp> lowered = function.cloneWithoutRegions();
    ImplicitLocOpBuilder builder(function.getLoc(), function.getContext());
    Symbols symbols(entry->numSymbols, entry->example, entry->assumptions);
    TensorBuilder b(builder, symbols);
    try {
      lowerBody(function, *entry, *lowered, b);
    } catch (const LoweringError &error) {
      report(function, error);
      return failure();
    }
    entry->assumptions = symbols.assumptions();
    if (entry->eliminateSymbols())
      continue;
    writeEntry(*entry, function);
    writeEntry(*entry, *lowered);
    if (entry->numSymbols)
      lowered.get()->setAttr(exec::kEntrySymbolsAttr,
                             builder.getI64IntegerAttr(entry->numSymbols));
    finish(function, lowered, b);
    return success();
  }
}

bool isLowered(func::FuncOp function) {
  auto ops = function.front().without_terminator();
  if (ops.empty())
    return function->hasAttr(exec::kEntrySymbolsAttr);
  return llvm::none_of(ops, [](Operation &op) {
    return isa<func::CallOp>(op) ||
           isa_and_nonnull<tf::TFDialect>(op.getDialect());
  });
}

} // namespace

LogicalResult lowerMain(ModuleOp module, FinishLowering finish) {
  auto main = module.lookupSymbol<func::FuncOp>(exec::kMainFunction);
  if (!main || !main.getBody().hasOneBlock())
    return emitError(module.getLoc(),
                     "there is no function @main of one block");
  return isLowered(main) ? success() : lowerFunction(main, finish);
}

} // namespace kiln::lowering
