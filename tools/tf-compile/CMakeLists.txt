add_executable(tf-compile tf-compile.cpp)
target_compile_options(tf-compile PRIVATE -O0)
target_link_libraries(tf-compile PRIVATE KilnApi KilnRunning)

# It copies these from beside its own folder, in a build as in an installation.
add_dependencies(tf-compile kiln-host kiln-runtime)
configure_file(${PROJECT_SOURCE_DIR}/include/kiln/compiled.h
  ${PROJECT_BINARY_DIR}/include/kiln/compiled.h COPYONLY)
