# Links no LLVM, MLIR or protobuf.
add_library(KilnRuntime STATIC
  Birthplace.cpp
  BufferPool.cpp
  ControlGroup.cpp
  DType.cpp
  DeviceName.cpp
  Draft.cpp
  Executable.cpp
  Formula.cpp
  Frame.cpp
  Gpu/Cuda.cpp
  Gpu/Gpu.cpp
  Gpu/Launcher.cpp
  Gpu/Queue.cpp
  Gpu/Trial.cpp
  Guard.cpp
  Memory.cpp
  Message.cpp
  Names.cpp
  Precision.cpp
  ProgramImage.cpp
  ResourceManager.cpp
  RunContext.cpp
  Runner.cpp
  Shapes.cpp
  Shares.cpp
  StopScope.cpp
  StringTable.cpp
  Tensor.cpp
  ThreadPool.cpp
  Variable.cpp
)
target_compile_options(KilnRuntime PRIVATE -O2)
target_link_libraries(KilnRuntime PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
