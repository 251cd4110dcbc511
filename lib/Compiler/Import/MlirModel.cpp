#include "lib/Compiler/Import/MlirModel.h"

#include "dialects/tf/TF.h"
#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Compiler/Import/ErrorCapture.h"
#include "lib/Model/Graph/Names.h"
#include "lib/Compiler/Pipeline/Driver.h"

#include "mlir/Parser/Parser.h"

using namespace mlir;

namespace kiln::session {
namespace {

using import::entryOf;

std::string nameOr(StringAttr name, StringRef stem, size_t number) {
  return name ? name.str() : stem.str() + std::to_string(number);
}

void eraseDeadOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (isOpTriviallyDead(&op))
      op.erase();
}

class MlirModel : public model::Model {
public:
  MlirModel(std::string path, std::string source);

  const std::vector<TensorSpec> &inputs() const override { return arguments; }
  const std::vector<TensorSpec> &outputs() const override { return results; }
  TensorSpec describeInput(const std::string &name) const override {
    return arguments[find(name, arguments, "input")];
  }
  OwningOpRef<ModuleOp> import(const model::Request &request,
                               MLIRContext &context) const override;

private:
  OwningOpRef<ModuleOp> parse(MLIRContext &context) const;
  void declare(std::vector<TensorSpec> &specs, std::string name, Type type);
  size_t find(const std::string &name, ArrayRef<TensorSpec> specs,
              StringRef what) const;
  void selectResults(func::FuncOp entry, ArrayRef<std::string> fetches) const;
  void selectArguments(func::FuncOp entry, ArrayRef<TensorSpec> feeds) const;

  std::string path;
  std::string source;
  std::vector<TensorSpec> arguments, results;
};

MlirModel::MlirModel(std::string path, std::string source)
    : path(std::move(path)), source(std::move(source)) {
  std::shared_ptr<MLIRContext> context = createContext();
  OwningOpRef<ModuleOp> module = parse(*context);
  func::FuncOp entry = entryOf(*module);
  for (auto [i, type] : llvm::enumerate(entry.getArgumentTypes())) {
    auto name = entry.getArgAttrOfType<StringAttr>(i, tf::kNameAttr);
    declare(arguments, nameOr(name, "arg", i), type);
  }
  for (auto [i, type] : llvm::enumerate(entry.getResultTypes())) {
    auto name = entry.getResultAttrOfType<StringAttr>(i, tf::kNameAttr);
    declare(results, nameOr(name, "result", i), type);
  }
}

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
    if (!isa<func::FuncOp, func::CallOp, func::ReturnOp>(op) &&
        !isa_and_nonnull<tf::TFDialect>(op->getDialect()))
      found = op;
  });
  if (found)
    throw Error(Code::PermissionDenied,
                path + ": '" + found->getName().getStringRef().str() +
                    "' is not a TensorFlow op, and nothing checks that it is "
                    "safe; if you trust the file, set TFKILN_TRUST_MLIR=1");
}

OwningOpRef<ModuleOp> MlirModel::parse(MLIRContext &context) const {
  if (isNestedTooDeeply(source))
    throw Error(Code::InvalidArgument,
                path + ": its brackets are nested more than " +
                    std::to_string(kMaxNesting) + " deep");
  import::ErrorCapture capture(context);
  auto module = parseSourceString<ModuleOp>(source, &context, path);
  if (!module)
    throw Error(Code::InvalidArgument, capture.message());
  refuseLoweredOps(*module, path);
  func::FuncOp entry = entryOf(*module);
  if (!entry || !entry.getBody().hasOneBlock() ||
      !isa<func::ReturnOp>(entry.front().back()))
    throw Error(Code::InvalidArgument,
                path + ": there is no 'func.func @main' of one block to run");
  return module;
}

void MlirModel::declare(std::vector<TensorSpec> &specs, std::string name,
                        Type type) {
  if (!isa<TensorType>(type) || !tf::dtypeOf(type))
    throw Error(Code::InvalidArgument,
                path + ": '" + name + "' of @main is not a tensor of values");
  if (llvm::is_contained(model::namesOf(specs), name))
    throw Error(Code::InvalidArgument,
                path + ": @main uses the name '" + name + "' twice");
  specs.push_back(import::specOf(std::move(name), type));
}

size_t MlirModel::find(const std::string &name, ArrayRef<TensorSpec> specs,
                       StringRef what) const {
  for (auto [i, spec] : llvm::enumerate(specs))
    if (spec.name == name)
      return i;
  throw Error(Code::InvalidArgument,
              path + ": no " + what.str() + " named '" + name + "'" +
                  model::offerChoices(name, model::namesOf(specs)));
}

void MlirModel::selectResults(func::FuncOp entry,
                              ArrayRef<std::string> fetches) const {
  Operation *exit = entry.front().getTerminator();
  exit->setOperands(llvm::map_to_vector(fetches, [&](const std::string &name) {
    return exit->getOperand(find(name, results, "output"));
  }));
  if (fetches.size() < results.size())
    eraseDeadOps(entry.front());
}

void MlirModel::selectArguments(func::FuncOp entry,
                                ArrayRef<TensorSpec> feeds) const {
  Block &block = entry.front();
  BitVector isFed(arguments.size());
  for (const TensorSpec &feed : feeds) {
    size_t number = find(feed.name, arguments, "input");
    if (isFed.test(number))
      throw Error(Code::InvalidArgument,
                  "input '" + feed.name + "' is fed twice");
    isFed.set(number);
    BlockArgument old = block.getArgument(number);
    old.replaceAllUsesWith(block.addArgument(old.getType(), old.getLoc()));
  }
  std::vector<TensorSpec> missing;
  for (auto [spec, old] : llvm::zip(arguments, block.getArguments()))
    if (!old.use_empty())
      missing.push_back(spec);
  if (!missing.empty())
    throw model::missingInputs(missing);
  block.eraseArguments(0, arguments.size());
}

OwningOpRef<ModuleOp> MlirModel::import(const model::Request &request,
                                        MLIRContext &context) const {
  if (!request.targets.empty())
    throw Error(Code::NotFound, path + ": an MLIR model has no node such as '" +
                                    request.targets.front() +
                                    "'; all of @main runs");
  OwningOpRef<ModuleOp> module = parse(context);
  func::FuncOp entry = entryOf(*module);
  selectResults(entry, request.fetches);
  selectArguments(entry, request.feeds);
  entry.removeArgAttrsAttr();
  entry.removeResAttrsAttr();
  import::updateType(entry);
  import::nameInterface(entry, model::namesOf(request.feeds), request.fetches);
  return module;
}

} // namespace

std::unique_ptr<model::Model> loadMlirModel(std::string path,
                                             std::string source) {
  return std::make_unique<MlirModel>(std::move(path), std::move(source));
}

} // namespace kiln::session
