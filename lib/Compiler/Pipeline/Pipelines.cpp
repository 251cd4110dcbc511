#include "lib/Compiler/Pipeline/Pipelines.h"

#include "dialects/tf/TF.h"
#include "lib/Compiler/Codegen/Passes.h"
#include "lib/Compiler/Lowering/Passes.h"
#include "lib/Compiler/Lowering/ResultShapes.h"
#include "lib/Compiler/Passes/Passes.h"

#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace kiln {
namespace {

/// Adds the passes that lead to `phase` from the one before it.
void addPhase(OpPassManager &passes, Phase phase,
              const PipelineOptions &options) {
  switch (phase) {
  case Phase::Imported:
    break;
  case Phase::Inlined:
    passes.addPass(transforms::createInlinePass());
    passes.addPass(transforms::createPromoteArraysPass());
    passes.addPass(transforms::createResolveVariablesPass());
    passes.addPass(
        transforms::createPlaceOpsPass({options.gpu != 0, options.isSoft}));
    break;
  case Phase::Decomposed:
    passes.addPass(lowering::createDecomposePass());
    break;
  case Phase::Fused:
    passes.addPass(transforms::createUpdateInPlacePass());
    passes.addPass(transforms::createHoistFromLoopsPass());
    passes.addPass(transforms::createFusePass());
    passes.addPass(transforms::createUnmaskProductsPass());
    passes.addPass(transforms::createBatchStepsPass());
    if (options.gpu && options.isGpuOptional)
      passes.addPass(codegen::createWeighGpuPass({options.threads}));
    if (options.gpu) {
      passes.addPass(codegen::createSortOnGpuPass());
      passes.addPass(transforms::createPlaceStagesPass({options.isResident}));
    }
    break;
  case Phase::Outlined:
    if (options.precision != Precision::Float32)
      passes.addPass(codegen::createNarrowPass(
          {options.isa, std::string(nameOf(options.precision))}));
    passes.addPass(codegen::createWinogradPass({options.isa}));
    passes.addPass(codegen::createBandPass({options.isa, options.threads}));
    passes.addPass(codegen::createPackOperandsPass({options.isa}));
    passes.addPass(transforms::createHoistFromLoopsPass());
    passes.addPass(transforms::createHoistInvariantsPass());
    if (options.gpu)
      passes.addPass(codegen::createFuseAttentionPass());
    passes.addPass(transforms::createOutlineKernelsPass());
    if (options.gpu)
      passes.addPass(codegen::createTuneGpuPass(
          {options.gpu, std::string(nameOf(options.precision))}));
    break;
  case Phase::Planned:
    passes.addPass(transforms::createPlanMemoryPass());
    break;
  }
}

struct DeviceFlags : PassPipelineOptions<DeviceFlags> {
  PipelineOptions options() const {
    return {.gpu = gpu ? sm.getValue() : 0, .isa = isa, .precision = precision};
  }

  Option<bool> gpu{*this, "gpu", llvm::cl::desc("Compile for a GPU")};
  Option<int> sm{*this, "sm", llvm::cl::desc("The GPU's compute capability"),
                 llvm::cl::init(80)};
  Option<std::string> isa{*this, "isa", llvm::cl::init("host"),
                          llvm::cl::desc("As for tf-compile's --cpu")};
  Option<Precision> precision{
      *this, "precision", llvm::cl::init(Precision::Float32),
      llvm::cl::desc("As for tf-run's --precision"),
      llvm::cl::values(clEnumValN(Precision::Float32, "f32", ""),
                       clEnumValN(Precision::TensorFloat32, "tf32", ""),
                       clEnumValN(Precision::BFloat16, "bf16", ""),
                       clEnumValN(Precision::Int8, "int8", ""))};
};

void registerPipeline(StringRef name, StringRef description, Phase last) {
  PassPipelineRegistration<DeviceFlags>(
      name, description,
      [last](OpPassManager &passes, const DeviceFlags &flags) {
        addPhases(passes, Phase::Imported, last, flags.options());
      });
}

void addVectorPasses(OpPassManager &passes, const DeviceFlags &flags) {
  addPhases(passes, Phase::Imported, Phase::Planned,
            {.isa = flags.isa, .precision = flags.precision});
  passes.addPass(codegen::createEmitCpuPass({flags.isa}));
}

void addNvvmPasses(OpPassManager &passes, const DeviceFlags &flags) {
  addPhases(passes, Phase::Imported, Phase::Outlined,
            {.gpu = flags.sm, .precision = flags.precision});
  passes.addPass(codegen::createEmitGpuPass());
}

} // namespace

void addPhases(OpPassManager &passes, Phase from, Phase to,
               const PipelineOptions &options) {
  while (from < to)
    addPhase(passes, from = after(from), options);
}

StringRef nameOf(Phase phase) {
  constexpr std::array kNames{"imported", "inlined",  "decomposed",
                              "fused",    "outlined", "planned"};
  return kNames[static_cast<int>(phase)];
}

void registerDialects(DialectRegistry &registry) {
  registry.insert<tf::TFDialect, prim::PrimDialect, exec::ExecDialect,
                  arith::ArithDialect, func::FuncDialect, math::MathDialect,
                  scf::SCFDialect>();
  lowering::registerResultShapes(registry);
}

void registerAllDialects(DialectRegistry &registry) {
  registerDialects(registry);
  registry.insert<cf::ControlFlowDialect, LLVM::LLVMDialect, NVVM::NVVMDialect,
                  ub::UBDialect, vector::VectorDialect>();
  func::registerInlinerExtension(registry);
}

void registerPasses() {
  transforms::registerTransformPasses();
  lowering::registerLoweringPasses();
  codegen::registerCodegenPasses();
  registerPipeline("to-inlined", "Stops at one function of the tf dialect",
                   Phase::Inlined);
  registerPipeline("to-decomposed", "Stops at primitives", Phase::Decomposed);
  registerPipeline("to-fused", "Stops at fused primitives", Phase::Fused);
  registerPipeline("to-outlined", "Stops at kernels on tensors",
                   Phase::Outlined);
  registerPipeline("to-planned", "Stops at kernels on planned memory",
                   Phase::Planned);
  PassPipelineRegistration<DeviceFlags>(
      "to-vector", "Stops at the CPU's vector code", addVectorPasses);
  PassPipelineRegistration<DeviceFlags>(
      "to-llvm", "Stops at the llvm dialect",
      [](OpPassManager &passes, const DeviceFlags &flags) {
        addVectorPasses(passes, flags);
        passes.addPass(codegen::createLowerToLlvmPass());
      });
  PassPipelineRegistration<DeviceFlags>("to-nvvm", "Stops at the GPU's kernels",
                                        addNvvmPasses);
  PassPipelineRegistration<DeviceFlags>(
      "to-ptx", "Prints the PTX of the GPU's kernels",
      [](OpPassManager &passes, const DeviceFlags &flags) {
        addNvvmPasses(passes, flags);
        passes.addPass(codegen::createLowerToLlvmPass({.approximates = false}));
        passes.addPass(codegen::createPrintPtxPass({flags.sm}));
      });
}

} // namespace kiln
