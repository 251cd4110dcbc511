// What GPU kernels and the host that launches them agree on.

#pragma once

#include "kiln/DType.h"
#include "runtime/Formula.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kiln::runtime {

/// The parameters of every kernel, each of eight bytes. After them come its
/// dimensions, and then its buffers.
enum GpuParameter { kGpuFailure, kGpuTicket, kGpuScratch, kNumGpuParameters };

/// Device memory, in which the first thread whose check fails says why.
struct GpuFailure {
  static constexpr size_t kMaxDetails = 62;

  /// That of the launch. It is zero until something fails.
  int64_t ticket;
  /// The position of the check in its kernel.
  int64_t check;
  int64_t details[kMaxDetails]; // NOLINT(*-c-arrays): kernels know the layout.
};

class Trial;

struct GpuKernel {
  /// The kernel is only a float32 matrix product of two of its buffers into the
  /// last. Rows, columns and depth follow the dimensions that it is launched
  /// with.
  struct Product {
    size_t a, b;
    bool transposeA, transposeB;
  };

  /// The same kernel with a plain schedule. It needs no scratch memory, and
  /// only writes the last of its buffers. Formulas are in its dimensions.
  struct Plain {
    std::string symbol;
    int64_t threads;
    Formula blocks;
    /// The result, and by what share of their size its elements may differ.
    DType dtype;
    Formula elements;
    double tolerance;
    std::shared_ptr<void> function = {};
  };

  /// Null if it is tuned, and the driver has refused it or it is not wanted.
  std::shared_ptr<void> function;
  int64_t threads;
  size_t numDims, numBuffers;
  /// The message of each check.
  std::vector<std::string> checks;
  std::optional<Product> product;
  /// If its schedule is a tuned one, which must first stand trial.
  std::optional<Plain> plain;
  std::shared_ptr<Trial> trial;
};

} // namespace kiln::runtime
