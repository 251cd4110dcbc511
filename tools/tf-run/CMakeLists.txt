add_executable(tf-run Flags.cpp Profile.cpp tf-run.cpp)
set_source_files_properties(Flags.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(tf-run PRIVATE KilnRunning KilnApi)
