# What an ahead-of-time build needs in order to run. None of it links LLVM, and
# only libkiln-host links protobuf.

add_library(KilnCompiled STATIC Manifest.cpp Model.cpp PrivateLibrary.cpp)
target_link_libraries(KilnCompiled PUBLIC KilnFiles)

kiln_add_shared(kiln-runtime Api.cpp $<TARGET_OBJECTS:KilnRuntime>)
target_link_libraries(kiln-runtime PRIVATE KilnCompiled)

if(NOT KILN_RUNTIME_ONLY)
  kiln_add_shared(kiln-host HostLibrary.cpp)
  target_link_libraries(kiln-host PRIVATE kiln-runtime KilnHostCalls)
endif()
