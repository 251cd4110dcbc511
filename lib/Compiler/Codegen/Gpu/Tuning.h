// A tuned schedule, as data in the IR. A stage without one has a plain
// schedule, against which the runtime checks the tuned one.

#pragma once

#include "dialects/prim/Prim.h"

namespace kiln::codegen::gpu {

/// The attribute of a map that holds its tuning. `gpu-tune` describes it.
constexpr llvm::StringLiteral kTuningAttr = "gpu.tuning";

/// How a warp multiplies.
enum class Math {
  Fma,
  /// Each float32 is the sum of two TF32 numbers, and a product is three.
  SplitTf32,
  Tf32,
  Float16,
  /// The same on sm_75, whose instruction is half as deep.
  ShortFloat16,
  BFloat16,
};

/// The share of a product that one block has.
struct Tile {
  /// The side of the largest part that one warp takes.
  static constexpr int64_t kWarpSide = 32;

  int64_t warpRows() const { return std::min(rows, kWarpSide); }
  int64_t warpColumns() const { return std::min(columns, kWarpSide); }
  int64_t warps() const {
    return rows / warpRows() * (columns / warpColumns()) * slices;
  }

  bool operator==(const Tile &) const = default;

  int64_t rows = 0, columns = 0;
  /// The terms that each round adds, and the warps that they are shared among.
  int64_t depth = 0, slices = 0;
};

struct Tuning {
  /// Absent if the stage has none, or if it is malformed.
  static std::optional<Tuning> of(mlir::Operation *stage);
  void attachTo(mlir::Operation *stage) const;

  /// The type in which the operands are in shared memory.
  mlir::FloatType operandType(mlir::MLIRContext *context) const;

  /// The most blocks that share each sum.
  int64_t splits = 1;
  /// For a reduction, the threads of a block that share each sum. Zero for a
  /// product, which has the rest instead.
  int64_t team = 0;
  Tile tile;
  Math math = Math::Fma;
  bool copiesAsynchronously = false;
};

} // namespace kiln::codegen::gpu
