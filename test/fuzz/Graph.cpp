// A model's file, through the importer and the passes up to planned memory.

#include "lib/Compiler/Import/Import.h"
#include "lib/Compiler/Pipeline/Driver.h"
#include "test/fuzz/Fuzz.h"

namespace kiln::fuzzing {

void fuzz(std::string_view input) {
  // A context is slow to make, and keeps every attribute that it has seen.
  constexpr int kUsesOfContext = 500;
  static std::shared_ptr<mlir::MLIRContext> context;
  static int uses = 0;
  if (uses++ % kUsesOfContext == 0)
    context = createContext();
  mlir::OwningOpRef<mlir::ModuleOp> module = import::importFile(
      formats::readModelFile(put("model", input)), {}, *context);
  if (auto error = advance(*module, Phase::Imported, Phase::Planned, {}))
    throw Error(*error);
}

} // namespace kiln::fuzzing
