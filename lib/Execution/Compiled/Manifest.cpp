#include "lib/Execution/Compiled/Manifest.h"

#include "lib/Execution/Archive.h"

namespace kiln::archive {

using compiled::Manifest;

void fields(auto &a, Is<Manifest::Input> auto &x) { a(x.spec, x.symbols); }
void fields(auto &a, Is<Manifest::Initializer> auto &x) {
  a(x.program, x.paths);
}
void fields(auto &a, Is<Manifest::Variable> auto &x) { a(x.name, x.value); }
void fields(auto &a, Is<Manifest> auto &x) {
  a(x.build, x.cpu, x.gpu, x.inputs, x.numSymbols, x.unusedInputs,
    x.keepsInputs, x.outputs, x.variables, x.initializers, x.main);
}

} // namespace kiln::archive

namespace kiln::compiled {

using namespace archive;

constexpr std::string_view kMagic = "tfkiln\r\n";

void encode(const Manifest &manifest,
            const std::function<void(std::string_view)> &write) {
  Writer writer(write);
  writer.raw(kMagic);
  writer(kFormatVersion, manifest);
  writer.finish();
}

Manifest decode(std::string_view bytes,
                const std::shared_ptr<const void> &owner) {
  if (!bytes.starts_with(kMagic))
    throw Error(Code::InvalidArgument, "tf-compile did not write this file");
  Reader reader(bytes, owner);
  reader.raw(kMagic.size());
  reader.version = reader.number<uint64_t>();
  if (!reader.version || reader.version > kFormatVersion)
    throw Error(Code::FailedPrecondition,
                "it has format version " + std::to_string(reader.version) +
                    ", but this runtime reads versions up to " +
                    std::to_string(kFormatVersion) +
                    "; use the runtime that came with it, or compile it again");
  uint32_t crc = formats::crc32c(bytes.substr(0, bytes.size() - sizeof(crc)));
  if (!bytes.ends_with(bytesOf(crc)))
    throw damaged();
  Manifest manifest;
  reader(manifest);
  return manifest;
}

} // namespace kiln::compiled
