#pragma once

#include "lib/Compiler/Codegen/Common/Emitter.h"
#include "lib/Compiler/Codegen/Common/Target.h"
#include "lib/Compiler/Codegen/Host/HostTables.h"

namespace kiln::codegen {

/// The symbol of the `KilnFunction` that a host function becomes.
std::string hostSymbol(llvm::StringRef function);

/// Emits the host functions of `source`, whose memory has been planned, at the
/// end of `destination`, which may be the same module.
mlir::LogicalResult emitHostFunctions(mlir::ModuleOp source,
                                      const HostTables &tables,
                                      const Target &target,
                                      mlir::ModuleOp destination,
                                      Globals &globals);

} // namespace kiln::codegen
