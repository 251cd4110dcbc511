#include "lib/Execution/Loader.h"

#include "lib/Compiler/Codegen/Common/KernelNeeds.h"
#include "lib/Execution/CodeMemory.h"
#include "lib/Compiler/Objects/Compilation.h"
#include "lib/Compiler/Objects/Expect.h"
#include "runtime/Gpu/Gpu.h"
#include "runtime/StopScope.h"

#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"

using namespace mlir;

namespace kiln::jit {
namespace {

std::shared_ptr<llvm::orc::LLJIT> link(MutableArrayRef<Piece> pieces) {
  initializeLlvm();
  std::shared_ptr<llvm::orc::LLJIT> linker =
      expect(llvm::orc::LLJITBuilder()
                 .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                 .setObjectLinkingLayerCreator(
                     [](llvm::orc::ExecutionSession &session) {
                       return std::make_unique<llvm::orc::ObjectLinkingLayer>(
                           session, codeMemory());
                     })
                 .create());
  for (Piece &piece : pieces)
    if (!piece.isForGpu)
      expect(linker->addObjectFile(std::move(piece.bytes)));
  return linker;
}

/// Tells each site how to count its work.
void addWork(ModuleOp module, const compiled::ProgramImage &image,
             runtime::Program &program) {
  std::vector<decltype(runtime::LaunchSite::work)> works;
  for (exec::KernelOp kernel : module.getOps<exec::KernelOp>())
    works.emplace_back([flops = codegen::flopsOf(kernel),
                        bytes = codegen::trafficOf(kernel),
                        count = kernel.getNumDims()](const int64_t *dims) {
      return runtime::Work{flops.evaluate({dims, count}),
                           bytes.evaluate({dims, count})};
    });
  for (auto [launch, site] : llvm::zip(image.launches, program.sites))
    site.work = works[launch.kernel];
}

} // namespace

runtime::Program load(ModuleOp module, const Environment &environment) {
  const std::shared_ptr<runtime::Gpu> &gpu = environment.gpu;
  Compilation made = compile(
      module,
      gpu ? Machine{"", gpu->capability(), gpu->isSimulated()} : Machine(),
      environment.contextOwner, environment.threads);
  std::shared_ptr<llvm::orc::LLJIT> linker = link(made.pieces);
  llvm::StringMap<const char *> modules;
  for (const Piece &piece : made.pieces)
    if (piece.isForGpu)
      modules[piece.symbol] = piece.bytes->getBufferStart();

  auto addressOf = [&](const std::string &symbol) -> void * {
    runtime::StopScope::poll();
    if (const char *image = modules.lookup(symbol))
      return const_cast<char *>(image);
    return expect(linker->lookup(symbol)).toPtr<void *>();
  };
  auto bind = [&](const host::Site &site) {
    return host::bind(site, environment.session);
  };
  runtime::Program program =
      instantiate(made.image, {linker, addressOf, bind,
                               environment.session.resources, gpu});
  addWork(module, made.image, program);
  return program;
}

} // namespace kiln::jit
