add_executable(kiln-runtime-tests
  BufferPoolTest.cpp
  ControlGroupTest.cpp
  DraftTest.cpp
  ExecutableTest.cpp
  SharesTest.cpp
  ThreadPoolTest.cpp
  VariableTest.cpp
)
target_compile_options(kiln-runtime-tests PRIVATE -O0)
target_link_libraries(kiln-runtime-tests PRIVATE KilnRuntime GTest::gtest_main)
add_test(NAME runtime COMMAND kiln-runtime-tests)
