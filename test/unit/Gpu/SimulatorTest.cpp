// The faults that the simulator must catch.

#include "lib/Compiler/Objects/ObjectCompiler.h"
#include "lib/Execution/Devices.h"
#include "runtime/Gpu/Gpu.h"
#include "test/unit/Formats/FormatsTest.h"

#include <numeric>

namespace kiln::formats {
namespace {

constexpr int kThreads = 64;

class SimulatorTest : public testing::Test {
protected:
  /// Runs one block of a kernel that reverses `data` through shared memory,
  /// with `between` after the writes to that.
  void reverse(const void *data, const std::string &between = "nvvm.barrier0") {
    std::string source = R"(
      llvm.mlir.global internal @tile() {addr_space = 3 : i32} : !llvm.array<64 x i32>
      llvm.func @kernel(%data: !llvm.ptr) attributes {nvvm.kernel} {
        %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
        %last = arith.constant 63 : i32
        %me = nvvm.read.ptx.sreg.tid.x : i32
        %other = arith.subi %last, %me : i32
        %element = llvm.getelementptr %data[%me] : (!llvm.ptr, i32) -> !llvm.ptr, i32
        %mine = llvm.getelementptr %tile[%me] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
        %theirs = llvm.getelementptr %tile[%other] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
        %old = llvm.load %element : !llvm.ptr -> i32
        llvm.store %old, %mine : i32, !llvm.ptr<3>
      )" + between + R"(
        %new = llvm.load %theirs : !llvm.ptr<3> -> i32
        llvm.store %new, %element : i32, !llvm.ptr
        llvm.return
      })";
    void *parameter = static_cast<void *>(&data);
    gpu->launch(gpu->load(compiler::ObjectCompiler({.isSimulated = true})
                              .compileForGpu(source)
                              .data(),
                          "kernel")
                    .get(),
                1, kThreads, &parameter);
  }

  static Tensor count(int size) {
    std::vector<int32_t> values(size);
    std::iota(values.begin(), values.end(), 0);
    return Tensor::of({size}, values);
  }

  std::shared_ptr<runtime::Gpu> gpu =
      runtime::Gpu::open(execution::simulator().driver);
  Tensor host = count(kThreads), device = runtime::moveTo(gpu.get(), host);
};

TEST_F(SimulatorTest, RunsARightKernel) {
  reverse(device.data());
  Tensor result = runtime::toHost(device);
  for (int i = 0; i < kThreads; ++i)
    EXPECT_EQ(result.values<int32_t>()[i], kThreads - 1 - i);
}

TEST_F(SimulatorTest, CatchesAMissingUpload) {
  EXPECT_ERROR(reverse(host.data()), Internal, "thread 0 of block 0",
               "not in device memory");
}

TEST_F(SimulatorTest, CatchesAMissingDownload) {
  EXPECT_DEATH(std::exit(*static_cast<const volatile int32_t *>(device.data())),
               "");
}

TEST_F(SimulatorTest, CatchesAnOverrun) {
  EXPECT_ERROR(reverse(runtime::moveTo(gpu.get(), count(kThreads / 2)).data()),
               Internal, "thread 32", "not in device memory");
}

TEST_F(SimulatorTest, CatchesAMissingBarrier) {
  EXPECT_ERROR(reverse(device.data(), ""), Internal, "barrier may be missing");
  EXPECT_ERROR(
      reverse(device.data(),
              "nvvm.barrier0 llvm.store %me, %mine : i32, !llvm.ptr<3>"),
      Internal, "races", "barrier is missing");
}

TEST_F(SimulatorTest, CatchesABarrierThatSomeThreadsSkip) {
  EXPECT_ERROR(reverse(device.data(), R"(
        nvvm.barrier0
        %some = arith.cmpi slt, %me, %other : i32
        scf.if %some { nvvm.barrier0 })"),
               Internal, "not at the same barrier");
}

TEST_F(SimulatorTest, ALargeTransferPassesThroughTheRing) {
  Tensor large = count(5'000'001);
  EXPECT_TRUE(std::ranges::equal(
      runtime::toHost(runtime::moveTo(gpu.get(), large)).values<int32_t>(),
      large.values<int32_t>()));
}

TEST_F(SimulatorTest, RunningOutOfMemoryIsAnErrorThatFreesTheSpares) {
  size_t before = gpu->heldBytes();
  gpu->allocate(1 << 20);
  EXPECT_EQ(gpu->heldBytes(), before + (1 << 20));
  EXPECT_ERROR(gpu->allocate(size_t{1} << 40), ResourceExhausted, "cuMemAlloc");
  EXPECT_LE(gpu->heldBytes(), before);
}

} // namespace
} // namespace kiln::formats
