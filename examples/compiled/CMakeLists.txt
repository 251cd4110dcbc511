# test/lit/Aot runs it.
add_executable(compiled-example run_model.c)
target_link_libraries(compiled-example PRIVATE kiln-runtime)
