add_executable(kiln-session-tests
  AccumulatorQueueTest.cpp ArtifactsTest.cpp SessionTest.cpp ShapesTest.cpp StateTest.cpp)
# Assertions expand to a lot of code, which is slow to optimise.
target_compile_options(kiln-session-tests PRIVATE -O0)
target_compile_definitions(kiln-session-tests
  PRIVATE KILN_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
target_link_libraries(kiln-session-tests PRIVATE KilnApi GTest::gtest_main)
add_test(NAME session COMMAND kiln-session-tests)
set_tests_properties(session PROPERTIES ENVIRONMENT
  "TFKILN_VERIFY=1;TFKILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
