add_subdirectory(Formats)

file(GLOB sources CONFIGURE_DEPENDS *.cpp Freeze/*.cpp Graph/*.cpp)
kiln_add_library(KilnModel ${sources} LINK KilnFormats KilnOpDefs)
