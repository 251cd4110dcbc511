add_executable(tf-exec tf-exec.cpp)
target_compile_options(tf-exec PRIVATE -O0)
# The shared runtime comes first, and so takes the static one's place.
target_link_libraries(tf-exec PRIVATE kiln-runtime KilnRunning)
set_target_properties(tf-exec PROPERTIES BUILD_RPATH_USE_ORIGIN ON
  INSTALL_RPATH $ORIGIN/../lib)
