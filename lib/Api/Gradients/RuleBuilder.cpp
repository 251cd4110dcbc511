#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::gradients {
namespace {

void conjugateAll(const Ops &ops, Gradients &gradients) {
  for (Gradient &gradient : gradients)
    if (gradient)
      gradient = conjugate(ops, *gradient);
}

/// The axes of a broadcast that one operand lacks, and those where it has size
/// one and the other may not.
struct Stretch {
  Shape added, widened;
};

/// Absent if it depends on what is unknown.
std::optional<Stretch> stretchOf(const PartialShape &own,
                                 const PartialShape &other) {
  if (other.sizes() && other.sizes()->empty())
    return Stretch();
  if (!own.sizes() || !other.sizes())
    return std::nullopt;
  const Shape &mine = *own.sizes(), &theirs = *other.sizes();
  Stretch stretch;
  int64_t rank = std::max(std::ssize(mine), std::ssize(theirs));
  for (int64_t axis = 0; axis < rank; ++axis) {
    int64_t fromEnd = rank - axis;
    if (fromEnd > std::ssize(mine))
      stretch.added.push_back(axis);
    else if (fromEnd > std::ssize(theirs) || theirs.end()[-fromEnd] == 1)
      continue;
    else if (mine.end()[-fromEnd] < 0)
      return std::nullopt;
    else if (mine.end()[-fromEnd] == 1)
      stretch.widened.push_back(axis);
  }
  return stretch;
}

Output undo(const Ops &ops, Output gradient, const Stretch &stretch) {
  if (!stretch.widened.empty())
    gradient = sumKeepingAxes(ops, gradient, stretch.widened);
  return stretch.added.empty()
             ? gradient
             : ops.Sum(gradient, Integers(stretch.added).vector(ops));
}

} // namespace

Rule ruleOf(std::vector<Formula> formulas) {
  return [formulas = std::move(formulas)](const Backward &b) {
    Gradients gradients(std::min(formulas.size(), b.inputs.size()));
    for (size_t i = 0; i < gradients.size(); ++i)
      if (formulas[i] && b.wants(i))
        gradients[i] = formulas[i](b);
    return gradients;
  };
}

// The gradient is g * conj(slope), which is conj(conj(g) * slope).
Rule analytic(Rule rule) {
  return [rule = std::move(rule)](const Backward &b) {
    if (!isComplex(b.output()))
      return rule(b);
    Gradients upstream(b.upstream.begin(), b.upstream.end());
    conjugateAll(b.ops, upstream);
    Backward mirrored = b;
    mirrored.upstream = upstream;
    Gradients gradients = rule(mirrored);
    conjugateAll(b.ops, gradients);
    return gradients;
  };
}

std::vector<Output> allGradients(const Backward &b) {
  std::vector<Output> gradients;
  gradients.reserve(b.upstream.size());
  for (size_t i = 0; i < b.upstream.size(); ++i)
    gradients.push_back(b.grad(i));
  return gradients;
}

Operation buildLike(const Backward &b, const std::string &type,
                    const std::vector<Output> &inputs, const AttrNames &names) {
  OperationBuilder builder = b.ops.opBuilder(type);
  for (const Output &input : inputs)
    builder.addInput(input);
  for (const char *name : names)
    if (auto found = b.attrs.find(name); found != b.attrs.end())
      builder.setAttr(name, found->second);
  return builder.build();
}

Output applyLike(const Backward &b, const std::string &type,
                 const std::vector<Output> &inputs, const AttrNames &names) {
  return buildLike(b, type, inputs, names).output(0);
}

void addAdjoints(Rules &rules, const char *first, const char *second,
                 const AttrNames &names) {
  for (auto [type, adjoint] : {std::pair(first, second), {second, first}})
    rules[type] = byInput([adjoint, names](const Backward &b) {
      std::vector<Output> inputs(b.inputs.begin(), b.inputs.end());
      inputs.front() = b.grad();
      return applyLike(b, adjoint, inputs, names);
    });
}

Output cast(const Ops &ops, const Output &x, DType dtype) {
  return x.dtype() == dtype ? x : ops.Cast(x, dtype);
}

Output conjugate(const Ops &ops, const Output &x) {
  return isComplex(x) ? ops.Conj(x) : x;
}

bool isComplex(const Output &x) {
  return x.dtype() == DType::Complex64 || x.dtype() == DType::Complex128;
}

Output number(const Ops &ops, double value, const Output &like) {
  return Operand(value).toOutput(ops, *like.dtype());
}

Output where(const Ops &ops, const Output &condition, const Output &x) {
  return ops.SelectV2(condition, x, number(ops, 0, x));
}

Output reshape(const Ops &ops, const Output &x, const Integers &shape) {
  return ops.Reshape(x, shape.vector(ops));
}

Output sumKeepingAxes(const Ops &ops, const Output &x, const Integers &axes) {
  return ops.Sum(x, axes.vector(ops), {.keep_dims = true});
}

Output divideByCount(const Ops &ops, const Output &x, const Integers &count) {
  DType dtype = *x.dtype();
  if (sizeOf(dtype) < sizeof(float))
    return ops.Cast(divideByCount(ops, ops.Cast(x, DType::Float32), count),
                    dtype);
  return count.known() ? x / count.known()->at(0)
                       : x / ops.Cast(count.scalar(ops), dtype);
}

Output offsets(const Ops &ops, const Integers &shape) {
  return reshape(
      ops,
      ops.Range(ops.constant(0), shape.product().scalar(ops), ops.constant(1)),
      shape);
}

Output sumToShape(const Ops &ops, const Output &gradient,
                  const Integers &shape) {
  if (shape.known())
    if (std::optional<Stretch> stretch =
            stretchOf(*shape.known(), gradient.shape()))
      return undo(ops, gradient, *stretch);
  // With its axes kept, the sum has a rank that does not depend on the sizes.
  Output own = shape.vector(ops);
  Output axes = ops.BroadcastGradientArgs(own, ops.Shape(gradient)).r0;
  return ops.Reshape(ops.Sum(gradient, axes, {.keep_dims = true}), own);
}

Output unbroadcast(const Ops &ops, const Output &gradient, const Output &x,
                   const PartialShape &other) {
  std::optional<Stretch> stretch = stretchOf(x.shape(), other);
  return stretch ? undo(ops, gradient, *stretch)
                 : sumToShape(ops, gradient, shapeOf(x));
}

} // namespace kiln::gradients
