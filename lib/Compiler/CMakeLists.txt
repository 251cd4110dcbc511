# Each Lowering/Ops/Family.cpp defines `addFamilyLowerings`.
kiln_list_families(families Lowering/Ops/*.cpp Lowering)

kiln_tablegen(generated Passes/Passes.td
  Passes/Passes.h.inc "-gen-pass-decls -name Transform")
kiln_tablegen(generated Lowering/Passes.td
  Lowering/Passes.h.inc "-gen-pass-decls -name Lowering")
kiln_tablegen(generated Codegen/Passes.td
  Codegen/Passes.h.inc "-gen-pass-decls -name Codegen")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
kiln_add_library(KilnCompiler MLIR ${sources} ${generated}
  LINK KilnExecDialect KilnModel KilnTFDialect)

# With libdevice built in, the GPU needs only the driver.
find_file(KILN_LIBDEVICE libdevice.10.bc
  HINTS $ENV{CUDA_HOME} PATHS /usr/local/cuda /usr/lib/cuda /opt/cuda
  PATH_SUFFIXES nvvm/libdevice nvidia/cu13/nvvm/libdevice DOC "NVIDIA's maths library, to build in")
if(KILN_LIBDEVICE)
  set_source_files_properties(Codegen/Gpu/Libdevice.cpp PROPERTIES
    COMPILE_DEFINITIONS KILN_LIBDEVICE="${KILN_LIBDEVICE}"
    OBJECT_DEPENDS ${KILN_LIBDEVICE} SKIP_PRECOMPILE_HEADERS ON)
endif()
