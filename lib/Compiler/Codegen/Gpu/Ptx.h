#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "llvm/IR/Module.h"

namespace kiln::codegen::gpu {

/// The prefix of libdevice's functions, which are otherwise named as C's are.
constexpr llvm::StringLiteral kLibdevicePrefix = "__nv_";

/// Lets a context translate GPU kernels.
void registerTranslations(mlir::DialectRegistry &registry);

/// The NVVM IR of kernels that have been emitted and lowered. Null after a
/// diagnostic.
std::unique_ptr<llvm::Module> translate(mlir::ModuleOp module,
                                        llvm::LLVMContext &context);

/// Optimises what `translate` gave as `compileToPtx` would, but leaves out
/// libdevice.
void optimizeForSimulator(llvm::Module &module, int capability);

/// The PTX of what `translate` gave, for a compute capability such as 80, or
/// any later one. Throws Unavailable if that needs libdevice and there is none.
std::string compileToPtx(llvm::Module &module, int capability);

} // namespace kiln::codegen::gpu
