// MLIR's language server, with this project's dialects.

#include "lib/Compiler/Pipeline/Pipelines.h"
#include "tools/Main.h"

#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int kiln::tools::lspServerMain(int argc, char **argv) {
  mlir::DialectRegistry registry;
  kiln::registerAllDialects(registry);
  return mlir::failed(mlir::MlirLspServerMain(argc, argv, registry));
}
