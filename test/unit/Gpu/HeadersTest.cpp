// Holds runtime/Gpu/Cuda.h to NVIDIA's headers.

#include "runtime/Gpu/Cuda.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <gtest/gtest.h>

namespace kiln::runtime::cuda {
namespace {

/// A type, with `int` for an enumeration and `Handle` for an opaque structure.
template <typename T> struct Plain {
  using Type = std::conditional_t<std::is_enum_v<T>, int, T>;
};
template <typename T> struct Plain<T *> {
  using Type =
      std::conditional_t<std::is_class_v<T>, Handle, typename Plain<T>::Type *>;
};
template <typename T> struct Plain<T *const *> {
  using Type = const Handle *;
};
template <typename Returned, typename... Parameters>
struct Plain<Returned(Parameters...)> {
  using Type =
      typename Plain<Returned>::Type(typename Plain<Parameters>::Type...);
};

#define KILN_EXPECT_SAME(name, ...)                                            \
  EXPECT_TRUE((std::is_same_v<Plain<decltype(::name)>::Type,                   \
                              Plain<Result(__VA_ARGS__)>::Type>))              \
      << #name;

TEST(HeadersTest, SignaturesAgree){KILN_CUDA_ENTRIES(KILN_EXPECT_SAME)
                                       KILN_BLAS_ENTRIES(KILN_EXPECT_SAME)}

TEST(HeadersTest, StructuresAgree) {
  using Kernel = CUDA_KERNEL_NODE_PARAMS_v1;
  EXPECT_EQ(sizeof(KernelNode), sizeof(Kernel));
  EXPECT_EQ(offsetof(KernelNode, block), offsetof(Kernel, blockDimX));
  EXPECT_EQ(offsetof(KernelNode, parameters), offsetof(Kernel, kernelParams));
  using Copy = CUDA_MEMCPY3D;
  EXPECT_EQ(sizeof(CopyNode), sizeof(Copy));
  EXPECT_EQ(offsetof(CopyNode, source.memory), offsetof(Copy, srcMemoryType));
  EXPECT_EQ(offsetof(CopyNode, source.device), offsetof(Copy, srcDevice));
  EXPECT_EQ(offsetof(CopyNode, destination.device), offsetof(Copy, dstDevice));
  EXPECT_EQ(offsetof(CopyNode, destination.pitch), offsetof(Copy, dstPitch));
  EXPECT_EQ(offsetof(CopyNode, bytes), offsetof(Copy, WidthInBytes));
}

TEST(HeadersTest, ConstantsAgree) {
  EXPECT_EQ(kInvalidValue, CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(kInvalidImage, CUDA_ERROR_INVALID_IMAGE);
  EXPECT_EQ(kInvalidContext, CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(kNotFound, CUDA_ERROR_NOT_FOUND);
  EXPECT_EQ(kIllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(kLaunchFailed, CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_EQ(kCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_EQ(kCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_EQ(kNonBlockingStream, CU_STREAM_NON_BLOCKING);
  EXPECT_EQ(kDeviceMemory, CU_MEMORYTYPE_DEVICE);
  EXPECT_EQ(kErrorLog, CU_JIT_ERROR_LOG_BUFFER);
  EXPECT_EQ(kErrorLogBytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  EXPECT_EQ(kBlasOutOfMemory, CUBLAS_STATUS_ALLOC_FAILED);
  // The runtime passes a bool for these.
  EXPECT_EQ(CUBLAS_OP_N, 0);
  EXPECT_EQ(CUBLAS_OP_T, 1);
}

} // namespace
} // namespace kiln::runtime::cuda
