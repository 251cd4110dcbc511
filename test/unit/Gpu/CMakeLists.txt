add_executable(kiln-gpu-tests
  EagerTest.cpp QueueTest.cpp SessionTest.cpp SimulatorTest.cpp TrialTest.cpp)
target_compile_options(kiln-gpu-tests PRIVATE -O0)
target_link_libraries(kiln-gpu-tests PRIVATE KilnApi GTest::gtest_main)
add_test(NAME gpu COMMAND kiln-gpu-tests)

# The tests of the CPU's eager sessions hold on a GPU too, but for those of the
# host's memory and of having one device.
add_test(NAME eager-on-gpu COMMAND kiln-eager-tests --gtest_filter=-MemoryTest.*:PlacementTest.*)
set_tests_properties(gpu eager-on-gpu PROPERTIES ENVIRONMENT
  "TFKILN_GPU=sim;TFKILN_VERIFY=1;TFKILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")

find_path(CUDA_HEADERS cublas_api.h HINTS $ENV{CUDA_HOME}/include /usr/local/cuda/include)
if(CUDA_HEADERS)
  target_sources(kiln-gpu-tests PRIVATE HeadersTest.cpp)
  target_include_directories(kiln-gpu-tests SYSTEM PRIVATE ${CUDA_HEADERS})
endif()

# For the lit tests.
add_executable(kiln-compare-npz CompareNpz.cpp)
target_link_libraries(kiln-compare-npz PRIVATE KilnFormats)
