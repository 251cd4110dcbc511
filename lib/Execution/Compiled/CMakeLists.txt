# What an ahead-of-time build needs in order to run. None of it links LLVM.

add_library(KilnCompiled STATIC Manifest.cpp Model.cpp PrivateLibrary.cpp)
target_link_libraries(KilnCompiled PUBLIC KilnFiles)

kiln_add_shared(kiln-runtime Api.cpp $<TARGET_OBJECTS:KilnRuntime>)
target_link_libraries(kiln-runtime PRIVATE KilnCompiled)
if(KILN_RUNTIME_ONLY)
  return()
endif()
kiln_ship(kiln-runtime)

add_custom_target(kiln-hosts)
foreach(family ${KILN_HOST_FAMILIES})
  set(target kiln-host-${family})
  kiln_add_shared(${target} HostLibrary.cpp)
  target_compile_definitions(${target} PRIVATE KILN_ADD_CALLS=add${family}Calls)
  target_precompile_headers(${target} REUSE_FROM KilnPrecompiledStandard)
  target_link_libraries(${target} PRIVATE kiln-runtime KilnHostCalls)
  target_link_options(${target} PRIVATE -Wl,--exclude-libs,ALL)
  kiln_ship(${target})
  add_dependencies(kiln-hosts ${target})
  # The linter needs to see the one source once.
  set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
endforeach()
