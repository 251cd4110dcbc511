add_subdirectory(Running)

file(GLOB sources CONFIGURE_DEPENDS tf-compile/*.cpp tf-model/*.cpp tf-run/*.cpp)
add_library(KilnTools OBJECT ${sources})
target_link_libraries(KilnTools PRIVATE KilnApi KilnRunning)
# CLI11 is a large header that runs once.
set_source_files_properties(tf-compile/tf-compile.cpp tf-exec/tf-exec.cpp
  tf-model/tf-model.cpp tf-run/Flags.cpp PROPERTIES COMPILE_OPTIONS -O0)

file(GLOB sources CONFIGURE_DEPENDS tf-lsp-server/*.cpp tf-opt/*.cpp)
add_library(KilnMlirTools OBJECT ${sources})
kiln_use_mlir(KilnMlirTools)
target_link_libraries(KilnMlirTools PRIVATE KilnCompiler)

# The C++ API and the tools are one shared library. It exports only what these
# targets define in the namespace `kiln`.
set(public KilnApi KilnFiles KilnFormats KilnMlirTools KilnModel KilnOpDefs KilnRuntime
  KilnTools)
list(TRANSFORM public REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
kiln_add_shared(tfkiln ${public})
target_link_libraries(tfkiln PRIVATE KilnApi KilnRunning)
target_link_options(tfkiln PRIVATE -Wl,--exclude-libs,ALL -Wl,-Bsymbolic-functions
  -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_compile_features(tfkiln INTERFACE cxx_std_20)
kiln_ship(tfkiln)

set(names compile lsp-server model opt run)
set(mains compile lspServer model opt run)
foreach(name main IN ZIP_LISTS names mains)
  add_executable(tf-${name} launch.cpp)
  target_compile_definitions(tf-${name} PRIVATE KILN_MAIN=${main}Main)
  target_link_libraries(tf-${name} PRIVATE tfkiln)
endforeach()

# It copies these from beside the library, in a build as in an installation.
add_dependencies(tf-compile kiln-hosts kiln-runtime)
configure_file(${PROJECT_SOURCE_DIR}/include/kiln/compiled.h
  ${PROJECT_BINARY_DIR}/include/kiln/compiled.h COPYONLY)

# The library starts this from beside itself. Debian's shared libhdf5 would bring libcurl along.
find_path(KILN_HDF5_HEADERS hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)
add_executable(kiln-hdf5 kiln-hdf5/kiln-hdf5.cpp)
foreach(name hdf5_hl hdf5 sz aec)
  find_library(KILN_LIB_${name} lib${name}.a PATH_SUFFIXES hdf5/serial REQUIRED)
  target_link_libraries(kiln-hdf5 PRIVATE ${KILN_LIB_${name}})
endforeach()
target_include_directories(kiln-hdf5 SYSTEM PRIVATE ${KILN_HDF5_HEADERS})
target_link_libraries(kiln-hdf5 PRIVATE KilnFiles z)
target_link_options(kiln-hdf5 PRIVATE -s -Wl,--gc-sections)
set_target_properties(kiln-hdf5 PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
kiln_ship(kiln-hdf5)
add_dependencies(tfkiln kiln-hdf5)

add_executable(tf-exec tf-exec/tf-exec.cpp)
# The shared runtime comes first, and so takes the static one's place.
target_link_libraries(tf-exec PRIVATE kiln-runtime KilnRunning)
target_link_options(tf-exec PRIVATE -s -Wl,--gc-sections)
kiln_ship(tf-exec)

add_custom_target(kiln-tools)
add_dependencies(kiln-tools tf-compile tf-exec tf-lsp-server tf-model tf-opt tf-run)
