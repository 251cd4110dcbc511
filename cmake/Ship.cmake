# What is installed needs only the C and C++ libraries of the system.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter OPTIONAL_COMPONENTS Development.Module)
cmake_path(GET Python_EXECUTABLE PARENT_PATH environment)
find_program(KILN_PATCHELF patchelf HINTS ${environment} REQUIRED
  DOC "patchelf 0.18 or later, which pip has")

add_library(KilnOldSymbols STATIC ${PROJECT_SOURCE_DIR}/cmake/OldSymbols.c)
target_link_options(KilnOldSymbols INTERFACE -Wl,--wrap=arc4random,--wrap=hypot,--wrap=hypotf)

# kiln_ship(<target>)
# Gives a program or a shared library private copies, in lib/, of the libraries that it uses.
function(kiln_ship target)
  set_target_properties(${target} PROPERTIES KILN_SHIPPED ON BUILD_WITH_INSTALL_RPATH ON)
  target_link_libraries(${target} PRIVATE KilnOldSymbols)
  add_custom_command(TARGET ${target} POST_BUILD
    COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/cmake/bundle.py
      $<TARGET_FILE:${target}> ${PROJECT_BINARY_DIR} --patchelf ${KILN_PATCHELF})
endfunction()

# kiln_isolate(<name> <library>)
# Defines the target <name>: a copy of a library that carries a protobuf of its own.
function(kiln_isolate name library)
  set(copy ${PROJECT_BINARY_DIR}/lib/lib${name}.so.0)
  add_custom_command(OUTPUT ${copy}
    COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/cmake/bundle.py
      ${library} ${PROJECT_BINARY_DIR} --patchelf ${KILN_PATCHELF} --isolate ${copy}
    DEPENDS ${library})
  add_custom_target(${name}-copy DEPENDS ${copy})
  add_library(${name} SHARED IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES IMPORTED_LOCATION ${copy})
  add_dependencies(${name} ${name}-copy)
endfunction()
