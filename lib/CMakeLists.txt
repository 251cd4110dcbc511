# Each layer includes only from those before it; test/layers.py checks that.
add_subdirectory(Model)
add_subdirectory(Compiler)
add_subdirectory(Execution)
add_subdirectory(Api)
