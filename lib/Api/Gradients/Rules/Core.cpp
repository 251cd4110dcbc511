// Ops that pass their input on, and ops that have no gradient.

#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::gradients {

void addCoreRules(Rules &rules) {
  for (const char *type :
       {"Identity", "IdentityN", "Snapshot", "DeepCopy", "EnsureShape",
        "ReadVariableOp", "GuaranteeConst", "Print"})
    rules[type] = [](const Backward &b) {
      if (b.attrs.contains("_gradient_op_type"))
        throw Error(Code::Unimplemented,
                    "it has a custom one, which was not saved with it");
      return Gradients(b.upstream.begin(), b.upstream.end());
    };
  rules["CheckNumerics"] = rules["CheckNumericsV2"] =
      byInput([](const Backward &b) {
        return b.ops.opBuilder(b.op.type())
            .addInput(b.grad())
            .setAttr("message",
                     "the gradient of: " + b.attr<std::string>("message", ""))
            .build()
            .output(0);
      });

  // These are constant between their steps, or TensorFlow takes them to be.
  for (const char *type :
       {"StopGradient", "ZerosLike", "OnesLike", "Sign", "Floor", "Ceil",
        "Rint", "Round", "FloorDiv", "TruncateDiv", "Range", "LinSpace",
        "OneHot", "RandomShuffle"})
    rules[type] = byInput();
  rules["PreventGradient"] = [](const Backward &) -> Gradients {
    throw Error(Code::Unimplemented, "the op is there to forbid it");
  };
}

} // namespace kiln::gradients
