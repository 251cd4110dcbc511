#pragma once

#include "llvm/IR/Module.h"

namespace kiln::sim {

/// Makes optimised NVVM IR fit to be compiled for the host: what a GPU would do
/// for a thread becomes a call into the simulator, and libdevice becomes the C
/// library.
void retarget(llvm::Module &module);

/// What the simulator loads, for the object code of a retargeted module.
std::string imageOf(llvm::StringRef object);

} // namespace kiln::sim
