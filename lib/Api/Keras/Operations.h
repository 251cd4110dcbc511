// The layers that operators, `keras.ops` and TensorFlow's functions leave in a
// model. One definition serves both libraries' names for an operation.

#pragma once

#include "lib/Api/Keras/Call.h"

namespace kiln::keras {

/// The layer fails if it was given an argument that `apply` does not ask for.
void addOperation(Kinds &kinds, std::initializer_list<const char *> names,
                  const std::function<Value(const Call &)> &apply);

/// A tensor, or a constant or a list as one. Plain numbers are int32 or
/// float32, unless there is a `dtype`.
Output tensorOf(const Call &call, const Value &value,
                std::optional<DType> dtype = {});
/// The first argument.
Output subject(const Call &call);
/// The values, in the one dtype to which Keras promotes them.
Outputs promoted(const Call &call, const std::vector<Value> &values);
/// Integers become float32.
Output inexact(const Output &x);

} // namespace kiln::keras
