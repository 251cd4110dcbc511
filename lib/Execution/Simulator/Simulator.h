// A CUDA driver that runs kernels on the host, to show that they are right.

#pragma once

#include "runtime/Gpu/Cuda.h"

#include "llvm/IR/Module.h"

namespace kiln::sim {

/// It runs one kernel at a time, and at once. A launch fails if a thread leaves
/// device memory, reads shared memory that nothing has written, races with
/// another there, or misses a barrier or a shuffle.
const runtime::cuda::Driver &driver();

/// Makes NVVM IR fit to be compiled for the host: what a GPU would do for a
/// thread becomes a call into the simulator, and libdevice becomes the C
/// library.
void retarget(llvm::Module &module);

/// What `cuModuleLoadDataEx` takes, for the object code of a retargeted module.
std::string imageOf(llvm::StringRef object);

} // namespace kiln::sim
