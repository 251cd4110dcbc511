#include "lib/Model/Graph/Restore.h"

#include "lib/Model/Formats/TensorProto.h"

#include "llvm/Support/SaveAndRestore.h"

#include <variant>

using namespace llvm;

namespace kiln::model {
namespace {

/// Savers nest one or two calls; the limit only stops recursion.
constexpr int kMaxCallDepth = 4;

struct Restored {
  std::string key, slice;
};
/// What is known of a tensor: nothing, its constant strings, the variable that
/// it refers to, or where in the checkpoint it comes from.
using Known = std::variant<std::monostate, Tensor, SavedVariable, Restored>;
using KnownList = SmallVector<Known, 1>;

template <typename T> const T *inputAs(ArrayRef<Known> inputs, size_t number) {
  return number < inputs.size() ? std::get_if<T>(&inputs[number]) : nullptr;
}

KnownList evaluateConst(const proto::NodeDef &node) {
  auto *value = findAttr(node, "value", proto::AttrValue::kTensor);
  if (!value || value->tensor().dtype() != proto::DT_STRING)
    return {};
  return {formats::toTensor(value->tensor(), nullptr)};
}

bool isAssignment(StringRef op) {
  return op == "Assign" || op == "AssignVariableOp";
}

bool isRestore(StringRef op) { return tf::is(op, tf::Fact::ReadsCheckpoint); }

/// Each such op takes a prefix, keys and, but for `Restore`, slices.
KnownList evaluateRestore(ArrayRef<Known> inputs) {
  const auto *keys = inputAs<Tensor>(inputs, 1);
  const auto *slices = inputAs<Tensor>(inputs, 2);
  if (!keys ||
      (inputs.size() > 2 && (!slices || slices->size() != keys->size())))
    throw Error(
        Code::Unimplemented,
        "its keys and slices must be constants, with one of each for a tensor");
  KnownList outputs;
  for (auto [i, key] : enumerate(keys->values<std::string>()))
    outputs.push_back(
        Restored{key, slices ? slices->values<std::string>()[i] : ""});
  return outputs;
}

class RestoreTracer {
public:
  /// Evaluates what `roots` need, and returns what is known of each.
  KnownList trace(const Graph &graph, ArrayRef<Port> roots,
                  ArrayRef<Known> arguments = {}) {
    std::vector<KnownList> outputs(graph.size());
    auto gather = [&](ArrayRef<Port> ports) {
      return map_to_vector<1>(ports, [&](Port port) {
        ArrayRef<Known> all =
            port.isArgument() ? arguments : ArrayRef(outputs[port.node]);
        return !port.isControl() && port.index < all.size() ? all[port.index]
                                                            : Known();
      });
    };
    for (const Schedule::Step &step : graph.schedule(roots).steps) {
      const proto::NodeDef &node = graph.node(step.node);
      outputs[step.node] = atNode(node, [&] {
        return evaluate(node, gather(step.inputs), graph.library());
      });
    }
    return gather(roots);
  }

  Restores restores;

private:
  KnownList evaluate(const proto::NodeDef &node, KnownList inputs,
                     const Library &library) {
    StringRef op = node.op();
    if (op == "Identity" || op == "IdentityN")
      return inputs;
    if (op == "Const")
      return evaluateConst(node);
    if (isVariable(node))
      return {describeVariable(node)};
    if (isRestore(op))
      return evaluateRestore(inputs);
    if (tf::plainFormOf(op) == "PartitionedCall")
      if (auto *callee = findAttr(node, "f", proto::AttrValue::kFunc))
        return call(Graph(library.get(callee->func().name()), library), inputs);
    const auto *variable = inputAs<SavedVariable>(inputs, 0);
    const auto *value = inputAs<Restored>(inputs, 1);
    if (variable && value && isAssignment(op))
      restores.variables.push_back(
          {variable->spec, value->key, value->slice, variable->storedType});
    else
      restores.hasOtherUses |= any_of(inputs, [](const Known &input) {
        return std::holds_alternative<Restored>(input);
      });
    return {};
  }

  /// The list starts with the function's results.
  KnownList call(const Graph &callee, ArrayRef<Known> arguments) {
    if (depth == kMaxCallDepth)
      return {};
    const proto::FunctionDef &function = *callee.function();
    SmallVector<Port> roots;
    for (const proto::OpDef::ArgDef &output : function.signature().output_arg())
      if (auto found = function.ret().find(output.name());
          found != function.ret().end())
        roots.push_back(callee.get(found->second));
    for (int number = 0; number < callee.size(); ++number)
      roots.push_back({number, Port::kControl});
    SaveAndRestore nested(depth, depth + 1);
    return trace(callee, roots, arguments);
  }

  int depth = 0;
};

} // namespace

bool isVariable(const proto::NodeDef &node) {
  return node.op() == "VarHandleOp" || node.op() == "VariableV2" ||
         node.op() == "Variable";
}

SavedVariable describeVariable(const proto::NodeDef &node) {
  TensorSpec spec{variableOf(node)};
  auto *dtype = findAttr(node, "dtype", proto::AttrValue::kType);
  proto::DataType type = dtype ? dtype->type() : proto::DT_INVALID;
  spec.dtype = formats::findDType(type);
  // For the oldest of these ops, an empty shape may be an unknown one.
  if (auto *shape = findAttr(node, "shape", proto::AttrValue::kShape);
      shape && (node.op() != "Variable" || shape->shape().dim_size()))
    spec.shape = formats::toShape(shape->shape());
  return {spec, node.name(), "", type};
}

Restores traceRestore(const Graph &graph, StringRef restoreOp) {
  std::optional<Port> root = graph.find(restoreOp);
  if (!root)
    throw Error(Code::InvalidArgument,
                "the restore op '" + restoreOp.str() + "' is not in the graph");
  RestoreTracer tracer;
  tracer.trace(graph, *root);
  return std::move(tracer.restores);
}

Restores traceAllRestores(const Graph &graph) {
  // Savers have at most an Identity between a restore and its assignment.
  auto isRestored = [&](const proto::NodeDef *node) {
    for (int input : {1, 0}) {
      std::optional<Port> port = input < node->input_size()
                                     ? graph.find(node->input(input))
                                     : std::nullopt;
      node = port ? &graph.node(port->node) : nullptr;
      if (!node || node->op() != "Identity")
        break;
    }
    return node && isRestore(node->op());
  };
  SmallVector<Port> roots;
  for (int number = 0; number < graph.size(); ++number)
    if (const proto::NodeDef &node = graph.node(number);
        isAssignment(node.op()) && isRestored(&node))
      roots.push_back({number, Port::kControl});
  RestoreTracer tracer;
  tracer.trace(graph, roots);
  return std::move(tracer.restores);
}

std::vector<TableRestore> findTableRestores(const Graph &graph) {
  auto inputOf = [&](const proto::NodeDef &node, int number) {
    return number < node.input_size() ? graph.find(node.input(number))
                                      : std::nullopt;
  };
  std::vector<TableRestore> found;
  for (int number = 0; number < graph.size(); ++number) {
    const proto::NodeDef &node = graph.node(number);
    std::optional<Port> keys = tf::is(node.op(), tf::Fact::ImportsTable)
                                   ? inputOf(node, 1)
                                   : std::nullopt;
    if (keys && graph.node(keys->node).op() == "Identity")
      keys = inputOf(graph.node(keys->node), 0);
    if (!keys || !isRestore(graph.node(keys->node).op()))
      continue;
    KnownList known = RestoreTracer().trace(graph, *keys);
    if (const auto *restored = inputAs<Restored>(known, 0))
      found.push_back({node.name(), node.input(0),
                       graph.node(keys->node).input(0), restored->key});
  }
  return found;
}

} // namespace kiln::model
