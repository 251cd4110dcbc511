add_executable(kiln-formats-tests
  CheckpointTest.cpp
  CheckpointWriterTest.cpp
  FileAccessTest.cpp
  ModelFileTest.cpp
  NumPyTest.cpp
  RoundTripTest.cpp
  SavingTest.cpp
  TensorProtoTest.cpp
  TensorTextTest.cpp
)
# Assertions expand to a lot of code, which is slow to optimise.
target_compile_options(kiln-formats-tests PRIVATE -O0)
target_precompile_headers(kiln-formats-tests PRIVATE <gtest/gtest.h> <filesystem>)
target_link_libraries(kiln-formats-tests
  PRIVATE KilnFormats GTest::gtest_main ${KILN_LEVELDB} ${KILN_LIBZIP})
add_test(NAME formats COMMAND kiln-formats-tests)
