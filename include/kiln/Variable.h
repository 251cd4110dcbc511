#pragma once

#include "kiln/Operators.h"

namespace kiln {

struct VariableOptions {
  /// Only a label in an eager session. In a graph, it is made unique.
  std::string name = "Variable";
  /// Whether gradient tapes watch it without being asked.
  bool trainable = true;
  /// The shapes that it may be assigned. By default only its initial one.
  std::optional<PartialShape> shape = {};
};

/// A tensor that keeps its value, and can be given another. Copies refer to the
/// same variable, and an eager one is freed with the last of them.
///
///     Variable total(ops.constant(0.0f), {.name = "total"});
///     total.assignAdd(2.5);
///
/// It converts to an `Output` that is a snapshot: later writes leave that as it
/// is. Methods throw `Error`, and any number of threads may call them at once.
class Variable {
public:
  /// It belongs to the environment of `initial`. While a function is traced,
  /// the initial value is computed at once, so it cannot depend on an argument.
  explicit Variable(const Output &initial, const VariableOptions &options = {});
  /// The variable that `handle` refers to already. In a graph, that may also be
  /// the output of a `VariableV2`.
  static Variable ofHandle(const Output &handle,
                           std::optional<Operation> initializer = {},
                           bool isTrainable = false);

  /// Such as "Variable:0".
  const std::string &name() const;
  bool trainable() const;
  DType dtype() const;
  /// As declared.
  const PartialShape &shape() const;
  std::string device() const { return handle().device(); }
  /// For the ops that take a resource.
  const Output &handle() const;
  /// In a graph, the op that gives it its initial value.
  const Operation &initializer() const;
  bool hasInitializer() const;

  Output read() const;
  operator Output() const { return read(); }
  Tensor tensor() const { return read().tensor(); }
  /// A slice of a snapshot.
  Output operator[](const Subscript &subscript) const {
    return read()[subscript];
  }
  Output operator[](std::initializer_list<Subscript> subscripts) const {
    return read()[subscripts];
  }

  /// Each is atomic, and returns the variable. A value of another dtype, or of
  /// a shape that does not fit, gives InvalidArgument and changes nothing.
  /// Nothing broadcasts.
  const Variable &assign(const TensorLike &value) const;
  const Variable &assignAdd(const TensorLike &value) const;
  const Variable &assignSub(const TensorLike &value) const;

  /// The same, but they return the op, for a `Session` to run.
  Operation assignOp(const TensorLike &value) const;
  Operation assignAddOp(const TensorLike &value) const;
  Operation assignSubOp(const TensorLike &value) const;

private:
  struct State;
  explicit Variable(std::shared_ptr<const State> state)
      : state(std::move(state)) {}

  std::shared_ptr<const State> state;
};

} // namespace kiln
