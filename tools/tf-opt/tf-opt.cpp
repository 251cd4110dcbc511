// mlir-opt with this project's dialects and passes. It also takes TensorFlow
// models, which it imports first.

#include "kiln/Error.h"
#include "lib/Formats/ModelFile.h"
#include "lib/Formats/Unicode.h"
#include "lib/Import/Import.h"
#include "lib/Pipelines/Pipelines.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;
namespace cl = llvm::cl;

namespace {

cl::OptionCategory importOptions("Options for TensorFlow models");
cl::opt<std::string> signature("signature", cl::value_desc("key"),
                               cl::desc("The signature of a SavedModel"),
                               cl::cat(importOptions));
cl::list<std::string> tags("tags", cl::value_desc("a,b"), cl::CommaSeparated,
                           cl::desc("The tags of a SavedModel's graph"),
                           cl::cat(importOptions));
cl::opt<std::string> checkpoint("checkpoint", cl::value_desc("path"),
                                cl::desc("The checkpoint of the variables"),
                                cl::cat(importOptions));
cl::list<std::string> outputs("output", cl::value_desc("name"),
                              cl::desc("A tensor to compute; repeatable"),
                              cl::cat(importOptions));

/// Pipes, which can be read only once, are taken to hold MLIR.
bool isModel(const std::string &path) {
  if (!llvm::sys::fs::is_regular_file(path))
    return llvm::sys::fs::is_directory(path);
  std::unique_ptr<llvm::MemoryBuffer> file = openInputFile(path);
  return file && !isBytecode(*file) &&
         !kiln::formats::isMlirText(file->getBuffer());
}

/// `MlirOptMain` makes its own context, so the module reaches it serialised.
std::unique_ptr<llvm::MemoryBuffer>
importAsBytecode(const std::string &path, const DialectRegistry &registry) {
  MLIRContext context(registry);
  OwningOpRef<ModuleOp> module = kiln::import::importModel(
      path, {signature, tags, checkpoint}, outputs, context);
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

LogicalResult processModel(const std::string &path, StringRef outputPath,
                           DialectRegistry &registry) {
  std::string problem;
  try {
    std::unique_ptr<llvm::MemoryBuffer> input =
        importAsBytecode(path, registry);
    if (auto output = openOutputFile(outputPath, &problem)) {
      if (failed(MlirOptMain(output->os(), std::move(input), registry,
                             MlirOptMainConfig::createFromCLOptions())))
        return failure();
      output->keep();
      return success();
    }
  } catch (const kiln::Error &error) {
    problem = error.what();
  }
  llvm::errs() << "error: " << kiln::formats::printable(problem, "\n") << '\n';
  return failure();
}

} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  kiln::registerDialects(registry);
  kiln::registerPasses();
  registerCanonicalizerPass();
  registerCSEPass();
  registerSymbolDCEPass();
  auto [input, output] = registerAndParseCLIOptions(
      argc, argv, "Runs tfkiln's passes on MLIR or on a TensorFlow model\n",
      registry);
  if (!isModel(input))
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM initialized(argc, argv);
  return asMainReturnCode(processModel(input, output, registry));
}
