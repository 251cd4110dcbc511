add_executable(kiln-compiled-tests ApiTest.cpp GpuTest.cpp SoakTest.cpp
  ${PROJECT_SOURCE_DIR}/lib/Execution/Compiled/Api.cpp)
target_compile_options(kiln-compiled-tests PRIVATE -O0)
target_compile_definitions(kiln-compiled-tests PRIVATE
  KILN_EXAMPLES="${PROJECT_SOURCE_DIR}/examples" KILN_BUILD="${PROJECT_BINARY_DIR}")
target_link_libraries(kiln-compiled-tests PRIVATE KilnApi GTest::gtest_main)
add_dependencies(kiln-compiled-tests tf-compile)
add_test(NAME compiled COMMAND kiln-compiled-tests)
set_tests_properties(compiled PROPERTIES ENVIRONMENT
  "TFKILN_GPU=off;TFKILN_MEMORY_MB=1000;TFKILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
