# The pages of docs/ that are generated. `./dev docs` copies them there.

kiln_join_families(ops.md -gen-tf-op-docs ${CMAKE_CURRENT_SOURCE_DIR}/ops.md.in)

# kiln_add_reference(<page> <flag> <input.td>...)
function(kiln_add_reference page flag)
  foreach(input ${ARGN})
    string(MAKE_C_IDENTIFIER ${input} part)
    kiln_tablegen(parts ${PROJECT_SOURCE_DIR}/${input} parts/${part}.md "${flag}")
  endforeach()
  set(preface ${CMAKE_CURRENT_SOURCE_DIR}/${page}.in)
  add_custom_command(OUTPUT ${page}
    COMMAND ${CMAKE_COMMAND} -E cat ${preface} ${parts} > ${page}
    DEPENDS ${preface} ${parts})
endfunction()

kiln_add_reference(dialects.md
  "-gen-op-doc --op-include-regex=^(prim|exec)[.]|Region$|[.](InitialValue|MarkItems|Yield|(Stateful)?User)$"
  dialects/tf/ControlFlowOps.td dialects/tf/TensorArrayOps.td dialects/tf/UserOps.td
  dialects/tf/VariableOps.td dialects/prim/PrimOps.td dialects/exec/ExecOps.td)
kiln_add_reference(passes.md -gen-pass-doc lib/Compiler/Passes/Passes.td
  lib/Compiler/Lowering/Passes.td lib/Compiler/Codegen/Passes.td)

add_custom_target(kiln-docs ALL DEPENDS dialects.md ops.md passes.md)
foreach(page dialects ops passes)
  add_test(NAME ${page}-reference-is-current COMMAND diff -u
    ${PROJECT_SOURCE_DIR}/docs/${page}.md ${CMAKE_CURRENT_BINARY_DIR}/${page}.md)
endforeach()
