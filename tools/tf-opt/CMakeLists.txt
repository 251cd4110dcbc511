add_executable(tf-opt InputShapes.cpp tf-opt.cpp)
kiln_use_mlir(tf-opt)
target_link_libraries(tf-opt PRIVATE KilnCompiler)
