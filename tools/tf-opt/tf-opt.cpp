// mlir-opt with this project's dialects and passes. It also takes TensorFlow
// models, which it imports first.

#include "kiln/Error.h"
#include "lib/Api/Session/ModelSource.h"
#include "lib/Compiler/Import/ErrorCapture.h"
#include "lib/Compiler/Import/Import.h"
#include "lib/Compiler/Pipeline/Pipelines.h"
#include "lib/Model/Formats/AtomicFile.h"
#include "lib/Model/Formats/ModelFile.h"
#include "lib/Model/Formats/Unicode.h"
#include "tools/Main.h"
#include "tools/tf-opt/InputShapes.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
namespace cl = llvm::cl;

namespace {

struct ImportFlags {
  cl::OptionCategory category{"Options for TensorFlow models"};
  cl::opt<std::string> signature{"signature", cl::value_desc("key"),
                                 cl::desc("The signature of a SavedModel"),
                                 cl::cat(category)};
  cl::list<std::string> tags{"tags", cl::value_desc("a,b"), cl::CommaSeparated,
                             cl::desc("The tags of a SavedModel's graph"),
                             cl::cat(category)};
  cl::opt<std::string> checkpoint{"checkpoint", cl::value_desc("path"),
                                  cl::desc("The checkpoint of the variables"),
                                  cl::cat(category)};
  cl::list<std::string> outputs{"output", cl::value_desc("name"),
                                cl::desc("A tensor to compute; repeatable"),
                                cl::cat(category)};
  cl::opt<bool> withoutState{
      "without-state",
      cl::desc("Leave out the variables' values and the initialisers"),
      cl::cat(category)};
  cl::list<std::string> shapes{"shape", cl::value_desc("name=1x224x?x3"),
                               cl::desc("The shape of an input; repeatable"),
                               cl::cat(category)};
};

/// The first call declares them, so that only this tool pays for that.
ImportFlags &flags() {
  static ImportFlags declared;
  return declared;
}

/// Pipes, which can be read only once, are taken to hold MLIR.
bool isModel(const std::string &path) {
  if (!llvm::sys::fs::is_regular_file(path))
    return llvm::sys::fs::is_directory(path);
  std::unique_ptr<llvm::MemoryBuffer> file = openInputFile(path);
  return file && !isBytecode(*file) &&
         !kiln::formats::isMlirText(file->getBuffer());
}

std::unique_ptr<llvm::MemoryBuffer> readMlir(const std::string &path) {
  std::string problem;
  if (auto file = openInputFile(path, &problem))
    return file;
  throw kiln::Error(kiln::Code::NotFound, problem);
}

OwningOpRef<ModuleOp> read(const std::string &path, MLIRContext &context) {
  if (isModel(path)) {
    kiln::ModelOptions options{flags().signature, flags().tags,
                               flags().checkpoint};
    kiln::formats::ModelFile file = kiln::session::readModel(path, options);
    return kiln::import::importFile(
        std::move(file), {options, flags().outputs, !flags().withoutState},
        context);
  }
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(readMlir(path), {});
  kiln::import::ErrorCapture capture(context);
  if (auto module = parseSourceFile<ModuleOp>(sources, &context))
    return module;
  throw kiln::Error(kiln::Code::InvalidArgument, capture.message());
}

/// Whether `MlirOptMain` can read the input itself.
bool isPlain(const std::string &path) {
  return flags().shapes.empty() && !isModel(path);
}

/// `MlirOptMain` makes its own context, so the module reaches it serialised.
std::unique_ptr<llvm::MemoryBuffer>
readAsBytecode(const std::string &path, const DialectRegistry &registry) {
  MLIRContext context(registry);
  OwningOpRef<ModuleOp> module = read(path, context);
  for (const std::string &assignment : flags().shapes)
    kiln::tools::fixInputShape(*module, assignment);
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  if (failed(writeBytecodeToFile(*module, stream)))
    throw kiln::Error(kiln::Code::Internal, path + ": cannot be serialised");
  // The reader uses weights in place, and insists on their alignment.
  auto buffer = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      bytes.size(), path, llvm::Align(64));
  llvm::copy(bytes, buffer->getBufferStart());
  return buffer;
}

/// MLIR's own driver empties the output file first, and deletes it on failure.
LogicalResult process(const std::string &path, const std::string &outputPath,
                      DialectRegistry &registry) {
  try {
    std::string result;
    llvm::raw_string_ostream buffer(result);
    bool isPrinted = outputPath == "-";
    if (failed(MlirOptMain(
            isPrinted ? static_cast<llvm::raw_ostream &>(llvm::outs()) : buffer,
            isPlain(path) ? readMlir(path) : readAsBytecode(path, registry),
            registry, MlirOptMainConfig::createFromCLOptions())))
      return failure();
    if (!isPrinted)
      kiln::formats::writeFile(outputPath, result);
    return success();
  } catch (const kiln::Error &error) {
    llvm::errs() << "error: " << kiln::formats::printable(error.what(), "\n")
                 << '\n';
    return failure();
  }
}

} // namespace

int kiln::tools::optMain(int argc, char **argv) {
  flags();
  DialectRegistry registry;
  kiln::registerAllDialects(registry);
  kiln::registerPasses();
  registerCanonicalizerPass();
  registerCSEPass();
  registerInlinerPass();
  registerStripDebugInfoPass();
  registerSymbolDCEPass();
  auto [input, output] = registerAndParseCLIOptions(
      argc, argv, "Runs tfkiln's passes on MLIR or on a TensorFlow model\n",
      registry);
  if (output == "-" && isPlain(input))
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM initialized(argc, argv);
  return asMainReturnCode(process(input, output, registry));
}
