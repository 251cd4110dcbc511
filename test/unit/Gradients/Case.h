#pragma once

#include "kiln/Function.h"

namespace kiln::gradients {

/// One op, with its inputs and attributes: a line of numeric.txt or kinks.txt,
/// the first of which explains the notation.
struct Case {
  explicit Case(const std::string &line);

  /// Builds the op on tensors that stand for `point` and for `constants`, and
  /// returns the outputs to differentiate.
  Outputs apply(const Outputs &watched, const Outputs &fixed) const;

  std::string line, type;
  /// The inputs to differentiate by, and the others.
  std::vector<Tensor> point, constants;
  /// Whether the first of `point` is the value of a variable.
  bool takesVariable = false;
  /// Whether a second derivative is refused.
  bool isFirstOrder = false;
  /// Whether the rule refuses tensors of unknown sizes.
  bool needsSizes = false, secondNeedsSizes = false;
  /// What follows "->".
  std::vector<std::string> expected;

private:
  void addInput(const std::string &word);

  /// For each declared input, whether each of its tensors is in `point`.
  std::vector<std::vector<bool>> inputs;
  /// Whether the first input is passed as a tensor list of its rows.
  bool takesList = false;
  std::map<std::string, AttrValue> attrs;
  /// Empty for all the floating-point and complex ones.
  Shape outputs;
};

inline void PrintTo(const Case &c, std::ostream *stream) { *stream << c.line; }

/// Reads a file in test/unit/Gradients.
std::vector<Case> readCases(const std::string &name);

/// The real numbers in a tensor, of which a complex element has two.
std::vector<double> numbersOf(const Tensor &tensor);
Tensor fromNumbers(DType dtype, const Shape &shape,
                   const std::vector<double> &numbers);
/// Numbers of either sign, whose magnitudes are between 0.1 and 0.9.
Tensor randomTensor(DType dtype, const Shape &shape, unsigned seed);

} // namespace kiln::gradients
