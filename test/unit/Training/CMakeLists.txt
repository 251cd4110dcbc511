# test/lit/Ops/collective-mpi.mlir runs the collectives' tests under mpirun too.
add_executable(kiln-training-tests
  CheckpointTest.cpp CollectivesTest.cpp LaunchTest.cpp OptimizersTest.cpp)
# Assertions expand to a lot of code, which is slow to optimise.
target_compile_options(kiln-training-tests PRIVATE -O0)
target_link_libraries(kiln-training-tests PRIVATE KilnApi GTest::gtest_main)
add_test(NAME training COMMAND kiln-training-tests)
set_tests_properties(training PROPERTIES ENVIRONMENT
  "TFKILN_VERIFY=1;TFKILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
