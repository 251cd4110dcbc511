#include "lib/Compiler/Import/ModuleBuilder.h"

#include "dialects/tf/TF.h"
#include "lib/Compiler/Import/BodyImporter.h"
#include "lib/Compiler/Import/EntryFunction.h"

#include <map>

using namespace mlir;

namespace kiln::import {
namespace {

/// Builds the function for one body, at the end of a module.
class FunctionBuilder {
public:
  FunctionBuilder(const model::Body &body, ModuleOp module,
                  std::shared_ptr<const void> owner)
      : body(body), builder(OpBuilder::atBlockEnd(module.getBody())),
        importer(builder, body.graph.library(), std::move(owner)) {}

  void buildEntry(const model::Request &request, ArrayRef<model::Port> feeds) {
    begin(kEntryName);
    for (auto [port, feed] : llvm::zip(feeds, request.feeds))
      addArgument(port, typeOf(feed, builder.getContext()));
    finish();
    nameInterface(function, model::namesOf(request.feeds), request.fetches);
  }

  void buildCallee() {
    const proto::OpDef &signature = body.graph.function()->signature();
    begin(importer.symbolFor(signature.name()));
    function.setPrivate();
    int number = 0;
    for (proto::DataType type : model::dataTypesOf(signature.input_arg()))
      addArgument({model::Port::kArgument, number++},
                  importer.tensorType(type));
    finish();
    for (auto [result, type] :
         llvm::zip(function.getResultTypes(),
                   model::dataTypesOf(signature.output_arg())))
      if (Type declared = importer.tensorType(type); result != declared)
        throw Error(Code::InvalidArgument,
                    "it returns " + tf::dtypeName(result) +
                        " where it declares " + tf::dtypeName(declared));
  }

private:
  void begin(StringRef name) {
    function = func::FuncOp::create(builder, builder.getUnknownLoc(), name,
                                    builder.getFunctionType({}, {}));
    builder.setInsertionPointToStart(function.addEntryBlock());
  }

  void addArgument(model::Port port, Type type) {
    arguments[port] = function.front().addArgument(type, function.getLoc());
  }

  void finish() {
    BodyImporter(body, builder, importer, arguments).run();
    updateType(function);
  }

  const model::Body &body;
  OpBuilder builder;
  NodeImporter importer;
  func::FuncOp function;
  std::map<model::Port, Value> arguments;
};

} // namespace

OwningOpRef<ModuleOp> buildModule(const model::PrunedGraph &graph,
                                  const model::Request &request,
                                  ArrayRef<model::Port> feeds,
                                  const std::shared_ptr<const void> &owner,
                                  MLIRContext &context) {
  context.loadDialect<func::FuncDialect, tf::TFDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&context));
  FunctionBuilder(graph.main(), *module, owner).buildEntry(request, feeds);
  for (const model::Body &body : graph.functions())
    body.within([&] { FunctionBuilder(body, *module, owner).buildCallee(); });
  return module;
}

} // namespace kiln::import
