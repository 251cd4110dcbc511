kiln_add_library(KilnSession
  Compiler.cpp
  Devices.cpp
  Engine.cpp
  GraphDef.cpp
  MlirModel.cpp
  ModelSource.cpp
  PlacementLog.cpp
  Plan.cpp
  PlanCache.cpp
  SavedTables.cpp
  Saver.cpp
  Session.cpp
  Slicing.cpp
  Specialization.cpp
  StateShapes.cpp
  Variant.cpp
  LINK KilnFreeze KilnGraph KilnImport KilnJit KilnPipelines)
# Every run goes through these.
kiln_hot_sources(Plan.cpp Variant.cpp)
