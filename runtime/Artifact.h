#pragma once

#include "kiln/TensorSpec.h"
#include "runtime/Guard.h"
#include "runtime/ProgramImage.h"

namespace kiln::runtime {

/// All that one compilation makes, as plain data. The cache stores it, a
/// session loads it, and `tf-compile` writes it out with its weights.
struct Artifact {
  /// An object file that defines `symbol`, or a module for a GPU to go under
  /// it.
  struct Code {
    std::string symbol;
    bool isForGpu = false;
    std::string bytes;
    /// If the object is a draft, the kernel's text, to compile it well from.
    std::string draftOf;
  };
  /// One of the image's constants is one of the weights of the model's
  /// fingerprint. The code is right for any elements that it may have.
  struct Weight {
    size_t constant = 0, source = 0;
  };
  /// What a launch does, given its dimensions.
  struct Work {
    Formula flops, bytes;
    size_t numDims = 0;
  };

  ProgramImage image;
  /// No two have one symbol.
  std::vector<Code> code;
  std::vector<Weight> weights;
  Guard guard;
  /// What the compiler found in the session's state. Unlike the guard, this
  /// need only hold when the artifact is loaded.
  std::vector<StateShape> observed;
  /// Set if the code stops at this cut, and gives what crosses it.
  std::optional<size_t> cut;
  /// The types of the results, unnamed.
  std::vector<TensorSpec> outputs;

  // What follows is for people.

  /// For each kernel.
  std::vector<Work> work;
  /// For each launch, the graph nodes that it computes.
  std::vector<std::vector<std::string>> nodes;
  /// The log of where each node runs, if that was asked for.
  std::vector<std::string> placement;
};

} // namespace kiln::runtime
