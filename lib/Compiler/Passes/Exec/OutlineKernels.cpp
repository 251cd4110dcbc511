#include "lib/Compiler/Passes/Exec/StageGroups.h"
#include "lib/Compiler/Passes/Passes.h"
#include "lib/Compiler/Passes/Prim/Contraction.h"
#include "lib/Compiler/Passes/Prim/Stages.h"
#include "runtime/StopScope.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;

namespace kiln::transforms {

#define GEN_PASS_DEF_OUTLINEKERNELSPASS
#include "lib/Compiler/Passes/Passes.h.inc"

namespace {

/// Numbers a kernel's symbols from zero, and returns what they stand for.
Dims renumberSymbols(exec::KernelOp kernel) {
  Dims symbols;
  prim::forEachSymbol(kernel, [&](const Atom &symbol) {
    if (!llvm::is_contained(symbols, symbol.toDim()))
      symbols.push_back(symbol.toDim());
  });
  if (symbols.empty())
    return symbols;

  auto renumber = [&](ArrayRef<Dim> dims) {
    return llvm::map_to_vector<4>(dims, [&](const Dim &dim) {
      return dim.substitute([&](const Atom &leaf) -> std::optional<Dim> {
        if (!leaf.isSymbol())
          return std::nullopt;
        int64_t id = llvm::find(symbols, leaf.toDim()) - symbols.begin();
        return Atom{leaf.kind, id}.toDim();
      });
    });
  };
  auto retype = [&](Value value) {
    if (auto type = dyn_cast<RankedTensorType>(value.getType()))
      value.setType(prim::tensorType(renumber(prim::shapeOf(type)),
                                     type.getElementType()));
  };
  llvm::for_each(kernel.getBody().getArguments(), retype);
  kernel.walk([&](Operation *op) {
    llvm::for_each(op->getResults(), retype);
    if (auto loops = dyn_cast<prim::LoopsOp>(op))
      loops.setExtents(renumber(loops.getExtents()));
    if (auto indexed = dyn_cast<prim::IndexedOp>(op))
      indexed.setExprs(renumber(indexed.getExprs()));
  });
  return symbols;
}

StringRef kindOf(const StageGroup &group) {
  prim::LoopsOp first = group.stages.front();
  return bandedLoopsOf(first)             ? "bands"
         : first->hasAttr(kAttentionAttr) ? "attend"
         : group.rows                     ? "rows"
         : isContraction(first)           ? "contract"
         : reductionOf(first)             ? "reduce"
                                          : first->getName().stripDialect();
}

/// The source locations of all the ops of a group, fused into one.
Location locationOf(const StageGroup &group) {
  SmallVector<Location> locations;
  for (prim::LoopsOp stage : group.stages)
    stage->walk([&](Operation *op) { locations.push_back(op->getLoc()); });
  return FusedLoc::get(locations.front().getContext(), locations);
}

class Outliner {
public:
  explicit Outliner(ModuleOp module) : symbols(module) {}

  void outline(Block &block) {
    for (Operation &op : block)
      if (!prim::isStage(&op))
        for (Region &region : op.getRegions())
          for (Block &nested : region)
            outline(nested);
    for (const StageGroup &group : groupStages(block))
      outline(group);
  }

private:
  void outline(const StageGroup &group) {
    runtime::StopScope::poll();
    ImplicitLocOpBuilder builder(locationOf(group),
                                 group.stages.front()->getContext());
    auto kernel =
        exec::place(exec::KernelOp::create(builder, "kernel", group.rows),
                    exec::isOnGpu(group.stages.front()));
    Block *body = builder.createBlock(&kernel.getBody());

    SmallVector<Value> inputs, outputs, returned;
    auto addInput = [&](Value tensor) {
      inputs.push_back(tensor);
      return body->addArgument(tensor.getType(), builder.getLoc());
    };
    IRMapping inside;
    for (prim::LoopsOp stage : group.stages) {
      for (prim::LoadOp load : loadsOf(stage))
        if (!inside.contains(load.getSource()))
          inside.map(load.getSource(), addInput(load.getSource()));
      Operation *copy = builder.clone(*stage, inside);
      copy->removeAttr(exec::kGpuAttr);
      copy->removeAttr(exec::kCpuAttr);
      // A destination is an argument of its own, even if it is also read.
      if (auto scatter = dyn_cast<prim::ScatterOp>(*stage))
        copy->setOperand(0, addInput(scatter.getDestination()));
      if (stage == group.stages.back() ||
          llvm::any_of(stage->getUsers(), [&](Operation *user) {
            return !llvm::is_contained(group.stages,
                                       prim::enclosingStage(user));
          })) {
        outputs.push_back(stage->getResult(0));
        returned.push_back(copy->getResult(0));
      }
    }
    exec::ReturnOp::create(builder, returned);
    Dims dims = renumberSymbols(kernel);
    auto typical = llvm::map_to_vector(dims, [&](const Dim &symbol) {
      return typicalValueOf(*symbol.asAtom(), group.stages.front()).value_or(0);
    });
    if (llvm::any_of(typical, std::identity()))
      kernel->setAttr(kTypicalAttr, builder.getDenseI64ArrayAttr(typical));

    builder.setInsertionPointAfter(group.stages.back());
    auto dispatch =
        exec::DispatchOp::create(builder, ValueRange(outputs).getTypes(),
                                 share(kernel, group), dims, inputs);
    for (auto [output, result] : llvm::zip(outputs, dispatch.getResults()))
      output.replaceAllUsesWith(result);
    for (prim::LoopsOp stage : llvm::reverse(group.stages))
      stage->erase();
  }

  /// Puts `kernel` in the module, unless an equal one is there.
  StringRef share(exec::KernelOp kernel, const StageGroup &group) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    kernel->print(stream, OpPrintingFlags().useLocalScope().assumeVerified());
    StringAttr &name = names[text];
    if (name) {
      kernel.erase();
      return name;
    }
    kernel.setSymName((kindOf(group) + "_" + Twine(names.size() - 1)).str());
    auto function = group.stages.front()->getParentOfType<func::FuncOp>();
    return name = symbols.insert(kernel, function->getIterator());
  }

  SymbolTable symbols;
  llvm::StringMap<StringAttr> names;
};

struct OutlineKernelsPass : impl::OutlineKernelsPassBase<OutlineKernelsPass> {
  void runOnOperation() override {
    Outliner outliner(getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>())
      for (Block &block : function)
        outliner.outline(block);
  }
};

} // namespace
} // namespace kiln::transforms
