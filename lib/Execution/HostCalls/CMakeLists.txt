# Links no LLVM. Each Calls/Family.cpp defines `addFamilyCalls`.

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(Protobuf REQUIRED)
find_library(KILN_FARMHASH farmhash REQUIRED)
find_library(KILN_RE2 re2 REQUIRED)
find_path(KILN_KISSFFT kissfft/kissfft.hh REQUIRED)

set(example ${CMAKE_CURRENT_BINARY_DIR}/proto/example.pb)
add_custom_command(OUTPUT ${example}.h ${example}.cc
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${PROJECT_BINARY_DIR}
    ${CMAKE_CURRENT_SOURCE_DIR}/proto/example.proto
  DEPENDS proto/example.proto
  VERBATIM)

kiln_list_families(families Calls/*.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(KilnHostCalls STATIC ${sources} ${example}.h ${example}.cc)
target_include_directories(KilnHostCalls SYSTEM PRIVATE ${KILN_KISSFFT})
target_link_libraries(KilnHostCalls
  PUBLIC KilnFormats KilnRuntime
  PRIVATE Eigen3::Eigen ICU::uc JPEG::JPEG PNG::PNG ${KILN_FARMHASH} ${KILN_RE2}
    ${CMAKE_DL_LIBS})
