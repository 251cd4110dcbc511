add_subdirectory(fuzz)
add_subdirectory(lit)
add_subdirectory(unit)

find_package(Python REQUIRED COMPONENTS Interpreter)
add_test(NAME layers COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/layers.py)
