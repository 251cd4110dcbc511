kiln_add_library(KilnModelCommands Convert.cpp Dot.cpp Show.cpp LINK KilnCompiler)

add_executable(tf-model tf-model.cpp)
target_compile_options(tf-model PRIVATE -O0)
target_link_libraries(tf-model PRIVATE KilnModelCommands KilnRunning)
