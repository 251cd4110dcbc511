add_executable(tf-lsp-server tf-lsp-server.cpp)
kiln_use_mlir(tf-lsp-server)
target_link_libraries(tf-lsp-server PRIVATE KilnCompiler)
