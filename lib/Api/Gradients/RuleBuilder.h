// The vocabulary of gradient rules.

#pragma once

#include "lib/Api/Gradients/Gradients.h"
#include "lib/Api/Gradients/Integers.h"

namespace kiln::gradients {

/// The gradient of one input.
using Formula = std::function<Output(const Backward &)>;

/// A rule that applies the formula of each wanted input. An input whose formula
/// is null or missing has no gradient.
Rule ruleOf(std::vector<Formula> formulas);
template <typename... Formulas> Rule byInput(Formulas... formulas) {
  return ruleOf({std::move(formulas)...});
}

/// Extends to complex numbers a rule for an op that is analytic in its inputs.
Rule analytic(Rule rule);

/// `b.grad` of each output.
std::vector<Output> allGradients(const Backward &b);

using AttrNames = std::vector<const char *>;

/// Builds an op that takes the attributes `names` from the forward op.
Operation buildLike(const Backward &b, const std::string &type,
                    const std::vector<Output> &inputs, const AttrNames &names);
/// Its first output.
Output applyLike(const Backward &b, const std::string &type,
                 const std::vector<Output> &inputs, const AttrNames &names);

/// For two ops that are linear in their first input, and each other's gradient
/// given the same other inputs and the attributes `names`.
void addAdjoints(Rules &rules, const char *first, const char *second,
                 const AttrNames &names = {});

// These build no op where it would change nothing.
Output cast(const Ops &ops, const Output &x, DType dtype);
Output conjugate(const Ops &ops, const Output &x);
bool isComplex(const Output &x);

/// A scalar of the dtype of `like`.
Output number(const Ops &ops, double value, const Output &like);
/// `x` where `condition` holds, and elsewhere zero.
Output where(const Ops &ops, const Output &condition, const Output &x);
Output reshape(const Ops &ops, const Output &x, const Integers &shape);
Output sumKeepingAxes(const Ops &ops, const Output &x, const Integers &axes);
/// Divides by a number of elements, which half types may be unable to hold.
Output divideByCount(const Ops &ops, const Output &x, const Integers &count);
/// 0, 1 and so on, in a tensor of int32 of this shape.
Output offsets(const Ops &ops, const Integers &shape);

/// Sums `gradient` along the axes that broadcasting added to `shape`.
Output sumToShape(const Ops &ops, const Output &gradient,
                  const Integers &shape);
/// The same for the shape of `x`, which was broadcast against shape `other`.
/// Often that decides the axes although some sizes are unknown.
Output unbroadcast(const Ops &ops, const Output &gradient, const Output &x,
                   const PartialShape &other);

} // namespace kiln::gradients
