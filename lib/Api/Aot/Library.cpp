#include "lib/Api/Aot/Library.h"

#include "lib/Execution/Compiled/Manifest.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/InputFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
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

void Library::add(std::vector<jit::Piece> pieces) {
  for (jit::Piece &piece : pieces)
    bySymbol[piece.symbol] = std::move(piece);
}

std::string Library::buildId() const {
  constexpr size_t kBytes = 16;
  llvm::BLAKE3 hash;
  for (const auto &[symbol, piece] : bySymbol)
    hash.update(symbol);
  return llvm::toHex(hash.final<kBytes>(), /*LowerCase=*/true);
}

void Library::link(const formats::FolderUpdate &staging,
                   std::string linker) const {
  if (const char *chosen = std::getenv("CC"); linker.empty())
    linker = !machine.isNative()
                 ? machine.triple().getArchName().str() + "-linux-gnu-gcc"
             : chosen && *chosen ? chosen
                                 : "cc";
  llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(linker);
  if (!program)
    throw Error(Code::NotFound,
                "the library is linked by a C compiler, and '" + linker +
                    "' is missing; install it, or give --linker");

  std::string id = buildId() + '\0', objects;
  std::map<std::string, llvm::StringRef> data{{compiled::kBuildSymbol, id}};
  auto addObject = [&](const std::string &name, llvm::StringRef bytes) {
    writeScratch(staging.scratch(name + ".o"), bytes);
    // In the file of arguments, a backslash makes any character plain.
    for (char each : staging.scratch(name + ".o"))
      objects += {'\\', each};
    objects += '\n';
  };
  for (const auto &[symbol, piece] : bySymbol) {
    if (piece.isForGpu)
      data[symbol] = piece.bytes->getBuffer();
    else
      addObject(symbol, piece.bytes->getBuffer());
  }
  addObject("data",
            jit::ObjectCompiler(machine).compileData(data)->getBuffer());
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
