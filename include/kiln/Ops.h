#pragma once

#include "kiln/ExecutionEnvironment.h"
#include "kiln/TensorLike.h"

#include <span>

namespace kiln {

/// For each op that needs them: `NameOptions`, with the attributes that have
/// defaults, and `NameOutputs`.
namespace ops {
#include "kiln/ops/Types.inc"
} // namespace ops

/// A method for each op in docs/ops.md, under TensorFlow's names. It takes the
/// inputs, then the required attributes, then the options. An input may be
/// anything `TensorLike`.
///
///     Ops ops(graph);
///     Output y = ops.withName("y").MatMul(x, w, {.transpose_b = true});
///
/// It returns the op's one output, a vector for a list, a struct for several,
/// or the `Operation` if there is none. The environment must outlive it.
class Ops {
public:
  /// For the default eager session.
  Ops();
  explicit Ops(ExecutionEnvironment &environment) : target(&environment) {}

  /// For the environment of `tensor`.
  explicit Ops(const Output &tensor) : Ops(tensor.operation().environment()) {}

  ExecutionEnvironment &environment() const { return *target; }

  /// A copy that names its ops `name` rather than after their types.
  Ops withName(std::string name) const;
  /// A copy that puts "scope/" before the names of its ops.
  Ops withSubScope(const std::string &scope) const;
  Ops withDevice(std::string device) const;
  /// A copy whose ops also wait for `predecessors`.
  Ops withControlInputs(const std::vector<Operation> &predecessors) const;

  /// A builder that has this object's name, device and control inputs.
  OperationBuilder opBuilder(const std::string &type) const;

  /// A scalar `Const`.
  template <typename T> Output constant(const T &value) const {
    return Const(Tensor::of<T>({}, {value}));
  }
  Output constant(const char *text) const {
    return constant(std::string(text));
  }
  template <typename T>
  Output constant(kiln::Shape shape, const std::vector<T> &values) const {
    return Const(Tensor::of(std::move(shape), values));
  }

#include "kiln/ops/Methods.inc"

private:
  ExecutionEnvironment *target;
  std::string prefix, opName, device;
  std::vector<Operation> controlInputs;
};

} // namespace kiln
