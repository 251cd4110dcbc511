// A node inside a call has the location `callsite(node at fused<"f">[caller])`,
// where `f` is the function that was called.

#include "dialects/tf/Nodes.h"

#include "dialects/tf/OpDef.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace kiln::tf {
namespace {

void addNodes(Location location, SetVector<StringRef> &names) {
  location = withoutCalls(location);
  if (auto named = dyn_cast<NameLoc>(location))
    names.insert(named.getName());
  else if (auto fused = dyn_cast<FusedLoc>(location))
    for (Location part : fused.getLocations())
      addNodes(part, names);
}

} // namespace

Location inlinedAt(Location own, StringAttr function, Location caller) {
  return CallSiteLoc::get(
      own, FusedLoc::get(function.getContext(), caller, function));
}

Location withoutCalls(Location location) {
  while (auto call = dyn_cast<CallSiteLoc>(location))
    location = call.getCallee();
  return location;
}

StringRef nodeName(Location location) {
  location = withoutCalls(location);
  if (auto fused = dyn_cast<FusedLoc>(location))
    for (Location part : fused.getLocations())
      if (StringRef name = nodeName(part); !name.empty())
        return name;
  auto named = dyn_cast<NameLoc>(location);
  return named ? named.getName().getValue() : "";
}

std::vector<std::string> nodesOf(Operation *op) {
  SetVector<StringRef> names;
  addNodes(op->getLoc(), names);
  return {names.begin(), names.end()};
}

std::string describe(Operation *op) {
  auto own = op->getAttrOfType<StringAttr>("user_op");
  StringRef type = own ? own.getValue() : op->getName().stripDialect();
  StringRef node = nodeName(op);
  if (isUnnamed(node))
    return "";
  return node.empty() ? type.str()
                      : ("node '" + node + "' (" + type + ")").str();
}

std::string errorPrefix(Operation *op) {
  std::string node = describe(op);
  return node.empty() ? node : node + ": ";
}

std::string describeCalls(Operation *op) {
  std::string text;
  for (auto call = dyn_cast<CallSiteLoc>(op->getLoc()); call;) {
    Location caller = call.getCaller();
    if (auto step = dyn_cast<FusedLocWith<StringAttr>>(caller);
        step && !step.getLocations().empty()) {
      text += "; in function '" + step.getMetadata().str() + "'";
      caller = step.getLocations().front();
    } else {
      text += "; in a function";
    }
    if (StringRef node = nodeName(caller); !node.empty())
      text += ", called by node '" + node.str() + "'";
    else if (auto line = dyn_cast<FileLineColLoc>(withoutCalls(caller)))
      text += ", called at line " + std::to_string(line.getLine());
    call = dyn_cast<CallSiteLoc>(caller);
  }
  return text;
}

} // namespace kiln::tf
