#include "lib/Compiler/Import/MlirModel.h"

#include "dialects/tf/VariableOps.h"
#include "lib/Compiler/Import/Constants.h"
#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Compiler/Import/Parsing.h"
#include "lib/Compiler/Pipeline/Driver.h"
#include "lib/Model/Digest.h"
#include "lib/Model/Formats/Checkpoint.h"
#include "lib/Model/Formats/CheckpointPath.h"
#include "lib/Model/Formats/InputNames.h"
#include "lib/Model/Graph/Names.h"

using namespace mlir;

namespace kiln::import {
namespace {

std::string nameOr(StringAttr name, StringRef stem, size_t number) {
  return name ? name.str() : stem.str() + std::to_string(number);
}

void eraseDeadOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (isOpTriviallyDead(&op))
      op.erase();
}

std::string nameOfInitializer(size_t number) {
  return "initializer_" + std::to_string(number);
}

} // namespace

MlirModel::MlirModel(std::string path, std::string source,
                     std::string checkpoint)
    : path(std::move(path)), source(std::move(source)),
      checkpoint(std::move(checkpoint)) {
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
  for (auto op : module->getOps<tf::InitialValueOp>()) {
    const Tensor &value = initialValues.emplace_back(toTensor(op.getValue()));
    saved.push_back({{op.getVariable().str(), value.dtype(), value.shape()},
                     op.getKey().value_or(op.getVariable()).str()});
  }
  numInitializers = llvm::range_size(module->getOps<ModuleOp>());
}

OwningOpRef<ModuleOp> MlirModel::parse(MLIRContext &context) const {
  return parseModel(path, source, context);
}

model::Fingerprint MlirModel::fingerprint(const model::Request &request) const {
  // The path is part of each location, which errors may quote.
  return {model::Digest()
              .add(path, source, model::namesOf(request.feeds), request.fetches,
                   request.targets)
              .finish()};
}

void MlirModel::restore(runtime::ResourceManager &resources) const {
  std::vector<Tensor> values = initialValues;
  if (!checkpoint.empty()) {
    if (saved.empty())
      throw Error(Code::InvalidArgument,
                  path + ": no tf.InitialValue says which variables a "
                         "checkpoint would restore");
    formats::Checkpoint given(formats::findCheckpointPrefix(checkpoint));
    for (auto [variable, value] : llvm::zip(saved, values))
      value = given.read(variable.key);
  }
  for (auto [each, value] : llvm::zip(saved, values)) {
    std::shared_ptr variable = resources.variable(each.spec.name);
    std::unique_lock lock = variable->lock();
    variable->assign(value);
  }
}

std::vector<model::Initializer> MlirModel::initializers() const {
  std::vector<model::Initializer> steps(numInitializers);
  for (auto [number, step] : llvm::enumerate(steps))
    step.target = nameOfInitializer(number);
  return steps;
}

std::vector<formats::CheckpointEntry>
MlirModel::snapshot(runtime::ResourceManager &resources) const {
  llvm::StringMap<StringRef> keys;
  for (const model::SavedVariable &variable : saved)
    keys[variable.spec.name] = variable.key;
  std::vector<formats::CheckpointEntry> entries = Model::snapshot(resources);
  for (formats::CheckpointEntry &entry : entries)
    if (auto found = keys.find(entry.key); found != keys.end())
      entry.key = found->second;
  return entries;
}

void MlirModel::declare(std::vector<TensorSpec> &specs, std::string name,
                        Type type) {
  if (!isa<TensorType>(type) || !tf::dtypeOf(type))
    throw Error(Code::InvalidArgument,
                path + ": '" + name + "' of @main is not a tensor of values");
  if (llvm::is_contained(model::namesOf(specs), name))
    throw Error(Code::InvalidArgument,
                path + ": @main uses the name '" + name + "' twice");
  specs.push_back(specOf(std::move(name), type));
}

size_t MlirModel::find(const std::string &name, ArrayRef<TensorSpec> specs,
                       StringRef what) const {
  for (auto [i, spec] : llvm::enumerate(specs))
    if (formats::namesSameTensor(spec.name, name))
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
  OwningOpRef<ModuleOp> module = parse(context);
  if (!request.targets.empty()) {
    for (auto [number, inner] : llvm::enumerate(module->getOps<ModuleOp>()))
      if (request.targets == std::vector{nameOfInitializer(number)} &&
          request.feeds.empty() && request.fetches.empty())
        return ModuleOp(inner).clone();
    throw Error(Code::NotFound, path + ": an MLIR model has no node such as '" +
                                    request.targets.front() +
                                    "'; all of @main runs");
  }
  for (Operation &op : llvm::make_early_inc_range(module->getOps()))
    if (isa<ModuleOp, tf::InitialValueOp>(op))
      op.erase();
  func::FuncOp entry = entryOf(*module);
  selectResults(entry, request.fetches);
  selectArguments(entry, request.feeds);
  entry.removeArgAttrsAttr();
  entry.removeResAttrsAttr();
  updateType(entry);
  nameInterface(entry, model::namesOf(request.feeds), request.fetches);
  return module;
}

} // namespace kiln::import
