#include "lib/Compiler/Import/ErrorCapture.h"

#include "dialects/tf/TF.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace kiln::import {

ErrorCapture::ErrorCapture(MLIRContext &context)
    : handler(&context,
              [this](Diagnostic &diagnostic) { record(diagnostic); }) {}

void ErrorCapture::record(const Diagnostic &diagnostic) {
  if (diagnostic.getSeverity() != DiagnosticSeverity::Error || !text.empty())
    return;
  text = diagnostic.str();
  Location location = diagnostic.getLocation();
  if (StringRef name = tf::nodeName(location); !name.empty()) {
    std::string node = "'" + name.str() + "'";
    if (!tf::isUnnamed(name) && !StringRef(text).contains(node))
      place = "node " + node + ": ";
  } else if (auto file = location->findInstanceOf<FileLineColLoc>()) {
    place = llvm::formatv("{0}:{1}:{2}: ", file.getFilename().getValue(),
                          file.getLine(), file.getColumn());
  }
}

} // namespace kiln::import
