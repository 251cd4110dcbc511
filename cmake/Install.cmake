# `cmake --install`, the config for `find_package(tfkiln)`, and the Debian package.

include(CMakePackageConfigHelpers)

# The C++ API is one shared library, so that its users need none of its
# dependencies' headers.
set(public KilnApi KilnFormats KilnRuntime)
list(TRANSFORM public REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
kiln_add_shared(tfkiln ${objects})
target_link_libraries(tfkiln PRIVATE KilnApi)
target_compile_features(tfkiln INTERFACE cxx_std_20)

set(tools tf-compile tf-lsp-server tf-model tf-opt tf-run)
set_target_properties(tfkiln ${tools} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(kiln-runtime PROPERTIES EXPORT_NAME runtime)

install(TARGETS ${tools} tf-exec DESTINATION bin)
install(TARGETS kiln-host kiln-simulator DESTINATION lib)
install(TARGETS tfkiln kiln-runtime EXPORT tfkiln DESTINATION lib
  INCLUDES DESTINATION include)
install(DIRECTORY include/kiln DESTINATION include)
install(FILES ${PROJECT_BINARY_DIR}/kiln/ops/Methods.inc
  ${PROJECT_BINARY_DIR}/kiln/ops/Types.inc DESTINATION include/kiln/ops)
install(FILES README.md LICENSE DESTINATION share/doc/tfkiln)
install(DIRECTORY docs DESTINATION share/doc/tfkiln)

install(EXPORT tfkiln NAMESPACE tfkiln:: FILE tfkilnConfig.cmake
  DESTINATION lib/cmake/tfkiln)
write_basic_package_version_file(tfkilnConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tfkilnConfigVersion.cmake
  DESTINATION lib/cmake/tfkiln)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tfkiln authors")
set(CPACK_PACKAGE_DESCRIPTION "A compiler and runtime for SavedModels, GraphDefs and checkpoints.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# tf-compile links with it.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler")
include(CPack)
