// Ops that a program, or a plug-in that it loads, adds to those that are built
// in.

#pragma once

#include "kiln/GradientTape.h"

namespace kiln {

/// One use of an op.
struct OpNode {
  /// Throws InvalidArgument unless the attribute is there, and is a `T`.
  template <typename T> const T &attr(const std::string &name) const {
    auto found = attrs.find(name);
    if (const T *value =
            found == attrs.end() ? nullptr : std::get_if<T>(&found->second))
      return *value;
    throw Error(Code::InvalidArgument,
                "attribute '" + name + "' is missing or of another type");
  }

  /// With the defaults of those that were not set.
  std::map<std::string, AttrValue> attrs;
};

/// An op whose kernel is ordinary C++, and runs on the host. Inputs and outputs
/// are numbered tensor by tensor, with lists flattened. The functions report a
/// failure by throwing, and may be called on several threads at once.
struct OpDefinition {
  using Kernel =
      std::function<std::vector<Tensor>(std::span<const Tensor> inputs)>;

  /// What a gradient flows back through.
  struct Backward {
    /// Attributes that the inputs decide, such as `T`, may be missing.
    OpNode node;
    std::vector<Output> inputs, outputs;
    /// The gradient of each output: zeros, if none has reached it.
    std::vector<Output> upstream;
  };

  /// Such as "ZeroOut".
  std::string name;
  /// In TensorFlow's notation: "x: float", "x: T", "values: N * T".
  std::vector<std::string> inputs = {}, outputs = {};
  /// Likewise: "T: {float, double}", "N: int >= 2", "scale: float = 1".
  std::vector<std::string> attrs = {};
  /// Whether the kernel does more than compute its results. If not, a call may
  /// be dropped, moved or shared with an equal one.
  bool isStateful = false;
  /// Gives each output's shape. The inputs' ranks are known, but a size may be
  /// -1. Without it, what follows the op is compiled once for each rank.
  std::function<std::vector<PartialShape>(const OpNode &,
                                          std::span<const PartialShape>)>
      shapes = {};
  /// Makes the kernel for a node. A session keeps that of a stateful op, and
  /// may make any other several times.
  std::function<Kernel(const OpNode &)> kernel = {};
  /// Builds the gradient of each input from ops.
  std::function<Gradients(const Backward &)> gradient = {};
};

/// From then on, any graph, session and eager session of the process may use
/// the op. Throws InvalidArgument for a bad definition, and AlreadyExists if
/// the name is taken.
void registerOp(OpDefinition op);

/// A plug-in registers an op by having one of these as a global.
/// `loadOpLibrary` throws its error.
struct OpRegistration {
  explicit OpRegistration(OpDefinition op);
};

/// Loads a shared library as `dlopen` does, and gives the names of the ops that
/// it registers, in C++ or through TensorFlow's C API. It stays loaded. Throws
/// NotFound if it cannot be loaded.
std::vector<std::string> loadOpLibrary(const std::string &path);

} // namespace kiln
