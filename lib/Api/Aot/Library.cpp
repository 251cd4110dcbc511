#include "lib/Api/Aot/Library.h"

#include "lib/Compiler/Platform.h"
#include "lib/Execution/Compiled/Manifest.h"
#include "lib/Model/Digest.h"
#include "lib/Model/Formats/FileError.h"

#include "lld/Common/Driver.h"

#include <filesystem>
#include <fstream>
#include <mutex>

LLD_HAS_DRIVER(elf)

namespace kiln::aot {
namespace {

void writeScratch(const std::string &path, std::string_view bytes) {
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush))
    throw formats::systemError(path, "write", errno);
}

/// LLD keeps its state in globals.
void linkShared(const std::string &output,
                const std::vector<std::string> &inputs) {
  static std::mutex mutex;
  std::vector<const char *> arguments{"ld.lld",      "-shared", "-s",
                                      "--threads=1", "-o",      output.c_str()};
  for (const std::string &input : inputs)
    arguments.push_back(input.c_str());
  std::string log;
  llvm::raw_string_ostream stream(log);
  std::lock_guard lock(mutex);
  if (lld::lldMain(arguments, stream, stream, {{lld::Gnu, &lld::elf::link}})
          .retCode)
    throw Error(Code::Unknown, "cannot link the library: " + log);
}

} // namespace

void Library::add(std::vector<runtime::Artifact::Code> pieces) {
  for (runtime::Artifact::Code &piece : pieces)
    bySymbol[piece.symbol] = std::move(piece);
}

std::string Library::buildId() const {
  model::Digest digest;
  for (const auto &[symbol, piece] : bySymbol)
    digest.add(symbol, piece.bytes);
  return digest.finish();
}

void Library::link(const formats::FolderUpdate &staging) const {
  auto save = [&](const std::string &name, llvm::StringRef bytes) {
    std::string path = std::filesystem::absolute(staging.scratch(name + ".o"));
    writeScratch(path, bytes);
    return path;
  };
  std::string id = buildId() + '\0';
  std::map<std::string, std::string_view> data{{compiled::kBuildSymbol, id}};
  std::vector<std::string> inputs;
  for (const auto &[symbol, piece] : bySymbol) {
    if (piece.isForGpu)
      data[symbol] = piece.bytes;
    else
      inputs.push_back(save(symbol, piece.bytes));
  }
  inputs.push_back(save("data", compileData(target, data)));

  // The target's own libraries need not be here. An empty one of the same name
  // is enough for the result to ask for them.
  std::string empty = save("empty", compileData(target, {}));
  for (const char *name : {"libm.so.6", "libgcc_s.so.1"}) {
    inputs.push_back(std::filesystem::absolute(staging.scratch(name)));
    linkShared(inputs.back(), {"-soname", name, empty});
  }
  linkShared(std::filesystem::absolute(staging.place(compiled::kLibraryFile)),
             inputs);
}

} // namespace kiln::aot
