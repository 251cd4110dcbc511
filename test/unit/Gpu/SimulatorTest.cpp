// The faults that the simulator must catch, and what it counts.

#include "test/unit/Gpu/KernelFixture.h"

namespace kiln::formats {
namespace {

class SimulatorTest : public KernelFixture {
protected:
  /// Reverses `data` through shared memory, in which elements are `stride`
  /// apart, with `between` after the writes to that.
  void reverse(const void *data, const std::string &between = "nvvm.barrier0",
               int stride = 1) {
    std::string slot = " : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, !llvm.array<" +
                       std::to_string(stride) + " x i32>\n";
    run(R"(%last = arith.constant 63 : i32
           %other = arith.subi %last, %me : i32
           %mine = llvm.getelementptr %tile[%me])" +
            slot + "%theirs = llvm.getelementptr %tile[%other]" + slot + R"(
           %old = llvm.load %element : !llvm.ptr -> i32
           llvm.store %old, %mine : i32, !llvm.ptr<3>
        )" + between +
            R"(
           %new = llvm.load %theirs : !llvm.ptr<3> -> i32
           llvm.store %new, %element : i32, !llvm.ptr)",
        data);
  }

  /// Each thread copies the first four elements, does `between`, and keeps the
  /// second of them.
  void copy(const std::string &between) {
    run(R"(%bytes = arith.constant 16 : i32
           %row = llvm.getelementptr %tile[%me] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, vector<4xi32>
           %source = llvm.addrspacecast %data : !llvm.ptr to !llvm.ptr<1>
           nvvm.cp.async.shared.global %row, %source, 16, cache = cg, %bytes : !llvm.ptr<3>, !llvm.ptr<1>, i32
        )" + between +
            R"(
           nvvm.barrier0
           %second = llvm.getelementptr %row[1] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i32
           %new = llvm.load %second : !llvm.ptr<3> -> i32
           llvm.store %new, %element : i32, !llvm.ptr)",
        device.data());
  }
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
}

TEST_F(SimulatorTest, CatchesARace) {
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

TEST_F(SimulatorTest, ACopyArrivesOnceItIsAwaited) {
  copy("nvvm.cp.async.commit.group nvvm.cp.async.wait.group 0");
  EXPECT_EQ(elementOf(device, kThreads - 1), 1);
}

TEST_F(SimulatorTest, CatchesACopyThatWasNeverCommitted) {
  EXPECT_ERROR(copy("nvvm.cp.async.wait.group 0"), Internal,
               "a wait is missing");
}

TEST_F(SimulatorTest, CountsSectorsAndBankConflicts) {
  auto estimateWith = [&](int stride) {
    return execution::simulator()
        .record([&] { reverse(device.data(), "nvvm.barrier0", stride); })
        .front()
        .estimate;
  };
  // Two warps each read and write 128 bytes.
  EXPECT_EQ(estimateWith(1).sectors, 16);
  EXPECT_EQ(estimateWith(1).bankConflicts, 0);
  EXPECT_EQ(estimateWith(2).bankConflicts, 4);
  EXPECT_EQ(estimateWith(32).bankConflicts, 4 * 31);
}

TEST_F(SimulatorTest, ALargeTransferGoesInParts) {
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
