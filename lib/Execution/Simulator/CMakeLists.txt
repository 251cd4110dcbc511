find_package(Boost REQUIRED COMPONENTS context)

kiln_add_shared(kiln-simulator Block.cpp DeviceMemory.cpp Driver.cpp
  Matrices.cpp Meter.cpp Timeline.cpp)
# Every access of every simulated thread goes through it.
target_compile_options(kiln-simulator PRIVATE -O2 -fno-semantic-interposition)
target_link_libraries(kiln-simulator PRIVATE KilnRuntime Boost::context)
kiln_ship(kiln-simulator)
