# Links no LLVM. Each Calls/Family.cpp defines `addFamilyCalls`.

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(GIF REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_library(KILN_CERF cerf REQUIRED)
find_library(KILN_FARMHASH farmhash REQUIRED)
find_library(KILN_RE2 re2 REQUIRED)
find_library(KILN_SENTENCEPIECE sentencepiece REQUIRED)
find_path(KILN_FLATBUFFERS flatbuffers/flatbuffers.h REQUIRED)
find_path(KILN_KISSFFT kissfft/kissfft.hh REQUIRED)

kiln_isolate(kiln-sentencepiece ${KILN_SENTENCEPIECE})

kiln_list_families(families Calls/*.cpp)
set(KILN_HOST_FAMILIES ${families} PARENT_SCOPE)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(KilnHostCalls STATIC ${sources})
target_precompile_headers(KilnHostCalls REUSE_FROM KilnPrecompiledStandard)
target_include_directories(KilnHostCalls SYSTEM PRIVATE ${KILN_FLATBUFFERS} ${KILN_KISSFFT})
target_link_libraries(KilnHostCalls
  PUBLIC KilnFormats KilnRuntime
  PRIVATE Eigen3::Eigen GIF::GIF ICU::uc JPEG::JPEG PNG::PNG ${KILN_CERF} ${KILN_FARMHASH}
    ${KILN_RE2} kiln-sentencepiece ${CMAKE_DL_LIBS})
