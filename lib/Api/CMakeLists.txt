# Each Gradients/Rules/Family.cpp defines `addFamilyRules`.
kiln_list_families(rules Gradients/Rules/*.cpp Gradients)
# Each Keras/Layers/Family.cpp defines `addFamilyLayers`.
kiln_list_families(layers Keras/Layers/*.cpp Keras)

# The typed API. A public header includes the first two from "kiln/ops".
set(typed ${PROJECT_BINARY_DIR}/kiln/ops)
file(MAKE_DIRECTORY ${typed})
kiln_join_families(${typed}/Types.inc -gen-tf-api-types)
kiln_join_families(${typed}/Methods.inc -gen-tf-api-methods)
kiln_join_families(${typed}/Definitions.inc -gen-tf-api-definitions)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/lib/Api/C/")
kiln_add_library(KilnApi ${sources}
  ${typed}/Types.inc ${typed}/Methods.inc ${typed}/Definitions.inc
  LINK KilnExecution ${KILN_LLD_ELF} ${KILN_LLD_COMMON} z zstd)
set_source_files_properties(Ops/Methods.cpp PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
# Every eager op goes through these.
kiln_hot_sources(Eager/Context.cpp Eager/Executor.cpp Eager/Fragment.cpp Eager/Heap.cpp
  Eager/Node.cpp Eager/OpKind.cpp Graph/ExecutionEnvironment.cpp Graph/Operation.cpp
  Ops/Build.cpp Ops/Operators.cpp Ops/Ops.cpp)
