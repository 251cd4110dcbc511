kiln_add_library(KilnJit
  CodeCache.cpp CodeMemory.cpp Compilation.cpp Constants.cpp HostCallSites.cpp Jit.cpp
  Machine.cpp ObjectCompiler.cpp
  LINK KilnCodegen KilnCompiled KilnGpuSim KilnHostCalls KilnPipelines)
