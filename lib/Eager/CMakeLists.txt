kiln_add_library(KilnEager
  Context.cpp
  ControlFlow.cpp
  ControlFlowGradients.cpp
  EagerSession.cpp
  Executor.cpp
  Exit.cpp
  Export.cpp
  Fragment.cpp
  Function.cpp
  GradientTape.cpp
  Heap.cpp
  Lifetime.cpp
  LoadedModel.cpp
  Node.cpp
  OpKind.cpp
  Placement.cpp
  Queue.cpp
  Replay.cpp
  Resource.cpp
  Tape.cpp
  ThreadState.cpp
  Trace.cpp
  TraceGraph.cpp
  TraceShapes.cpp
  Variable.cpp
  LINK KilnGradients)
# Every eager op goes through these.
kiln_hot_sources(Context.cpp Executor.cpp Fragment.cpp Heap.cpp Node.cpp OpKind.cpp)
