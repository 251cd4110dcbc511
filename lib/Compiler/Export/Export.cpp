#include "dialects/tf/RandomOps.h"
#include "dialects/tf/VariableOps.h"
#include "lib/Compiler/Export/NodeExporter.h"
#include "lib/Compiler/Export/Outlining.h"
#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Compiler/Import/MlirModel.h"
#include "lib/Compiler/Models.h"
#include "lib/Compiler/Pipeline/Driver.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Freeze/Freeze.h"
#include "lib/Model/Freeze/Tables.h"
#include "lib/Model/Graph/Writer.h"

using namespace mlir;

namespace kiln::compiler {
namespace {

using model::GraphWriter;

model::Effect effectOf(Operation *op) {
  if (isMemoryEffectFree(op) || tf::is(op, tf::Fact::Distinct))
    return model::Effect::None;
  return wouldOpBeTriviallyDead(op) ? model::Effect::ReadsVariable
                                    : model::Effect::Other;
}

/// Writes the functions of one module, each when it is first named.
class ModuleExporter {
public:
  ModuleExporter(ModuleOp module, GraphWriter &writer)
      : symbols(outlined(module)), writer(writer) {}

  std::vector<GraphWriter::Result> addOps(func::FuncOp function,
                                          ArrayRef<std::string> arguments,
                                          GraphWriter::Body &body) {
    DenseMap<Value, std::string> tensors;
    for (auto [argument, name] : llvm::zip(function.getArguments(), arguments))
      tensors[argument] = name;
    for (Operation &op : function.front().without_terminator()) {
      auto inputs = llvm::map_to_vector<4>(
          op.getOperands(), [&](Value operand) { return tensors.at(operand); });
      StringRef node = tf::nodeName(&op);
      std::string name = writer.claim(model::asNodeName(
          (node.empty() ? op.getName().stripDialect() : node).str()));
      for (auto [result, tensor] :
           llvm::zip(op.getResults(),
                     body.add(nodeOf(&op), name, inputs, effectOf(&op))))
        tensors[result] = tensor;
    }
    std::vector<GraphWriter::Result> results;
    for (Value value : function.front().getTerminator()->getOperands())
      results.push_back({tensors.at(value), dataTypeOf(value.getType())});
    return results;
  }

  /// Writes the functions that have been named, and those that they name.
  void addFunctions() {
    while (!pending.empty()) {
      func::FuncOp function = pending.pop_back_val();
      writer.addFunction(
          std::string(names.at(function.getName())),
          llvm::map_to_vector(function.getArgumentTypes(), dataTypeOf),
          llvm::any_of(function.front(),
                       [](Operation &op) { return !isMemoryEffectFree(&op); }),
          [&](GraphWriter::Body &body, const GraphWriter::Tensors &arguments) {
            return addOps(function, arguments, body);
          });
    }
  }

private:
  static ModuleOp outlined(ModuleOp module) {
    outlineRegions(module);
    return module;
  }

  proto::NodeDef nodeOf(Operation *op) {
    try {
      return exportNode(op, [&](StringRef symbol) { return nameOf(symbol); });
    } catch (const Error &error) {
      throw formats::locate(tf::describe(op), error);
    }
  }

  std::string nameOf(StringRef symbol) {
    auto [entry, isNew] = names.try_emplace(symbol);
    if (!isNew)
      return entry->second;
    auto function = symbols.lookup<func::FuncOp>(symbol);
    if (!function || !function.getBody().hasOneBlock())
      throw Error(Code::InvalidArgument,
                  "there is no function '" + symbol.str() + "' of one block");
    pending.push_back(function);
    return entry->second = writer.claim(symbol);
  }

  SymbolTable symbols;
  GraphWriter &writer;
  llvm::StringMap<std::string> names;
  SmallVector<func::FuncOp> pending;
};

std::vector<std::string> addMain(const import::MlirModel &model,
                                 ModuleOp module, GraphWriter &writer) {
  // An input or output may be named as a tensor is, as in "x:0".
  auto nodeFor = [](StringRef name) {
    name.consume_back(":0");
    return model::asNodeName(name.str());
  };
  std::vector<std::string> arguments, outputs;
  for (const auto &[name, dtype, shape] : model.inputs())
    arguments.push_back(writer.addPlaceholder(
        nodeFor(name), static_cast<proto::DataType>(*dtype), shape));
  for (const TensorSpec &output : model.outputs())
    outputs.push_back(writer.claim(nodeFor(output.name)));
  GraphWriter::Body body = writer.body();
  ModuleExporter exporter(module, writer);
  for (auto [name, result] : llvm::zip(
           outputs, exporter.addOps(import::entryOf(module), arguments, body)))
    body.addOutput(name, result);
  exporter.addFunctions();
  return outputs;
}

/// Assigns its value to the first node that stands for each variable.
void addAssignments(runtime::ResourceManager &values, GraphWriter &writer,
                    GraphWriter::Body &body) {
  std::vector<proto::NodeDef> variables;
  llvm::copy_if(writer.graph.node(), std::back_inserter(variables),
                model::isVariable);
  size_t numInGraph = variables.size();
  for (const proto::FunctionDef &function : writer.graph.library().function())
    llvm::copy_if(function.node_def(), std::back_inserter(variables),
                  model::isVariable);
  for (auto [number, node] : llvm::enumerate(variables)) {
    std::shared_ptr variable = values.variable(model::variableOf(node));
    if (!variable->hasValue())
      continue;
    std::string handle = node.name();
    if (number >= numInGraph) {
      node.clear_input();
      body.add(node, handle = writer.claim(handle));
    }
    bool isResource = node.op() == "VarHandleOp";
    proto::NodeDef assignment;
    assignment.set_op(isResource ? "AssignVariableOp" : "Assign");
    (*assignment.mutable_attr())[isResource ? "dtype" : "T"] =
        node.attr().at("dtype");
    std::string value =
        writer.addConstant(handle + "/initial_value", variable->value());
    body.add(assignment, writer.claim(handle + "/Assign"), {handle, value},
             model::Effect::Other);
    variable->clear();
  }
}

ExportedGraph exportModel(const import::MlirModel &model) {
  std::shared_ptr<MLIRContext> context = createContext();
  OwningOpRef<ModuleOp> module = model.parse(*context);
  bool writes =
      module
          ->walk([](Operation *op) {
            return WalkResult(failure(tf::is(op, tf::Fact::WritesVariable) ||
                                      isa<tf::RngReadAndSkipOp>(op)));
          })
          .wasInterrupted();
  runtime::ResourceManager values;
  model.restore(values);

  GraphWriter writer;
  ExportedGraph exported{.outputs = addMain(model, *module, writer)};
  GraphWriter::Body start = writer.body();
  if (writes)
    addAssignments(values, writer, start);
  for (ModuleOp inner : module->getOps<ModuleOp>()) {
    ModuleExporter exporter(inner, writer);
    exporter.addOps(import::entryOf(inner), {}, start);
    exporter.addFunctions();
  }
  if (!start.lastEffect().empty()) {
    proto::NodeDef done;
    done.set_op("NoOp");
    exported.initializer =
        writer.claim(writes ? "init" : freeze::kTableInitializer);
    start.add(done, exported.initializer, {}, model::Effect::Other);
  }
  exported.graph = std::move(writer.graph);
  if (!writes && !model.variables().empty())
    exported.graph =
        freeze::freeze(*model::modelOf(std::move(exported.graph)),
                       exported.outputs, &values, freeze::Updates::Refuse)
            .graph;
  return exported;
}

} // namespace

ExportedGraph exportGraph(const std::string &path, std::string source,
                          const ModelOptions &options) {
  import::MlirModel model(path, std::move(source), options.checkpoint);
  try {
    return exportModel(model);
  } catch (const Error &error) {
    throw formats::locate(path, error);
  }
}

} // namespace kiln::compiler
