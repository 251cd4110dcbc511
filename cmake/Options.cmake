# Compiler and linker options for all of the project's code.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Programs find the libraries that they load on demand through their run path.
set(CMAKE_BUILD_RPATH $ORIGIN/../lib ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# The time goes into generated kernels and into LLVM, and little of it into this
# code, so -O1 buys a faster build. NDEBUG matches the packaged LLVM.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")

# kiln_hot_sources(<source>...)
# For the exceptions. The precompiled header serves only one level. Under
# ThreadSanitizer it must stay, or protobuf's maps would get a layout that its
# library does not have.
function(kiln_hot_sources)
  if(NOT KILN_SANITIZER STREQUAL thread)
    set_source_files_properties(${ARGN} PROPERTIES
      COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
  endif()
endfunction()

# CMAKE_POSITION_INDEPENDENT_CODE would give executables -fPIE, and then they
# could not share the libraries' precompiled header.
add_compile_options(-fPIC)
add_compile_options(-Wall -Wextra -Wno-unused-parameter
  -Wno-missing-field-initializers -Wno-sign-compare)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  add_link_options(-fuse-ld=lld)
  # CMake would name the header too, by a path that ccache cannot make relative.
  set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
endif()
add_link_options(-Wl,--as-needed -Wl,--build-id)

# Internal headers are named from the root: "runtime/Frame.h".
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
include_directories(SYSTEM ${PROJECT_BINARY_DIR})

# kiln_add_shared(<name> <source>...)
function(kiln_add_shared name)
  add_library(${name} SHARED ${ARGN})
  set_target_properties(${name} PROPERTIES SOVERSION 0 BUILD_RPATH $ORIGIN
    INSTALL_RPATH $ORIGIN LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_link_options(${name} PRIVATE -Wl,--gc-sections)
  # A sanitizer's runtime comes with the program, and its reports need names.
  if(NOT KILN_SANITIZER)
    target_link_options(${name} PRIVATE -Wl,--no-undefined $<$<CONFIG:Release>:-s>)
  endif()
endfunction()

# kiln_list_families(<list> <pattern> [<folder>])
# Sets the list to what `*` stands for in each file that matches, and writes
# Families.inc, in the folder if one is given. That has `KILN_FAMILY(name)` for each.
function(kiln_list_families list pattern)
  file(GLOB names RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${pattern})
  string(REPLACE * "(.*)" pattern ${pattern})
  list(TRANSFORM names REPLACE ${pattern} \\1)
  foreach(name ${names})
    string(APPEND lines "KILN_FAMILY(${name})\n")
  endforeach()
  file(CONFIGURE OUTPUT ./${ARGN}/Families.inc CONTENT "${lines}#undef KILN_FAMILY\n")
  set(${list} ${names} PARENT_SCOPE)
endfunction()
