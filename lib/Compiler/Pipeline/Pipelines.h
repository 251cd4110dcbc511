// The order of the passes, from an imported graph to LLVM.

#pragma once

#include "kiln/Precision.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"

namespace kiln {

/// What a module holds after each part of the pipeline.
enum class Phase {
  /// The tf dialect as imported.
  Imported,
  /// One function of the tf dialect, with its variables resolved.
  Inlined,
  /// Primitives.
  Decomposed,
  /// Primitives, fused, and each on its device.
  Fused,
  /// A host program that dispatches kernels on tensors.
  Outlined,
  /// A host program that launches kernels on planned memory.
  Planned,
};

constexpr Phase after(Phase phase) {
  return static_cast<Phase>(static_cast<int>(phase) + 1);
}
/// "imported", "inlined" and so on.
llvm::StringRef nameOf(Phase phase);

struct PipelineOptions {
  /// The compute capability of the GPU that tensor maths goes to, or zero.
  int gpu = 0;
  /// Whether an op that cannot have the device that it asks for gets another.
  bool isSoft = true;
  /// Whether arguments and results may be in the memory of the GPU.
  bool isResident = false;
  /// The CPU, as `codegen::Target::named` takes it.
  std::string isa = "host";
  /// How many to balance the work for. The code is right for any number.
  int threads = 1;
  Precision precision = Precision::Float32;
  /// Whether work that would be faster on the CPU stays there.
  bool isGpuOptional = false;
};

/// Adds the passes that take a module from one phase to a later one.
void addPhases(mlir::OpPassManager &passes, Phase from, Phase to,
               const PipelineOptions &options = {});

/// The dialects of a module in any phase.
void registerDialects(mlir::DialectRegistry &registry);
/// Those, the dialects of emitted code, and what upstream's passes need.
void registerAllDialects(mlir::DialectRegistry &registry);

/// Makes the passes and the named pipelines known to the command line.
void registerPasses();

} // namespace kiln
