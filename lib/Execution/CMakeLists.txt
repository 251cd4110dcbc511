add_subdirectory(HostCalls)
add_subdirectory(Compiled)
add_subdirectory(Simulator)

# Everything that decides what an artifact holds or means.
set(roots dialects include lib/Compiler lib/Execution lib/Model runtime)
list(TRANSFORM roots PREPEND ${PROJECT_SOURCE_DIR}/)
set(inputs)
foreach(extension cpp h in proto td)
  list(TRANSFORM roots APPEND /*.${extension} OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${patterns})
  list(APPEND inputs ${found})
endforeach()
list(JOIN inputs "\n" lines)
file(CONFIGURE OUTPUT BuildId.list CONTENT "${lines}\n")
add_custom_command(OUTPUT BuildId.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=BuildId.cpp -DLIST=BuildId.list
    -DLLVM_VERSION=${LLVM_VERSION} -P ${PROJECT_SOURCE_DIR}/cmake/BuildId.cmake
  DEPENDS ${inputs} ${CMAKE_CURRENT_BINARY_DIR}/BuildId.list)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kiln_add_library(KilnExecution ${sources} BuildId.cpp
  LINK KilnCompiled KilnCompiler KilnHostCalls)
add_dependencies(KilnExecution kiln-simulator)
# Every run goes through these.
kiln_hot_sources(Plan.cpp PlanCache.cpp Variant.cpp)
