# -DKILN_SANITIZER=address or thread instruments the code that threads share at
# run time, and fuzzer the code that reads files. The compiler is left out, so that
# ccache has it: the packaged LLVM and MLIR are not instrumented either.

set(KILN_SANITIZER "" CACHE STRING "address, thread, fuzzer or nothing")
if(KILN_SANITIZER STREQUAL fuzzer)
  set(checks address,undefined,fuzzer-no-link)
  set(targets KilnCompiled KilnFiles KilnFormats KilnExecution KilnModel KilnRuntime ${KILN_FUZZERS})
elseif(KILN_SANITIZER)
  set(checks ${KILN_SANITIZER})
  set(targets KilnApi KilnExecution KilnHostCalls KilnRuntime
    kiln-eager-tests kiln-runtime-tests kiln-session-tests tensorflow)
else()
  return()
endif()
foreach(target ${targets})
  target_compile_options(${target} PRIVATE -fsanitize=${checks} -fno-sanitize=vptr
    -fno-sanitize-recover=all -gline-tables-only "SHELL:-Xclang -fno-validate-pch")
  target_link_options(${target} PUBLIC -fsanitize=${checks})
endforeach()
