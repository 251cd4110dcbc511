#include "lib/Compiler/Import/Parsing.h"

#include "dialects/tf/TF.h"
#include "kiln/Error.h"
#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Compiler/Import/ErrorCapture.h"

#include "mlir/Parser/Parser.h"

using namespace mlir;

namespace kiln::import {
namespace {

constexpr size_t kMaxNesting = 256;

/// MLIR's parser recurses, and has no limit of its own.
bool isNestedTooDeeply(StringRef text) {
  std::string open;
  for (size_t i = 0; i < text.size() && open.size() <= kMaxNesting; ++i) {
    if (text.substr(i).starts_with("//")) {
      i = std::min(text.find_first_of("\r\n", i), text.size());
    } else if (text[i] == '"') {
      for (++i; i < text.size() && text[i] != '"';)
        i += text[i] == '\\' ? 2 : 1;
    } else if (StringRef("([{<").contains(text[i])) {
      open += text[i];
    } else if (text[i] == '>') {
      if (open.ends_with('<') && text[i - 1] != '-')
        open.pop_back();
    } else if (StringRef(")]}").contains(text[i])) {
      // A "<" that is still open was a comparison.
      open.erase(std::min(open.find_last_not_of('<'), open.size()));
    }
  }
  return open.size() > kMaxNesting;
}

/// Lowered ops address memory unchecked, so they are code rather than data.
void refuseLoweredOps(ModuleOp module, const std::string &path) {
  if (std::getenv("TFKILN_TRUST_MLIR"))
    return;
  Operation *found = nullptr;
  module.getBodyRegion().walk([&](Operation *op) {
    if (!isa<ModuleOp, func::FuncOp, func::CallOp, func::ReturnOp>(op) &&
        !isa_and_nonnull<tf::TFDialect>(op->getDialect()))
      found = op;
  });
  if (found)
    throw Error(Code::PermissionDenied,
                path + ": '" + found->getName().getStringRef().str() +
                    "' is not a TensorFlow op, and nothing checks that it is "
                    "safe; if you trust the file, set TFKILN_TRUST_MLIR=1");
}

} // namespace

OwningOpRef<ModuleOp> parseModel(const std::string &path,
                                 const std::string &source,
                                 MLIRContext &context) {
  if (isNestedTooDeeply(source))
    throw Error(Code::InvalidArgument,
                path + ": its brackets are nested more than " +
                    std::to_string(kMaxNesting) + " deep");
  ErrorCapture capture(context);
  auto module = parseSourceString<ModuleOp>(source, &context, path);
  if (!module)
    throw Error(Code::InvalidArgument, capture.message());
  refuseLoweredOps(*module, path);
  module->walk([&](ModuleOp each) {
    func::FuncOp entry = entryOf(each);
    bool isInner = each != *module;
    if (!entry || !entry.getBody().hasOneBlock() ||
        !isa<func::ReturnOp>(entry.front().back()))
      throw Error(Code::InvalidArgument,
                  path + ": there is no 'func.func @main' of one block to run");
    if (isInner && (each->getParentOp() != *module ||
                    !each->hasAttr(tf::kInitializerAttr) ||
                    entry.getNumArguments() || entry.getNumResults()))
      throw Error(Code::InvalidArgument,
                  path + ": an inner module must be a 'tf.initializer', whose "
                         "@main takes and gives nothing");
  });
  return module;
}

} // namespace kiln::import
