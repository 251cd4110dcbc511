// A Jacobian is one gradient for each element of its target.

#include "lib/Api/Eager/ControlFlow.h"
#include "lib/Api/Eager/Tape.h"
#include "lib/Api/Gradients/RuleBuilder.h"

#include "llvm/ADT/ScopeExit.h"

namespace kiln {
namespace {

using namespace eager;
using namespace gradients;

/// For each source, its gradients for each element of `target` after the first
/// `batchRank` axes, flattened and joined.
Gradients joinedGradients(Tape &tape, const Output &target, int64_t batchRank,
                          const Outputs &sources) {
  llvm::scope_exit finish([&] {
    if (!tape.options.persistent)
      tape.finish();
  });
  Ops ops(target);
  Integers shape = shapeOf(target), own = shape.from(batchRank);
  Output count = own.product().scalar(ops);
  std::vector<bool> isConnected(sources.size());
  auto body = [&](const Outputs &now) {
    Output unit = ops.OneHot(now[0], count, number(ops, 1, target),
                             number(ops, 0, target));
    Output weight = ops.EnsureShape(
        ops.BroadcastTo(reshape(ops, unit, own), shape.vector(ops)),
        target.shape());
    Outputs next{now[0] + 1};
    for (auto [i, gradient] : llvm::enumerate(
             tape.gradient({target}, {weight}, sources, /*keeps=*/true))) {
      isConnected[i] = gradient.has_value();
      next.push_back(
          reshape(ops, gradient ? gradient->dense(sources[i]) : weight, -1));
    }
    return next;
  };
  Outputs results =
      loop({.test = [&](const Outputs &now) { return now[0] < count; },
            .body = body,
            .kept = std::vector(sources.size(), Kept::Joined)},
           {ops.constant(0)});
  Gradients joined(sources.size());
  for (size_t i = 0; i < sources.size(); ++i)
    if (isConnected[i])
      joined[i] = results[2 + i];
  return joined;
}

} // namespace

Gradients GradientTape::jacobian(const Output &target,
                                 const std::vector<Source> &sources) {
  Outputs tensors;
  for (const Source &source : sources)
    tensors.push_back(source.tensor);
  Gradients found = joinedGradients(*tape, target, 0, tensors);
  for (auto [each, source] : llvm::zip(found, tensors))
    if (each)
      each = reshape(Ops(target), *each, {shapeOf(target), shapeOf(source)});
  return found;
}

std::optional<Output> GradientTape::batchJacobian(const Output &target,
                                                  const Source &source) {
  std::optional<Shape> ours = target.shape().sizes(),
                       theirs = contentsOf(source.tensor).shape().sizes();
  if (!ours || !theirs || ours->size() < 2 || theirs->size() < 2 ||
      !PartialShape{ours->front()}.isCompatibleWith({theirs->front()}))
    throw Error(Code::InvalidArgument,
                "the target and the source must have at least two axes, and "
                "the same first one");
  std::optional<Output> joined =
      joinedGradients(*tape, target, 1, {source.tensor}).front();
  if (!joined)
    return std::nullopt;
  Ops ops(target);
  Integers outer = shapeOf(target), inner = shapeOf(source.tensor).from(1);
  Output byElement =
      reshape(ops, *joined,
              {outer.from(1).product(), outer.before(1), inner.product()});
  return reshape(ops, ops.Transpose(byElement, {1, 0, 2}), {outer, inner});
}

} // namespace kiln
