#include "lib/Model/Graph/UnsupportedOps.h"

#include "lib/Model/Graph/OutOfScope.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace kiln::model {

void UnsupportedOps::check(const proto::NodeDef &node, const Library &library) {
  if (tf::findOpDef(node.op()) || library.find(node.op()))
    return;
  if (node.op().empty())
    throw Error(Code::InvalidArgument, "node '" + node.name() + "' has no op");
  ++uses.try_emplace(node.op(), Uses{node.name()}).first->second.count;
}

void UnsupportedOps::refuseAny() const {
  if (uses.empty())
    return;
  std::string message =
      uses.size() == 1 ? "unsupported op: " : "unsupported ops: ";
  ListSeparator comma;
  SetVector<StringRef> reasons;
  for (const auto &[op, use] : uses) {
    message += StringRef(comma).str() + op + " (node '" + use.firstNode + "'";
    if (use.count > 1)
      message += " and " + std::to_string(use.count - 1) + " more";
    message += ")";
    if (const char *reason = whyOutOfScope(op))
      reasons.insert(reason);
  }
  for (StringRef reason : reasons)
    message += "; " + reason.str();
  throw Error(Code::Unimplemented, message);
}

} // namespace kiln::model
