# `cmake --install`, with the files for CMake and pkg-config, and the packages. A wheel holds
# the same tree inside the Python package.

include(CMakePackageConfigHelpers)

set_target_properties(kiln-runtime PROPERTIES EXPORT_NAME runtime)
install(TARGETS tf-compile tf-exec tf-lsp-server tf-model tf-opt tf-run DESTINATION bin)
install(TARGETS kiln-hdf5 DESTINATION lib)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/ DESTINATION lib FILES_MATCHING
  REGEX "/libkiln-[^/]*\\.so\\.[^/]*$" REGEX "/lib/[A-Z][A-Za-z]*$" EXCLUDE)

# The licences of what is linked in. cmake/bundle.py adds those of the shared libraries.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/licenses)
foreach(package libaec-dev libboost1.74-dev libcli11-dev libeigen3-dev libflatbuffers-dev
    libhdf5-dev libkissfft-dev llvm-22-dev)
  if(EXISTS /usr/share/doc/${package}/copyright)
    configure_file(/usr/share/doc/${package}/copyright licenses/${package}.txt COPYONLY)
  endif()
endforeach()
if(KILN_LIBDEVICE)
  cmake_path(GET KILN_LIBDEVICE PARENT_PATH folder)
  file(GLOB terms ${folder}/../../EULA.txt ${folder}/../../../../nvidia_nvvm-*/licenses/*)
  if(terms)
    list(GET terms 0 terms)
    configure_file(${terms} licenses/libdevice.txt COPYONLY)
  endif()
endif()
install(FILES LICENSE DESTINATION share/doc/tfkiln)
install(DIRECTORY ${PROJECT_BINARY_DIR}/licenses DESTINATION share/doc/tfkiln)

if(SKBUILD)
  install(FILES $<TARGET_FILE:tfkiln> DESTINATION lib)
  install(FILES include/kiln/compiled.h DESTINATION include/kiln)
  return()
endif()

install(TARGETS tensorflow tfkiln kiln-runtime EXPORT tfkiln DESTINATION lib
  INCLUDES DESTINATION include)
install(FILES ${PROJECT_BINARY_DIR}/lib/libtensorflow_framework.so
  ${PROJECT_BINARY_DIR}/lib/libtensorflow_framework.so.2 DESTINATION lib)
install(DIRECTORY include/kiln include/tensorflow DESTINATION include)
install(FILES ${PROJECT_BINARY_DIR}/kiln/ops/Methods.inc
  ${PROJECT_BINARY_DIR}/kiln/ops/Types.inc DESTINATION include/kiln/ops)
install(FILES README.md DESTINATION share/doc/tfkiln)
install(DIRECTORY docs DESTINATION share/doc/tfkiln)

install(EXPORT tfkiln NAMESPACE tfkiln:: FILE tfkilnConfig.cmake
  DESTINATION lib/cmake/tfkiln)
write_basic_package_version_file(tfkilnConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tfkilnConfigVersion.cmake
  DESTINATION lib/cmake/tfkiln)
foreach(library tensorflow tfkiln kiln-runtime)
  configure_file(cmake/library.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION lib/pkgconfig)
endforeach()

set(CPACK_PACKAGE_CONTACT "The tfkiln authors")
set(CPACK_PACKAGE_DESCRIPTION "A compiler and runtime for SavedModels, GraphDefs and checkpoints.")
set(CPACK_PACKAGE_FILE_NAME tfkiln-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_THREADS 0)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.34), libstdc++6 (>= 12), zlib1g")
include(CPack)
