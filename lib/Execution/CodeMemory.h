#pragma once

#include "llvm/ExecutionEngine/JITLink/JITLinkMemoryManager.h"

namespace kiln::execution {

/// Where the process puts all the code that it links. Linux allows a process
/// about 65,000 mappings, so this takes one for many programs, where LLVM's own
/// takes two for each object file.
llvm::jitlink::JITLinkMemoryManager &codeMemory();

} // namespace kiln::execution
