add_executable(kiln-eager-tests
  AccumulatorTest.cpp AsyncTest.cpp ControlFlowTest.cpp FunctionTest.cpp MemoryTest.cpp
  OperatorsTest.cpp PlacementTest.cpp SavingTest.cpp SessionTest.cpp StoppingTest.cpp
  TapeTest.cpp VariableTest.cpp)
# Assertions expand to a lot of code, which is slow to parse and to optimise.
target_compile_options(kiln-eager-tests PRIVATE -O0)
target_precompile_headers(kiln-eager-tests PRIVATE <gtest/gtest.h> <filesystem> <future>)
target_link_libraries(kiln-eager-tests PRIVATE KilnApi GTest::gtest_main)
add_test(NAME eager COMMAND kiln-eager-tests)
set_tests_properties(eager PROPERTIES ENVIRONMENT
  "TFKILN_VERIFY=1;TFKILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
