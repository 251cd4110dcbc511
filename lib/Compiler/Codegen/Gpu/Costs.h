// What optimised NVVM IR is likely to cost once the driver has compiled it, for
// the simulator's estimates.

#pragma once

#include "runtime/Gpu/Simulated.h"

#include "llvm/IR/Function.h"

namespace kiln::sim {

constexpr unsigned kSharedMemory = 3;

/// Whether an access to `address` goes to global memory, rather than to shared
/// memory, the thread's stack or a module's own data.
bool isInBuffer(const llvm::Value *address);

/// Each stretch of `kernel`, by the instruction that ends it.
std::vector<std::pair<llvm::Instruction *, Stretch>>
stretchesOf(llvm::Function &kernel);

int64_t guessRegisters(const llvm::Function &kernel);

} // namespace kiln::sim
