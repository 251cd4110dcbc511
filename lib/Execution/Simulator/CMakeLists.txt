find_package(Boost REQUIRED COMPONENTS context)

kiln_add_library(KilnGpuSim Block.cpp DeviceMemory.cpp Driver.cpp Retarget.cpp
  LINK KilnCodegen Boost::context)
# Every access of every simulated thread goes through these.
kiln_hot_sources(Block.cpp DeviceMemory.cpp)
