# libtensorflow: TensorFlow's C API, over libtfkiln.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kiln_add_shared(tensorflow ${sources})
set_target_properties(tensorflow PROPERTIES SOVERSION 2 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(tensorflow SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_precompile_headers(tensorflow REUSE_FROM KilnPrecompiledBase)
# By its file, as it is no target of an installation.
add_dependencies(tensorflow kiln-protos)
target_link_libraries(tensorflow PRIVATE tfkiln $<TARGET_LINKER_FILE:kiln-protos>
  protobuf::libprotobuf ${LLVM_LIBRARY_DIR}/libLLVMSupport.a)
target_link_options(tensorflow PRIVATE
  -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
kiln_ship(tensorflow)

# TensorFlow's own comes in two parts, and some builds name both.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
foreach(suffix so so.2)
  file(CREATE_LINK libtensorflow.so.2 ${PROJECT_BINARY_DIR}/lib/libtensorflow_framework.${suffix}
    SYMBOLIC)
endforeach()
