#pragma once

#include "llvm/ADT/StringRef.h"

namespace kiln::codegen::gpu {

/// The bitcode of NVIDIA's maths library: the copy that was built in, or else
/// the CUDA toolkit's. Empty if there is neither.
llvm::StringRef libdevice();

} // namespace kiln::codegen::gpu
