kiln_add_library(KilnFreeze
  Effects.cpp
  Freeze.cpp
  NodeEdits.cpp
  Tables.cpp
  Values.cpp
  VariableFolder.cpp
  LINK KilnImport)
