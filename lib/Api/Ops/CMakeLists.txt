# What is generated from the op declarations for users: the typed API and the
# reference. Each family is generated apart, and the parts are then joined.

set(declarations ${PROJECT_SOURCE_DIR}/dialects/tf)
file(GLOB families RELATIVE ${declarations} CONFIGURE_DEPENDS ${declarations}/*Ops.td)
list(TRANSFORM families REPLACE "Ops\\.td$" "")

# kiln_join_families(<output> <flag> [<preface>])
function(kiln_join_families output flag)
  foreach(family ${families})
    kiln_tablegen(parts ../../dialects/tf/${family}Ops.td ${family}${output} ${flag})
  endforeach()
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -E cat ${ARGN} ${parts} > ${output}
    DEPENDS ${ARGN} ${parts})
endfunction()

kiln_join_families(Types.inc -gen-tf-api-types)
kiln_join_families(Methods.inc -gen-tf-api-methods)
kiln_join_families(Definitions.inc -gen-tf-api-definitions)
kiln_join_families(ops.md -gen-tf-op-docs ${CMAKE_CURRENT_SOURCE_DIR}/ops.md.in)

add_library(KilnOps STATIC Build.cpp ConditionalAccumulator.cpp Methods.cpp Operators.cpp Ops.cpp
  Slicing.cpp Types.inc Methods.inc Definitions.inc)
set_source_files_properties(Methods.cpp PROPERTIES COMPILE_OPTIONS -O0)
# Every eager op goes through these.
kiln_hot_sources(Build.cpp Operators.cpp Ops.cpp)
target_link_libraries(KilnOps PUBLIC KilnSession)

add_custom_target(kiln-op-docs ALL DEPENDS ops.md)
