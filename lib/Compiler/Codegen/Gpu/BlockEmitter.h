#pragma once

#include "lib/Compiler/Codegen/Cpu/TileEmitter.h"
#include "lib/Compiler/Passes/Prim/Contraction.h"
#include "runtime/Gpu/Cuda.h"

namespace kiln::codegen::gpu {

constexpr int64_t kWarp = runtime::cuda::kWarpSize;
/// NVVM's address spaces.
constexpr unsigned kGlobalMemory = 1, kSharedMemory = 3;

/// Emits what each thread of a GPU kernel does. A thread works on scalars, so
/// its points have no vector lanes.
class BlockEmitter final : public TileEmitter {
public:
  /// `checks` are the kernel's, in order.
  BlockEmitter(Emitter &emitter, mlir::LLVM::LLVMFuncOp function,
               int64_t threads, const Dim &blocks,
               llvm::SmallVector<prim::CheckOp> checks);

  const int64_t threads;
  /// The number of this thread in its block, and of the block.
  Dim thread, block;
  mlir::Value scratch;

  /// `index` as a variable that is declared to lie in [0, extent). The caller
  /// must use the variable only where that is true.
  Dim within(const Dim &index, const Dim &extent);
  /// The index at a row-major offset, which must lie within `extents`.
  Dims split(const Dim &offset, llvm::ArrayRef<Dim> extents);
  /// `point`, with the leading loops of `loops` set to `index`.
  static Point at(prim::LoopsOp loops, llvm::ArrayRef<Dim> index,
                  Point point = Point());
  /// `point`, at a position along some loops that are taken as one, or at their
  /// last if that is past the end. They must have an iteration.
  Point along(const Point &point, const transforms::Nest &nest,
              const Dim &position) {
    return neighbours(point, nest, position, 1).front();
  }
  /// The same for `count` neighbours. That must divide both `position` and the
  /// innermost extent.
  llvm::SmallVector<Point, 0> neighbours(const Point &point,
                                         const transforms::Nest &nest,
                                         const Dim &position, int64_t count);
  /// Computes the stage's element at each point, with all the loads first. LLVM
  /// can then merge them, and they wait for memory together.
  void evaluateAll(prim::LoopsOp stage, llvm::MutableArrayRef<Point> points);
  /// Shares out [0, count) among `parts` threads, of which this one is `part`.
  Values stride(const Dim &count, const Dim &part, int64_t parts,
                mlir::ValueRange initial,
                llvm::function_ref<Values(const Dim &, mlir::ValueRange)> body);

  /// Asks LLVM and the driver not to unroll a loop that seldom runs.
  static void keepRolled(mlir::Operation *loop);

  /// A new array in the block's shared memory.
  mlir::Value share(mlir::Type element, int64_t count);
  /// A new array in global memory, which lasts from one launch to the next. It
  /// starts as zeros.
  mlir::Value keep(mlir::Type element, int64_t count);
  mlir::Value read(mlir::Value array, mlir::Type element, const Dim &index);
  void write(mlir::Value array, const Dim &index, mlir::Value value);
  /// The same for a few neighbours in one access, which must be aligned to its
  /// size.
  Values readTogether(mlir::Value array, mlir::Type element, const Dim &index,
                      int64_t count);
  void writeTogether(mlir::Value array, const Dim &index,
                     mlir::ValueRange values);
  /// Waits for the block's threads, all of which must reach this barrier.
  void barrier();
  /// The `value` of the lane whose number differs from this one's by the bits
  /// of `mask`. All the threads of the warp must reach it.
  mlir::Value shuffle(mlir::Value value, int64_t mask);

private:
  mlir::Value addArray(mlir::Type element, int64_t count, unsigned space);
  void reportFailure(prim::CheckOp check, mlir::ValueRange details) override;

  mlir::LLVM::LLVMFuncOp function;
  llvm::SmallVector<prim::CheckOp> checks;
  int numArrays = 0;
};

} // namespace kiln::codegen::gpu
