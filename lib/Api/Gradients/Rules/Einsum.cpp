// The gradient of an operand swaps its labels with those of the output.

#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::gradients {
namespace {

constexpr std::string_view kEllipsis = "...";

bool contains(std::string_view labels, std::string_view part) {
  return labels.find(part) != std::string_view::npos;
}

/// An equation, from the side of one operand. `other` is empty if it is alone.
struct Equation {
  Equation(const std::string &text, size_t operand) {
    size_t arrow = text.find("->"), comma = std::min(text.find(','), arrow);
    own = text.substr(0, comma);
    if (comma < arrow)
      other = text.substr(comma + 1, arrow - comma - 1);
    if (operand == 1)
      std::swap(own, other);
    output = text.substr(arrow + 2);
  }

  /// Gives letters to the batch axes of the other operand, which has this rank,
  /// since an equation can only sum over letters.
  void nameBatch(size_t rank) {
    std::string letters;
    for (char letter : std::string_view(
             "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"))
      if (!contains(own + other, {&letter, 1}))
        letters += letter;
    size_t count = rank + kEllipsis.size() - other.size();
    if (count > letters.size())
      return;
    for (std::string *labels : {&other, &output})
      if (contains(*labels, kEllipsis))
        labels->replace(labels->find(kEllipsis), kEllipsis.size(), letters, 0,
                        count);
  }

  std::string own, other, output;
};

/// Undoes the broadcasting of the batch axes of `x`, which start at `start`.
Output sumBatch(const Ops &ops, const Output &gradient, const Output &x,
                int64_t start) {
  Integers shape = shapeOf(x);
  if (start == 0)
    return sumToShape(ops, gradient, shape);
  Integers aligned{shape.before(start), repeat(1, rankOf(gradient) - rankOf(x)),
                   shape.from(start)};
  return reshape(ops, sumToShape(ops, gradient, aligned), shape);
}

template <size_t Index> Output einsum(const Backward &b) {
  Equation e(b.attr<std::string>("equation", ""), Index);
  const Output &x = b.input(Index);
  Output gradient = b.grad();
  std::string labels = e.output;
  if (b.inputs.size() == 2) {
    const Output &other = b.input(1 - Index);
    if (contains(e.other, kEllipsis) && !contains(e.own, kEllipsis)) {
      if (std::optional<Shape> sizes = other.shape().sizes())
        e.nameBatch(sizes->size());
      if (contains(e.other, kEllipsis))
        e.own.insert(0, kEllipsis);
    }
    labels = e.own;
    std::erase_if(labels, [&](char label) {
      return label != '.' && !contains(e.output + e.other, {&label, 1});
    });
    gradient = b.ops.Einsum({gradient, other},
                            e.output + "," + e.other + "->" + labels);
  }
  // The gradient repeats along the labels that only this operand has.
  if (labels != e.own)
    gradient = b.ops.Einsum({gradient, b.ops.OnesLike(x)},
                            labels + "," + e.own + "->" + e.own);
  return contains(e.other, kEllipsis)
             ? sumBatch(b.ops, gradient, x, e.own.find(kEllipsis))
             : gradient;
}

} // namespace

void addEinsumRules(Rules &rules) {
  rules["Einsum"] = analytic(byInput(einsum<0>, einsum<1>));
}

} // namespace kiln::gradients
