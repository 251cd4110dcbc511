# A script that defines `kBuildId`. It takes OUTPUT, LLVM_VERSION and LIST, a file
# that names the sources. Paths are left out, so that other checkouts agree.

file(STRINGS ${LIST} sources)
set(all ${LLVM_VERSION})
foreach(source ${sources})
  file(SHA256 ${source} hash)
  string(APPEND all ${hash})
endforeach()
string(SHA256 id ${all})
file(WRITE ${OUTPUT} "#include \"lib/Execution/BuildId.h\"
const char *const kiln::execution::kBuildId = \"${id}\";
")
