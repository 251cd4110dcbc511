# With -DKILN_SANITIZER=fuzzer each target is a libFuzzer. Otherwise it is a test,
# which replays the files of its folder in Inputs.

set(KILN_FUZZERS "" CACHE INTERNAL "")

# kiln_add_fuzzer(<Name> <library>)
function(kiln_add_fuzzer name library)
  string(TOLOWER ${name} lower)
  set(target fuzz-${lower})
  add_executable(${target} ${name}.cpp Fuzz.cpp)
  target_link_libraries(${target} PRIVATE ${library} KilnFiles)
  if(library MATCHES "Session|Jit")
    kiln_use_mlir(${target})
  endif()
  if(KILN_SANITIZER STREQUAL fuzzer)
    set(KILN_FUZZERS ${KILN_FUZZERS} ${target} CACHE INTERNAL "")
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${target} PRIVATE Replay.cpp)
    add_test(NAME ${target} COMMAND ${target} ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/${lower})
    set_tests_properties(${target} PROPERTIES TIMEOUT 300)
  endif()
endfunction()

kiln_add_fuzzer(Cache KilnJit)
kiln_add_fuzzer(Checkpoint KilnFormats)
kiln_add_fuzzer(Compiled KilnCompiled)
kiln_add_fuzzer(Graph KilnSession)
kiln_add_fuzzer(Literal KilnFormats)
kiln_add_fuzzer(NumPy KilnFormats)

if(KILN_SANITIZER STREQUAL fuzzer)
  target_sources(fuzz-graph PRIVATE GraphMutator.cpp)
endif()
