add_executable(graph-example fit_line.cpp)
target_link_libraries(graph-example PRIVATE KilnApi)
