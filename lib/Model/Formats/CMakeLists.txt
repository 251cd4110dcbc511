# Links no LLVM, so that programs without the compiler can read tensor files.

# The part that the runtime of ahead-of-time builds has too.
add_library(KilnFiles STATIC Crc32c.cpp FileError.cpp InputFile.cpp Spool.cpp)
target_link_libraries(KilnFiles PUBLIC KilnRuntime)
if(KILN_RUNTIME_ONLY)
  return()
endif()

find_package(Protobuf REQUIRED)
# Debian's CMake package for libzip insists on command-line tools as well.
find_library(KILN_LIBZIP zip REQUIRED)
find_library(KILN_LEVELDB leveldb REQUIRED)

set(generated)
foreach(name graph meta_graph bundle objects saved_objects example summary config)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/proto/${name})
  add_custom_command(OUTPUT ${stem}.pb.h ${stem}.pb.cc
    COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} -I ${Protobuf_INCLUDE_DIR}
      --cpp_out ${PROJECT_BINARY_DIR}
      ${CMAKE_CURRENT_SOURCE_DIR}/proto/${name}.proto
    DEPENDS proto/${name}.proto proto/graph.proto
    COMMENT "Generating ${name}.pb.h"
    VERBATIM)
  list(APPEND generated ${stem}.pb.h ${stem}.pb.cc)
endforeach()
add_library(KilnProtos STATIC ${generated})
target_link_libraries(KilnProtos PUBLIC protobuf::libprotobuf)
# protobuf aborts if two libraries of a process register one message, so those
# that are shipped share them.
kiln_add_shared(kiln-protos $<TARGET_OBJECTS:KilnProtos>)
target_link_libraries(kiln-protos PRIVATE protobuf::libprotobuf)
kiln_ship(kiln-protos)

add_library(KilnFormats STATIC
  Abridge.cpp
  AtomicFile.cpp
  BundleIndex.cpp
  BundleReader.cpp
  Checkpoint.cpp
  CheckpointPath.cpp
  CheckpointState.cpp
  CheckpointWriter.cpp
  FileLock.cpp
  Folder.cpp
  FolderUpdate.cpp
  InputConversion.cpp
  LegacyReader.cpp
  ModelFile.cpp
  ModelKind.cpp
  ModelPath.cpp
  ModelWriter.cpp
  Npy.cpp
  Npz.cpp
  ObjectIndex.cpp
  ProtoParsing.cpp
  RawTensor.cpp
  Temporary.cpp
  TensorLiteral.cpp
  TensorProto.cpp
  TensorSlices.cpp
  Unicode.cpp
  Versions.cpp
  Zip.cpp
)
target_precompile_headers(KilnFormats REUSE_FROM KilnPrecompiledStandard)
add_dependencies(KilnFormats KilnProtos)
target_link_libraries(KilnFormats
  PUBLIC KilnFiles $<${KILN_IF_SHIPPED},kiln-protos,KilnProtos> protobuf::libprotobuf
  PRIVATE ${KILN_LEVELDB} ${KILN_LIBZIP})
