kiln_tablegen(generated Passes.td Passes.h.inc "-gen-pass-decls -name Transform")

kiln_add_library(KilnTransforms
  Arena.cpp
  ArrayRewrites.cpp
  Arrays.cpp
  BatchSteps.cpp
  Bufferize.cpp
  DeviceWishes.cpp
  Fuse.cpp
  HoistInvariants.cpp
  Inline.cpp
  Invariance.cpp
  OutlineKernels.cpp
  PlaceOps.cpp
  PlaceStages.cpp
  PlanMemory.cpp
  PromoteArrays.cpp
  RefVariables.cpp
  References.cpp
  ResolveVariables.cpp
  StageGroups.cpp
  Stages.cpp
  ${generated}
  LINK KilnExecDialect KilnTFDialect)
