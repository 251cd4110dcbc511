// The gradient of each op, written once against `Ops`, so that it serves eager
// tapes and traces alike.

#pragma once

#include "kiln/GradientTape.h"

#include <functional>

namespace kiln::gradients {

/// Absent where it is zero, or is not wanted.
using Gradient = std::optional<Output>;

/// One op that a gradient flows back through. Inputs and outputs are numbered
/// tensor by tensor, with lists flattened. A resource input stands for the
/// value of its variable.
struct Backward {
  const Output &input(size_t index) const { return inputs[index]; }
  Output output(int index = 0) const { return op.output(index); }
  /// Whether the gradient of an input is needed.
  bool wants(size_t index) const { return wanted[index]; }
  /// The gradient of an output: zeros, if none has reached it.
  Output grad(int index = 0) const;

  /// The attribute, or `fallback` if the op was built without it.
  template <typename T>
  T attr(const std::string &name, const T &fallback) const {
    auto found = attrs.find(name);
    return found == attrs.end() ? fallback : std::get<T>(found->second);
  }

  const Ops &ops;
  const Operation &op;
  /// As given to the builder: no defaults, and maybe no dtypes or counts.
  const std::map<std::string, AttrValue> &attrs;
  std::span<const Output> inputs;
  /// For each output. At least one is present.
  std::span<const Gradient> upstream;
  const std::vector<bool> &wanted;
};

/// Returns a gradient for each input, with its shape and dtype. Those at the
/// end may be left out. Errors give the cause alone.
using Rule = std::function<Gradients(const Backward &)>;
using Rules = std::map<std::string, Rule, std::less<>>;

/// The gradient of the first input, if the op only picks rows of that.
std::optional<SlicedGradient> gatheredRows(const Backward &b, bool withSlices);

/// The gradient of a list, without any rows after the list's last item.
Output rowsFor(const Output &list, const Output &gradient);

const Rules &allRules();
/// The rule for ops of `type`, or null.
const Rule *findRule(std::string_view type);

} // namespace kiln::gradients
