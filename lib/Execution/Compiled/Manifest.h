// All of a compiled model but its code. docs/deploying.md has the layout of the
// file that holds it.

#pragma once

#include "kiln/TensorSpec.h"
#include "runtime/ProgramImage.h"

namespace kiln::compiled {

constexpr const char *kLibraryFile = "libmodel.so";
constexpr const char *kWeightsFile = "model.weights";
/// A string in the library, which equals the manifest's `build`.
constexpr const char *kBuildSymbol = "kiln_build";

struct Manifest {
  struct Input {
    TensorSpec spec;
    /// For each axis, the symbol that its size sets, or -1 if that is fixed.
    std::vector<int64_t> symbols;
  };
  struct Initializer {
    runtime::ProgramImage program;
    /// Its arguments, which are paths below the model's folder.
    std::vector<std::string> paths;
  };
  struct Variable {
    std::string name;
    Tensor value;
  };

  std::string build;
  /// An instruction set, such as "avx2".
  std::string cpu;
  /// The least compute capability, or zero for the CPU alone.
  int64_t gpu = 0;
  std::vector<Input> inputs;
  size_t numSymbols = 0;
  /// The model's inputs that these outputs do not need.
  std::vector<std::string> unusedInputs;
  /// Whether a run may hold on to an input's memory, as a variable would.
  bool keepsInputs = false;
  std::vector<TensorSpec> outputs;
  std::vector<Variable> variables;
  std::vector<Initializer> initializers;
  runtime::ProgramImage main;
};

/// Gives `write` the bytes of the file, a piece at a time.
void encode(const Manifest &manifest,
            const std::function<void(std::string_view)> &write);

/// The tensors stay in `bytes`, which `owner` keeps alive. Errors give only the
/// cause.
Manifest decode(std::string_view bytes,
                const std::shared_ptr<const void> &owner);

} // namespace kiln::compiled
