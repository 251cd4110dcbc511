add_executable(kiln-gradient-tests Case.cpp Differentiation.cpp RulesTest.cpp)
# Assertions expand to a lot of code, which is slow to optimise.
target_compile_options(kiln-gradient-tests PRIVATE -O0)
target_link_libraries(kiln-gradient-tests PRIVATE KilnApi GTest::gtest_main)
# The tests read their tables, and the docs, from the source tree.
add_test(NAME gradients COMMAND kiln-gradient-tests
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(gradients PROPERTIES ENVIRONMENT
  "TFKILN_VERIFY=1;TFKILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
