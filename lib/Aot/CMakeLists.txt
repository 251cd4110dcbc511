kiln_add_library(KilnAot Build.cpp EntryPoint.cpp Header.cpp Library.cpp
  LINK KilnSession)
