# What the tools share. It links no LLVM.

find_package(CLI11 REQUIRED CONFIG GLOBAL)

add_library(KilnRunning STATIC CommandLine.cpp Inputs.cpp Runs.cpp)
# CLI11 is a large header that runs once.
set_source_files_properties(CommandLine.cpp PROPERTIES COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(KilnRunning PUBLIC KilnFormats CLI11::CLI11)
