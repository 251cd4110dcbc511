#include "lib/Api/Aot/Library.h"

#include "lib/Compiler/Platform.h"
#include "lib/Execution/Compiled/Manifest.h"
#include "lib/Model/Digest.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/InputFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <fstream>

namespace kiln::aot {
namespace {

void writeScratch(const std::string &path, std::string_view bytes) {
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush))
    throw formats::systemError(path, "write", errno);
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

void Library::link(const formats::FolderUpdate &staging,
                   std::string linker) const {
  compiler::Platform platform(target);
  if (const char *chosen = std::getenv("CC"); linker.empty())
    linker = !platform.isNative  ? platform.architecture + "-linux-gnu-gcc"
             : chosen && *chosen ? chosen
                                 : "cc";
  llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(linker);
  if (!program)
    throw Error(Code::NotFound,
                "the library is linked by a C compiler, and '" + linker +
                    "' is missing; install it, or give --linker");

  std::string id = buildId() + '\0', objects;
  std::map<std::string, std::string_view> data{{compiled::kBuildSymbol, id}};
  auto addObject = [&](const std::string &name, llvm::StringRef bytes) {
    writeScratch(staging.scratch(name + ".o"), bytes);
    // In the file of arguments, a backslash makes any character plain.
    for (char each : staging.scratch(name + ".o"))
      objects += {'\\', each};
    objects += '\n';
  };
  for (const auto &[symbol, piece] : bySymbol) {
    if (piece.isForGpu)
      data[symbol] = piece.bytes;
    else
      addObject(symbol, piece.bytes);
  }
  addObject("data", compileData(target, data));
  writeScratch(staging.scratch("objects"), objects);

  std::string log = staging.scratch("log"), problem;
  std::string list = "@" + staging.scratch("objects");
  std::string library = staging.place(compiled::kLibraryFile);
  if (llvm::sys::ExecuteAndWait(
          *program, {linker, "-shared", "-s", "-o", library, list, "-lm"},
          std::nullopt, {"", llvm::StringRef(log), llvm::StringRef(log)}, 0, 0,
          &problem))
    throw Error(Code::Unknown,
                linker + " cannot link the library: " +
                    (problem.empty() ? std::string(formats::readFile(log).view)
                                     : problem));
}

} // namespace kiln::aot
