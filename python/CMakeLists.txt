# The package is put together in build/python/tfkiln, from links to its sources,
# the native module and the generated raw_ops.py.

if(Python_Development.Module_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG QUIET)
endif()
if(NOT nanobind_FOUND)
  if(SKBUILD)
    message(FATAL_ERROR "The package needs Python's headers and nanobind")
  endif()
  message(STATUS "Leaving out the Python package: Python_EXECUTABLE has no nanobind")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/tfkiln)

# With nanobind's own code in a package apart, one wheel serves every later Python.
if(SKBUILD)
  set(abi BACKEND_MODULE nanobind_backend)
endif()
nanobind_add_module(_native NB_SUPPRESS_WARNINGS NOMINSIZE NB_DOMAIN tfkiln ${abi}
  native/Eager.cpp native/Files.cpp native/Graphs.cpp native/Interrupts.cpp
  native/Module.cpp native/Operations.cpp native/Training.cpp native/Values.cpp)
target_compile_definitions(_native PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_include_directories(_native SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(_native PRIVATE tfkiln ${LLVM_LIBRARY_DIR}/libLLVMSupport.a)
target_link_options(_native PRIVATE -Wl,--exclude-libs,ALL -Wl,--gc-sections)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH $ORIGIN/lib)

kiln_join_families(${package}/raw_ops.py -gen-tf-python
  ${CMAKE_CURRENT_SOURCE_DIR}/raw_ops.py.in)

file(GLOB_RECURSE stale ${package}/*.py ${package}/*.pyi)
foreach(link ${stale})
  if(IS_SYMLINK ${link})
    file(REMOVE ${link})
  endif()
endforeach()
file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tfkiln CONFIGURE_DEPENDS
  tfkiln/*.py tfkiln/*.pyi tfkiln/*.typed)
foreach(source ${sources})
  get_filename_component(folder ${package}/${source} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tfkiln/${source} ${package}/${source} SYMBOLIC)
endforeach()

# With AutoGraph's library beside it, the package works under any Python that has NumPy.
foreach(module malt termcolor)
  execute_process(COMMAND ${Python_EXECUTABLE} -I -c "import ${module}; print(*${module}.__path__)"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(folder)
    file(CREATE_LINK ${folder} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
  endif()
endforeach()

add_custom_target(kiln-python ALL DEPENDS _native ${package}/raw_ops.py)

if(SKBUILD)
  install(TARGETS _native DESTINATION .)
  install(FILES ${package}/raw_ops.py DESTINATION .)
else()
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider
    ${PROJECT_SOURCE_DIR}/test/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT
    "PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR};TFKILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endif()
