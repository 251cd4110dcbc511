kiln_tablegen(generated Passes.td Passes.h.inc "-gen-pass-decls -name Codegen")

kiln_add_library(KilnCodegen
  BandPlan.cpp
  Bands.cpp
  BlockedSums.cpp
  Convolution.cpp
  EmitCpu.cpp
  Emitter.cpp
  Gpu/BlockEmitter.cpp
  Gpu/Contraction.cpp
  Gpu/Elementwise.cpp
  Gpu/EmitGpu.cpp
  Gpu/Ptx.cpp
  Gpu/Reduction.cpp
  Gpu/Schedule.cpp
  Gpu/Transpose.cpp
  HostEmitter.cpp
  HostTables.cpp
  KernelEmitter.cpp
  KernelNeeds.cpp
  LlvmPasses.cpp
  LoopMerging.cpp
  LowerToLlvm.cpp
  PackOperands.cpp
  Polynomials.cpp
  Schedule.cpp
  StageEmitter.cpp
  Target.cpp
  TileAccess.cpp
  TileEmitter.cpp
  Winograd.cpp
  WinogradGuard.cpp
  WinogradTransform.cpp
  ${generated}
  LINK KilnTransforms)
