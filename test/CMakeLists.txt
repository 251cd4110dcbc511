add_subdirectory(fuzz)
add_subdirectory(lit)
add_subdirectory(unit)

# `./dev docs` mends a failure.
add_test(NAME op-docs-are-current COMMAND diff -u
  ${PROJECT_SOURCE_DIR}/docs/ops.md ${PROJECT_BINARY_DIR}/kiln/ops/ops.md)
