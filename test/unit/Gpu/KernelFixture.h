#pragma once

#include "lib/Compiler/Objects/ObjectCompiler.h"
#include "lib/Execution/Devices.h"
#include "test/unit/Formats/FormatsTest.h"

#include <bit>
#include <numeric>

namespace kiln::formats {

/// Runs hand-written kernels of NVVM on the simulator.
class KernelFixture : public testing::Test {
protected:
  static constexpr int kThreads = 64;

  /// A kernel of the argument `%data`, in which `%me` is the thread's number,
  /// `%element` its int32 of the data, and `%tile` 8 KB of shared memory.
  std::shared_ptr<void> load(const std::string &body) {
    std::string source = R"(
      llvm.mlir.global internal @tile() {addr_space = 3 : i32, alignment = 16} : !llvm.array<2048 x i32>
      llvm.func @kernel(%data: !llvm.ptr) attributes {nvvm.kernel} {
        %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
        %me = nvvm.read.ptx.sreg.tid.x : i32
        %element = llvm.getelementptr %data[%me] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      )" + body + "\nllvm.return }";
    return gpu->load(compiler::ObjectCompiler({.gpu = 90, .isSimulated = true})
                         .compileForGpu(source)
                         .data(),
                     "kernel");
  }

  /// Adds `term` to each element.
  std::shared_ptr<void> loadAddition(int term) {
    return load("%term = arith.constant " + std::to_string(term) + R"( : i32
        %old = llvm.load %element : !llvm.ptr -> i32
        %new = arith.addi %old, %term : i32
        llvm.store %new, %element : i32, !llvm.ptr)");
  }

  /// Queues one block.
  void launch(const std::shared_ptr<void> &kernel, const void *data) {
    gpu->launch(kernel.get(), 1, kThreads, {{std::bit_cast<int64_t>(data)}});
  }

  void run(const std::string &body, const void *data) {
    std::shared_ptr<void> kernel = load(body);
    launch(kernel, data);
    gpu->synchronize();
  }

  static Tensor count(int size) {
    std::vector<int32_t> values(size);
    std::iota(values.begin(), values.end(), 0);
    return Tensor::of({size}, values);
  }

  static int32_t elementOf(const Tensor &tensor, int i) {
    return runtime::toHost(tensor).values<int32_t>()[i];
  }

  std::shared_ptr<runtime::Gpu> gpu =
      runtime::Gpu::open(execution::simulator().driver);
  Tensor host = count(kThreads), device = runtime::moveTo(gpu.get(), host);
};

} // namespace kiln::formats
