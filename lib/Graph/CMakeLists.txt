kiln_add_library(KilnGraph
  ExecutionEnvironment.cpp
  Grafting.cpp
  Graph.cpp
  MetaGraph.cpp
  NameTable.cpp
  NodeAttributes.cpp
  NodeShapes.cpp
  NodeVerifier.cpp
  Operation.cpp
  Shapes.cpp
  State.cpp
  LINK KilnImport KilnPipelines)
# Every eager op goes through these.
kiln_hot_sources(ExecutionEnvironment.cpp Operation.cpp)
