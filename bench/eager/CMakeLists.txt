add_executable(eager-bench eager-bench.cpp)
target_link_libraries(eager-bench PRIVATE KilnApi)
