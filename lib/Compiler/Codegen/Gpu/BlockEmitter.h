#pragma once

#include "lib/Compiler/Codegen/Cpu/TileEmitter.h"
#include "runtime/Gpu/Cuda.h"

namespace kiln::codegen::gpu {

constexpr int64_t kWarp = runtime::cuda::kWarpSize;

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
  /// Shares out [0, count) among `parts` threads, of which this one is `part`.
  Values stride(const Dim &count, const Dim &part, int64_t parts,
                mlir::ValueRange initial,
                llvm::function_ref<Values(const Dim &, mlir::ValueRange)> body);

  /// A new array in the block's shared memory.
  mlir::Value share(mlir::Type element, int64_t count);
  mlir::Value read(mlir::Value array, mlir::Type element, const Dim &index);
  void write(mlir::Value array, const Dim &index, mlir::Value value);
  /// Waits for the block's threads, all of which must reach this barrier.
  void barrier();
  /// The `value` of the lane whose number differs from this one's by the bits
  /// of `mask`. All the threads of the warp must reach it.
  mlir::Value shuffle(mlir::Value value, int64_t mask);

private:
  void reportFailure(prim::CheckOp check, mlir::ValueRange details) override;

  mlir::LLVM::LLVMFuncOp function;
  llvm::SmallVector<prim::CheckOp> checks;
  int numArrays = 0;
};

} // namespace kiln::codegen::gpu
