#include "lib/Compiler/Platform.h"

#include "lib/Compiler/Objects/ObjectCompiler.h"

namespace kiln::compiler {

Platform::Platform(const Target &target) {
  Machine machine{target.cpu};
  instructionSet = machine.target().name;
  architecture = machine.triple().getArchName();
  isNative = machine.isNative();
}

std::string compileData(const Target &target,
                        const std::map<std::string, std::string_view> &data) {
  return ObjectCompiler({target.cpu}).compileData(data);
}

} // namespace kiln::compiler
