add_executable(kiln-graph-tests
  GraphTest.cpp ImportTest.cpp LifecycleTest.cpp OpsTest.cpp SaverTest.cpp
  ShapesTest.cpp UserOpsTest.cpp)
# Assertions expand to a lot of code, which is slow to optimise.
target_compile_options(kiln-graph-tests PRIVATE -O0)
target_link_libraries(kiln-graph-tests PRIVATE KilnApi GTest::gtest_main)
add_test(NAME graph COMMAND kiln-graph-tests)
set_tests_properties(graph PROPERTIES ENVIRONMENT
  "TFKILN_VERIFY=1;TFKILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")

add_test(NAME graph-example COMMAND graph-example ${CMAKE_CURRENT_BINARY_DIR}/line)
set_tests_properties(graph-example PROPERTIES
  PASS_REGULAR_EXPRESSION "^y\\(10\\) = 30\n$"
  ENVIRONMENT "TFKILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
