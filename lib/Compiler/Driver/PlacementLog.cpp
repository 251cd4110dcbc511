#include "lib/Compiler/Driver/PlacementLog.h"

#include "dialects/exec/Exec.h"
#include "dialects/tf/ControlFlowOps.h"
#include "lib/Compiler/Import/EntryFunction.h"

#include <set>

using namespace mlir;

namespace kiln::compiler {
namespace {

const char *nameOfDevice(bool isGpu) {
  return isGpu ? "/device:GPU:0" : "/device:CPU:0";
}

std::string describe(exec::TransferOp transfer) {
  if (auto argument = dyn_cast<BlockArgument>(transfer.getSource()))
    if (auto function =
            dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp()))
      if (auto name = function.getArgAttrOfType<StringAttr>(
              argument.getArgNumber(), tf::kNameAttr))
        return "input '" + name.str() + "'";
  bool isOutput =
      llvm::any_of(transfer->getUsers(), llvm::IsaPred<exec::OutputOp>);
  return ((isOutput ? "output of '" : "value of '") + tf::nodeName(transfer) +
          "'")
      .str();
}

} // namespace

PlacementLog::PlacementLog(ModuleOp module, bool usesGpu) {
  // Functions repeat their names, and a copy of one may be placed apart.
  std::set<Node> seen;
  import::entryOf(module).walk<WalkOrder::PreOrder>([&](Operation *op) {
    StringRef name = tf::nodeName(op);
    if (name.empty() || op->hasTrait<OpTrait::IsTerminator>())
      return;
    bool givesStrings = llvm::is_contained(
        llvm::map_range(op->getResultTypes(), tf::dtypeOf), DType::String);
    StringRef type = isa<tf::WhileRegionOp>(op)  ? "While"
                     : isa<tf::IfRegionOp>(op)   ? "If"
                     : isa<tf::CaseRegionOp>(op) ? "Case"
                                                 : op->getName().stripDialect();
    Node node{name.str(), type.str(),
              !usesGpu || givesStrings || op->hasAttr(exec::kCpuAttr)};
    if (seen.insert(node).second)
      nodes.push_back(std::move(node));
  });
}

std::vector<std::string> PlacementLog::lines(ModuleOp module) const {
  SymbolTable kernels(module);
  llvm::StringMap<bool> onGpu;
  module.walk([&](Operation *op) {
    auto launch = dyn_cast<exec::LaunchOp>(op);
    if (launch || isa<exec::HostCallOp>(op))
      for (const std::string &name : tf::nodesOf(op))
        onGpu[name] |=
            launch && exec::isOnGpu(kernels.lookup(launch.getKernel()));
  });
  std::vector<std::string> lines;
  auto reason =
      import::entryOf(module)->getAttrOfType<StringAttr>(exec::kPassedOverAttr);
  if (reason)
    lines.push_back("the GPU is passed over: " + reason.str());
  for (const auto &[name, type, mustUseCpu] : nodes)
    lines.push_back(
        (name + Twine(": (") + type + "): " +
         nameOfDevice(!reason && !mustUseCpu &&
                      (!onGpu.contains(name) || onGpu.lookup(name))))
            .str());
  import::entryOf(module).walk([&](exec::TransferOp transfer) {
    lines.push_back("transfer: " + describe(transfer) + " to " +
                    nameOfDevice(transfer.getToGpu()));
  });
  return lines;
}

} // namespace kiln::compiler
