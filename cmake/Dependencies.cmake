# LLVM and MLIR, and the helpers that build against them.

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "tfkiln needs LLVM and MLIR 22, not ${LLVM_VERSION}")
endif()

find_package(Protobuf REQUIRED)

# What is shipped takes what it needs from LLVM's and MLIR's archives. Their own CMake
# targets would bring the shared LLVM back. Tests use that, as it links sooner.
file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
set(KILN_IF_SHIPPED IF:$<BOOL:$<TARGET_PROPERTY:KILN_SHIPPED>>)

# LLD starts every back end that LLVM was built with, and Polly, for link-time
# optimisation. Empty functions stand in for those that tfkiln does not use.
set(unused ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM unused AArch64 NVPTX X86)
set(stubs "void _Z18getPollyPluginInfov(void) {}\n")
foreach(target ${unused})
  list(FILTER archives EXCLUDE REGEX "/libLLVM${target}[A-Z]")
  foreach(part AsmParser AsmPrinter Target TargetInfo TargetMC)
    string(APPEND stubs "void LLVMInitialize${target}${part}(void) {}\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT UnusedTargets.c CONTENT "${stubs}")
add_library(KilnUnusedTargets STATIC ${PROJECT_BINARY_DIR}/UnusedTargets.c)

add_library(KilnStaticLlvm INTERFACE)
target_link_libraries(KilnStaticLlvm INTERFACE
  -Wl,--start-group ${archives} -Wl,--end-group KilnUnusedTargets z zstd)
add_library(KilnLlvm INTERFACE)
target_link_libraries(KilnLlvm INTERFACE $<${KILN_IF_SHIPPED},KilnStaticLlvm,LLVM>)
add_library(KilnMlir INTERFACE)
target_link_libraries(KilnMlir INTERFACE $<${KILN_IF_SHIPPED},,MLIR> KilnLlvm)

find_library(KILN_LLD_ELF lldELF HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
find_library(KILN_LLD_COMMON lldCommon HINTS ${LLVM_LIBRARY_DIR} REQUIRED)

# kiln_add_precompiled(<target> <header>)
function(kiln_add_precompiled target header)
  add_library(${target} OBJECT ${PROJECT_SOURCE_DIR}/cmake/Precompiled.cpp)
  target_include_directories(${target} SYSTEM PUBLIC
    ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
  target_precompile_headers(${target} PRIVATE <${header}>)
  # The precompiled file holds absolute paths. ccache reads this in its place, and
  # so has hits in other checkouts.
  file(SHA256 ${PROJECT_SOURCE_DIR}/${header} hash)
  file(TIMESTAMP ${MLIR_CMAKE_DIR}/MLIRConfig.cmake mlir_built UTC)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(CONFIGURE OUTPUT CMakeFiles/${target}.dir/cmake_pch.hxx.pch.sum
    CONTENT "${hash} ${MLIR_CMAKE_DIR} ${mlir_built} ${Protobuf_VERSION}\n")
endfunction()

kiln_add_precompiled(KilnPrecompiled cmake/Precompiled.h)
kiln_add_precompiled(KilnPrecompiledBase cmake/PrecompiledBase.h)
kiln_add_precompiled(KilnPrecompiledStandard cmake/PrecompiledStandard.h)

# kiln_use_mlir(<target>)
function(kiln_use_mlir target)
  target_include_directories(${target} SYSTEM PUBLIC
    ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
  target_precompile_headers(${target} REUSE_FROM KilnPrecompiled)
  target_link_libraries(${target} PUBLIC KilnMlir)
endfunction()

# kiln_add_library(<name> [MLIR] <source>... [LINK <library>...])
# Every such library may use LLVM's containers.
function(kiln_add_library name)
  cmake_parse_arguments(ARG MLIR "" LINK ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  if(ARG_MLIR)
    kiln_use_mlir(${name})
  else()
    target_include_directories(${name} SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
    target_precompile_headers(${name} REUSE_FROM KilnPrecompiledBase)
    target_link_libraries(${name} PUBLIC KilnLlvm)
  endif()
endfunction()

# kiln_tablegen(<list> <input.td> [<output> <flags>]...)
# Generates each output, and appends it to the list.
function(kiln_tablegen list input)
  while(ARGN)
    list(POP_FRONT ARGN output flags)
    separate_arguments(flags)
    set(tool ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen)
    if(flags MATCHES "^-gen-tf-")
      set(tool kiln-tblgen)
    endif()
    cmake_path(ABSOLUTE_PATH output BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    cmake_path(ABSOLUTE_PATH input)
    cmake_path(GET output PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(OUTPUT ${output}
      COMMAND ${tool} ${flags} ${input}
        -I ${PROJECT_SOURCE_DIR} -I ${MLIR_INCLUDE_DIRS}
        --write-if-changed -o ${output} -d ${output}.d
      DEPENDS ${tool} ${input}
      DEPFILE ${output}.d
      VERBATIM)
    list(APPEND ${list} ${output})
  endwhile()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()

# kiln_join_families(<output> <flag> [<preface>])
# Generates something from each family of the tf dialect, and joins the parts.
function(kiln_join_families output flag)
  file(GLOB families CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/dialects/tf/*Ops.td)
  cmake_path(GET output FILENAME name)
  set(parts)
  foreach(family ${families})
    cmake_path(GET family STEM stem)
    kiln_tablegen(parts ${family} parts/${stem}.${name} ${flag})
  endforeach()
  # What is the same as before keeps its time, so that nothing is rebuilt.
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -E cat ${ARGN} ${parts} > parts/${name}
    COMMAND ${CMAKE_COMMAND} -E copy_if_different parts/${name} ${output}
    DEPENDS ${ARGN} ${parts})
endfunction()
