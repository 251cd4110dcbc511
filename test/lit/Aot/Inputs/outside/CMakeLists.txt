cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES C CXX)

find_package(tfkiln 0.1 REQUIRED)

add_executable(eager eager.cpp)
target_link_libraries(eager PRIVATE tfkiln::tfkiln)

add_executable(version version.c)
target_link_libraries(version PRIVATE tfkiln::tensorflow)

add_executable(compiled ${EXAMPLES}/compiled/run_model.c)
target_link_libraries(compiled PRIVATE tfkiln::runtime)
