// The entries of the CUDA driver and of cuBLAS that the runtime calls. Neither
// is needed to build: a test compares these declarations with NVIDIA's headers.

#pragma once

#include <array>
#include <cstddef>

namespace kiln::runtime::cuda {

/// Zero is success.
using Result = int;
using Address = unsigned long long; // NOLINT(google-runtime-int): CUdeviceptr
using Flags = Address;
/// A context, a stream, a module, a function, a graph or one of its nodes.
using Handle = void *;

constexpr Result kInvalidValue = 1, kOutOfMemory = 2, kNotInitialized = 3,
                 kInvalidImage = 200, kInvalidContext = 201, kNotFound = 500,
                 kIllegalAddress = 700, kLaunchFailed = 719;
constexpr int kCapabilityMajor = 75, kCapabilityMinor = 76;
constexpr unsigned kNonBlockingStream = 1;
constexpr int kDeviceMemory = 2;
constexpr int kErrorLog = 5, kErrorLogBytes = 6;
constexpr Result kBlasOutOfMemory = 3;

/// Limits of every device from compute capability 7.0 on.
constexpr size_t kMaxBlocks = 0x7fffffff, kMaxThreads = 1024, kWarpSize = 32,
                 kMaxSharedBytes = 48 << 10, kMaxParameterBytes = 4 << 10;

/// The first version of CUDA_KERNEL_NODE_PARAMS, which every driver takes.
struct KernelNode {
  Handle function;
  std::array<unsigned, 3> grid, block;
  unsigned sharedBytes = 0;
  void **parameters, **extra = nullptr;
};

/// CUDA_MEMCPY3D.
struct CopyNode {
  struct Place {
    size_t x = 0, y = 0, z = 0, level = 0;
    int memory = kDeviceMemory;
    void *host = nullptr;
    Address device;
    Handle array = nullptr, reserved = nullptr;
    size_t pitch, height = 1;
  };

  Place source, destination;
  size_t bytes, height = 1, depth = 1;
};

// clang-format off
/// `ENTRY(name, parameters...)` for each, by its symbol in libcuda.
#define KILN_CUDA_ENTRIES(ENTRY)                                               \
  ENTRY(cuInit, unsigned)                                                      \
  ENTRY(cuGetErrorString, Result, const char **)                               \
  ENTRY(cuDeviceGet, int *, int)                                               \
  ENTRY(cuDeviceGetName, char *, int, int)                                     \
  ENTRY(cuDriverGetVersion, int *)                                             \
  ENTRY(cuDeviceGetAttribute, int *, int, int)                                 \
  ENTRY(cuDevicePrimaryCtxRetain, Handle *, int)                               \
  ENTRY(cuDevicePrimaryCtxRelease_v2, int)                                     \
  ENTRY(cuCtxPushCurrent_v2, Handle)                                           \
  ENTRY(cuCtxPopCurrent_v2, Handle *)                                          \
  ENTRY(cuStreamCreate, Handle *, unsigned)                                    \
  ENTRY(cuStreamDestroy_v2, Handle)                                            \
  ENTRY(cuStreamSynchronize, Handle)                                           \
  ENTRY(cuMemAlloc_v2, Address *, size_t)                                      \
  ENTRY(cuMemFree_v2, Address)                                                 \
  ENTRY(cuMemAllocHost_v2, void **, size_t)                                    \
  ENTRY(cuMemFreeHost, void *)                                                 \
  ENTRY(cuMemcpyHtoDAsync_v2, Address, const void *, size_t, Handle)           \
  ENTRY(cuMemcpyDtoHAsync_v2, void *, Address, size_t, Handle)                 \
  ENTRY(cuMemcpyDtoDAsync_v2, Address, Address, size_t, Handle)                \
  ENTRY(cuModuleLoadDataEx, Handle *, const void *, unsigned, int *, void **)  \
  ENTRY(cuModuleUnload, Handle)                                                \
  ENTRY(cuModuleGetFunction, Handle *, Handle, const char *)                   \
  ENTRY(cuGraphCreate, Handle *, unsigned)                                     \
  ENTRY(cuGraphAddKernelNode, Handle *, Handle, const Handle *, size_t,        \
        const KernelNode *)                                                    \
  ENTRY(cuGraphAddMemcpyNode, Handle *, Handle, const Handle *, size_t,        \
        const CopyNode *, Handle)                                              \
  ENTRY(cuGraphInstantiateWithFlags, Handle *, Handle, Flags)                  \
  ENTRY(cuGraphDestroy, Handle)                                                \
  ENTRY(cuGraphLaunch, Handle, Handle)                                         \
  ENTRY(cuGraphExecDestroy, Handle)                                            \
  ENTRY(cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned,        \
        unsigned, unsigned, unsigned, Handle, void **, void **)

#define KILN_BLAS_ENTRIES(ENTRY)                                               \
  ENTRY(cublasCreate_v2, Handle *)                                             \
  ENTRY(cublasDestroy_v2, Handle)                                              \
  ENTRY(cublasSetStream_v2, Handle, Handle)                                    \
  ENTRY(cublasSgemm_v2, Handle, int, int, int, int, int, const float *,        \
        const float *, int, const float *, int, const float *, float *, int)
// clang-format on

#define KILN_POINTER(name, ...) Result (*name)(__VA_ARGS__) = nullptr;
struct Blas {
  KILN_BLAS_ENTRIES(KILN_POINTER)
};

struct Driver {
  KILN_CUDA_ENTRIES(KILN_POINTER)
  /// Returns null if there is no cuBLAS. That is large, so it is loaded late.
  const Blas *(*blas)() = nullptr;
  /// Whether modules are the simulator's rather than PTX.
  bool isSimulated = false;
};
#undef KILN_POINTER

/// Whether NVIDIA's is installed, though it may not be of use.
bool hasDriver();
/// NVIDIA's. Throws Unavailable, with what is missing, if it cannot be loaded.
const Driver &loadDriver();

} // namespace kiln::runtime::cuda
