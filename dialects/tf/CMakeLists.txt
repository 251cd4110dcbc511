# Each family has a .td file, and gets a header and a source file of its own.
kiln_list_families(families *Ops.td)

kiln_join_families(OpDefs.inc -gen-tf-op-defs)
kiln_tablegen(unsupported Unsupported.td UnsupportedOpDefs.inc -gen-tf-op-defs)
kiln_add_library(KilnOpDefs OpDef.cpp OpDefs.inc ${unsupported} LINK KilnRuntime)

kiln_tablegen(generated TFBase.td
  TFDialect.h.inc -gen-dialect-decls TFDialect.cpp.inc -gen-dialect-defs
  TFTypes.h.inc -gen-typedef-decls TFTypes.cpp.inc -gen-typedef-defs)
foreach(family ${families})
  kiln_tablegen(generated ${family}Ops.td
    ${family}Ops.h.inc -gen-op-decls ${family}Ops.cpp.inc -gen-op-defs)
  configure_file(Family.h.in ${family}Ops.h @ONLY)
  configure_file(Family.cpp.in ${family}Ops.cpp @ONLY)
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/${family}Ops.cpp)
endforeach()

kiln_add_library(KilnTFDialect MLIR
  Builders.cpp DeadCode.cpp Forwarding.cpp Interfaces.cpp Nodes.cpp RegionVerifiers.cpp
  TFDialect.cpp Verifier.cpp ${sources} ${generated}
  LINK KilnOpDefs)
