#pragma once

#include "kiln/ModelOptions.h"
#include "kiln/Precision.h"
#include "kiln/Tensor.h"

#include <map>

namespace kiln::aot {

/// The flags of tf-compile.
struct Options {
  std::string modelPath, folder;
  ModelOptions model;
  /// The prefix of the header's identifiers.
  std::string name = "model";

  std::vector<std::string> outputs, targets, inits;
  /// For tensors to feed, with -1 for a size that may vary.
  std::map<std::string, Shape> shapes;
  /// Tensors whose values are compiled in.
  std::map<std::string, Tensor> constants;
  /// Where the model's assets may be, besides its folder.
  std::vector<std::string> allowRead;

  /// One of `compiler::cpuNames`.
  std::string cpu = "host";
  Precision precision = Precision::Float32;
  /// A compute capability, or zero for the CPU alone.
  int gpu = 0;
  /// Whether the GPU's kernels are for the simulator, which only tests can
  /// load.
  bool isSimulated = false;
  /// How many to balance the work for. Zero means as many as this machine has.
  int threads = 0;
  /// Has the runtime's libraries in lib/ and its header in include/.
  std::string installation;
};

} // namespace kiln::aot
