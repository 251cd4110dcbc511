#pragma once

#include "lib/Compiler/Codegen/Gpu/BlockEmitter.h"
#include "lib/Compiler/Codegen/Gpu/Tuning.h"
#include "lib/Compiler/Passes/Prim/Contraction.h"

namespace kiln::codegen::gpu {

/// The widest access of a thread, and a row of an `ldmatrix`.
constexpr int64_t kChunkBytes = 16;

/// What `factor` is before it is widened to float32, or else `factor`.
mlir::Value narrowFormOf(mlir::Value factor);

/// What one round of a tuned product has of one operand in shared memory. It is
/// laid out as the operand is in global memory, so that both are accessed in
/// chunks. A factor is computed on its way in, so a convolution needs no
/// im2col.
class Panel {
public:
  /// Elements that have been asked for, and are yet to be put in their place.
  struct Arrival {
    llvm::SmallVector<Point, 0> points;
    Dim offset;
    /// Negative past the end of the sum.
    Dim remaining;
  };
  /// Where a round starts: in the batch, along the operand's own loops, and
  /// along the sum, which ends before `end`.
  struct Origin {
    Point point;
    Dim position, step, end;
  };

  Panel(const transforms::Contraction &product,
        const transforms::Contraction::Operand &operand, int64_t size,
        const Tuning &tuning);

  int64_t elementBytes() const { return prim::elementBytes(type); }
  int64_t bytes() const {
    return (runsAlongDepth ? size : depth) * pitch * elementBytes();
  }
  int64_t chunks() const { return size * depth / width; }
  bool isCopied() const { return copied != nullptr; }
  Dim offsetOf(const Dim &position, const Dim &step) const {
    return runsAlongDepth ? position * pitch + step : step * pitch + position;
  }

  /// Starts to fill `array`. The sum must have at least one term. What is
  /// copied is there once the thread has waited for its copies, and the rest
  /// after `finish`.
  std::vector<Arrival> start(BlockEmitter &b, mlir::Value array,
                             const Origin &origin) const;
  void finish(BlockEmitter &b, mlir::Value array,
              llvm::MutableArrayRef<Arrival> arrivals) const;

  mlir::FloatType type;
  /// The tile's rows or columns, and its depth.
  int64_t size, depth;
  /// Whether neighbours in memory are terms of the same sum.
  bool runsAlongDepth;
  /// The elements in a chunk.
  int64_t width;

private:
  void copy(BlockEmitter &b, mlir::Value array, Arrival &chunk) const;

  mlir::Value factor;
  llvm::SmallVector<prim::LoadOp, 1> loads;
  /// The factor, if its chunks can be copied as they are.
  prim::LoadOp copied;
  transforms::Nest axis, terms;
  int64_t pitch;
};

} // namespace kiln::codegen::gpu
