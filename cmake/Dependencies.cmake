# LLVM and MLIR, and the helpers that build against them.

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "tfkiln needs LLVM and MLIR 22, not ${LLVM_VERSION}")
endif()

# Everything that uses MLIR shares one precompiled header.
add_library(KilnPrecompiled OBJECT ${PROJECT_SOURCE_DIR}/cmake/Precompiled.cpp)
target_include_directories(KilnPrecompiled SYSTEM PUBLIC
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
target_precompile_headers(KilnPrecompiled PRIVATE <cmake/Precompiled.h>)
# The precompiled file holds absolute paths. ccache reads this in its place, and
# so has hits in other checkouts.
file(SHA256 ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h precompiled_hash)
file(TIMESTAMP ${MLIR_CMAKE_DIR}/MLIRConfig.cmake mlir_built UTC)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/Precompiled.h)
file(CONFIGURE OUTPUT CMakeFiles/KilnPrecompiled.dir/cmake_pch.hxx.pch.sum
  CONTENT "${precompiled_hash} ${MLIR_CMAKE_DIR} ${mlir_built}\n")

# kiln_use_mlir(<target>)
function(kiln_use_mlir target)
  target_include_directories(${target} SYSTEM PUBLIC
    ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
  target_precompile_headers(${target} REUSE_FROM KilnPrecompiled)
  target_link_libraries(${target} PUBLIC MLIR LLVM)
endfunction()

# kiln_add_library(<name> <source>... [LINK <library>...])
function(kiln_add_library name)
  cmake_parse_arguments(ARG "" "" LINK ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  kiln_use_mlir(${name})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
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
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${output})
    add_custom_command(OUTPUT ${output}
      COMMAND ${tool} ${flags} ${CMAKE_CURRENT_SOURCE_DIR}/${input}
        -I ${PROJECT_SOURCE_DIR} -I ${MLIR_INCLUDE_DIRS}
        --write-if-changed -o ${output} -d ${output}.d
      DEPENDS ${tool} ${input}
      DEPFILE ${output}.d)
    list(APPEND ${list} ${output})
  endwhile()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()
