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
