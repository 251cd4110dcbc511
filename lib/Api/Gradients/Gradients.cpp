#include "lib/Api/Gradients/Gradients.h"

#include "lib/Model/Graph/UserOp.h"

namespace kiln::gradients {

#define KILN_FAMILY(Family) void add##Family##Rules(Rules &rules);
#include "lib/Api/Gradients/Families.inc"

Output Backward::grad(int index) const {
  return upstream[index] ? *upstream[index] : ops.ZerosLike(output(index));
}

const Rules &allRules() {
  static const Rules rules = [] {
    Rules all;
#define KILN_FAMILY(Family) add##Family##Rules(all);
#include "lib/Api/Gradients/Families.inc"
    return all;
  }();
  return rules;
}

const Rule *findRule(std::string_view type) {
  if (const model::UserOp *op = model::findUserOp(type))
    return op->gradient ? &op->gradient : nullptr;
  auto found = allRules().find(type);
  return found == allRules().end() ? nullptr : &found->second;
}

} // namespace kiln::gradients
