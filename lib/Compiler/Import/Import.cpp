#include "lib/Compiler/Import/Import.h"

#include "dialects/tf/Builders.h"
#include "dialects/tf/VariableOps.h"
#include "lib/Compiler/Import/Constants.h"
#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Compiler/Import/MlirModel.h"
#include "lib/Compiler/Import/ModuleBuilder.h"
#include "lib/Model/GraphModel.h"
#include "runtime/Names.h"

#include <filesystem>

using namespace mlir;

namespace kiln::import {
namespace {

/// A module of its own, whose paths are constants.
OwningOpRef<ModuleOp> importInitializer(const model::Model &model,
                                        const model::Initializer &initializer,
                                        MLIRContext &context) {
  model::Request request{.targets = {initializer.target}};
  for (const auto &[name, path] : initializer.feeds)
    request.feeds.push_back({name, DType::String, Shape()});
  OwningOpRef<ModuleOp> module = importRequest(model, request, context);
  func::FuncOp entry = entryOf(*module);
  auto builder = OpBuilder::atBlockBegin(&entry.front());
  for (auto [argument, feed] :
       llvm::zip(entry.getArguments(), initializer.feeds)) {
    std::string path =
        std::filesystem::absolute(feed.second.values<std::string>().front());
    argument.replaceAllUsesWith(tf::createConst(
        builder, builder.getUnknownLoc(),
        toElementsAttr(Tensor::of<std::string>({}, {path}), "", &context)));
  }
  dropUnusedArguments(entry);
  module.get()->setAttr(tf::kInitializerAttr, builder.getUnitAttr());
  return module;
}

/// A table without a shared name goes by its location, which is lost in print.
void nameTables(ModuleOp module) {
  module.walk([](Operation *op) {
    auto shared = op->getAttrOfType<StringAttr>("shared_name");
    if (!tf::is(op, tf::Fact::NewTable) || !shared || !shared.empty())
      return;
    if (op->getParentOfType<func::FuncOp>().isPublic() ||
        op->getAttrOfType<BoolAttr>("use_node_name_sharing").getValue())
      op->setAttr("shared_name",
                  StringAttr::get(op->getContext(), tf::nodeName(op)));
  });
}

void addInitialValues(ModuleOp module, const model::Model &model) {
  llvm::StringSet<> used;
  module.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<tf::VarHandleOp, tf::VariableOp, tf::VariableV2Op>(
            [&](auto each) {
              used.insert(runtime::resourceName(each.getContainer(),
                                                each.getSharedName()));
            });
  });
  if (used.empty())
    return;
  runtime::ResourceManager resources;
  model.restore(resources);
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  for (const auto &[spec, key, slice, storedType] : model.variables()) {
    std::shared_ptr<runtime::Variable> variable = resources.variable(spec.name);
    if (!variable->hasValue() || !used.erase(spec.name))
      continue;
    auto op = tf::InitialValueOp::create(builder, builder.getUnknownLoc(),
                                         TypeRange(), ValueRange());
    op.setVariable(spec.name);
    if (key != spec.name && slice.empty())
      op.setKey(key);
    op.setValueAttr(
        toElementsAttr(variable->value(), spec.name, module.getContext()));
  }
}

} // namespace

OwningOpRef<ModuleOp> importRequest(const model::Model &model,
                                    const model::Request &request,
                                    MLIRContext &context) {
  if (const auto *source = dynamic_cast<const MlirModel *>(&model))
    return source->import(request, context);
  const auto &graph = dynamic_cast<const model::GraphModel &>(model);
  OwningOpRef<ModuleOp> module;
  graph.select(request, [&](const model::PrunedGraph &pruned,
                            ArrayRef<model::Port> feeds) {
    module = buildModule(pruned, request, feeds, graph.owner(), context);
  });
  return module;
}

OwningOpRef<ModuleOp> importFile(formats::ModelFile file,
                                 const FileOptions &options,
                                 MLIRContext &context) {
  std::string path = file.path;
  std::unique_ptr<model::Model> model =
      model::loadGraphModel(std::move(file), options.model);
  model::Request request{model->inputs(), options.outputs};
  if (request.fetches.empty())
    request.fetches = model::namesOf(model->outputs());
  if (request.fetches.empty())
    throw Error(Code::InvalidArgument,
                path + ": the model has no evident outputs; name one");
  OwningOpRef<ModuleOp> module = importRequest(*model, request, context);
  dropUnusedArguments(entryOf(*module));
  if (!options.hasState)
    return module;
  for (const model::Initializer &initializer : model->initializers())
    module->push_back(
        importInitializer(*model, initializer, context).release());
  nameTables(*module);
  addInitialValues(*module, *model);
  return module;
}

} // namespace kiln::import
