kiln_tablegen(generated PrimBase.td
  PrimDialect.h.inc -gen-dialect-decls PrimDialect.cpp.inc -gen-dialect-defs
  PrimAttrs.h.inc -gen-attrdef-decls PrimAttrs.cpp.inc -gen-attrdef-defs)
kiln_tablegen(generated PrimOps.td
  PrimInterfaces.h.inc -gen-op-interface-decls
  PrimInterfaces.cpp.inc -gen-op-interface-defs
  PrimOps.h.inc -gen-op-decls PrimOps.cpp.inc -gen-op-defs)

kiln_add_library(KilnPrimDialect MLIR
  Dim.cpp DimRanges.cpp PrimOps.cpp PrimSyntax.cpp PrimTypes.cpp ${generated})
# Emitting a kernel with unknown sizes is mostly arithmetic on these.
kiln_hot_sources(Dim.cpp DimRanges.cpp)
