#include "lib/Compiler/Pipeline/Driver.h"

#include "dialects/prim/Prim.h"
#include "dialects/tf/TF.h"
#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Compiler/Import/ErrorCapture.h"
#include "lib/Compiler/Lowering/EntryAttributes.h"
#include "lib/Compiler/Lowering/Passes.h"
#include "lib/Compiler/Pipeline/RunPasses.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace kiln {
namespace {

std::optional<Error> run(ModuleOp module, Phase from,
                         function_ref<void(PassManager &)> addPasses) {
  import::ErrorCapture capture(*module.getContext());
  PassManager passes(module.getContext());
  passes.enableVerifier(std::getenv("TFKILN_VERIFY") != nullptr);
  addPasses(passes);
  if ((from != Phase::Imported || succeeded(verify(module))) &&
      succeeded(runPasses(passes, module)))
    return std::nullopt;
  auto code = import::entryOf(module)->getAttrOfType<IntegerAttr>(
      lowering::kErrorCodeAttr);
  return Error(code ? static_cast<Code>(code.getInt()) : Code::InvalidArgument,
               capture.message());
}

} // namespace

std::shared_ptr<MLIRContext> createContext() {
  DialectRegistry registry;
  registerDialects(registry);
  auto context =
      std::make_shared<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  // Without this, its uniquers would still lock, and keep caches for each
  // thread.
  context->disableMultithreading();
  context->loadDialect<prim::PrimDialect, tf::TFDialect>();
  context->printOpOnDiagnostic(false);
  return context;
}

std::optional<Error> advance(ModuleOp module, Phase from, Phase to,
                             const PipelineOptions &options) {
  return run(module, from, [&](PassManager &passes) {
    addPhases(passes, from, to, options);
  });
}

std::optional<Error> inferShapes(ModuleOp module) {
  return run(module, Phase::Imported, [](PassManager &passes) {
    addPhases(passes, Phase::Imported, Phase::Inlined);
    passes.addPass(lowering::createInferShapesPass());
  });
}

} // namespace kiln
