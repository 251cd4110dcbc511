// Ops on sparse tensors, and the loss of sparse labels.

#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::gradients {

void addSparseRules(Rules &rules) {
  rules["SparseSlice"] = byInput(nullptr, [](const Backward &b) {
    return b.ops.SparseSliceGrad(b.grad(1), b.input(0), b.input(3),
                                 b.output(0));
  });
  rules["SparseAdd"] = [](const Backward &b) -> Gradients {
    auto [first, second] =
        b.ops.SparseAddGrad(b.grad(1), b.input(0), b.input(3), b.output(0));
    return {{}, first, {}, {}, second};
  };
  rules["SparseFillEmptyRows"] = [](const Backward &b) -> Gradients {
    auto [values, fill] = b.ops.SparseFillEmptyRowsGrad(b.output(3), b.grad(1));
    return {{}, values, {}, fill};
  };
  rules["CTCLoss"] = byInput([](const Backward &b) {
    return b.ops.ExpandDims(b.grad(), -1) * b.ops.PreventGradient(b.output(1));
  });
}

} // namespace kiln::gradients
