#include "lib/Compiler/Platform.h"

#include "lib/Compiler/Objects/ObjectCompiler.h"

namespace kiln::compiler {

Platform::Platform(const Target &target) {
  Machine machine{target.cpu};
  instructionSet = target.cpu == "host" ? machine.target().base().name
                                        : machine.target().name;
  architecture = machine.triple().getArchName();
  isNative = machine.isNative();
}

std::string resolveCpu(const std::string &cpu, Precision precision) {
  bool narrows =
      precision == Precision::BFloat16 || precision == Precision::Int8;
  return cpu == "host" && narrows ? codegen::Target::host().name.str() : cpu;
}

std::string compileData(const Target &target,
                        const std::map<std::string, std::string_view> &data) {
  return ObjectCompiler({target.cpu}).compileData(data);
}

} // namespace kiln::compiler
