#include "lib/Api/Eager/Lift.h"

#include "lib/Api/Eager/ControlFlow.h"
#include "lib/Api/Eager/CustomGradient.h"
#include "lib/Api/Graph/NodeAttributes.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/NodeCheck.h"
#include "lib/Model/Graph/Pruning.h"
#include "lib/Model/Graph/Restore.h"
#include "runtime/StopScope.h"

#include "llvm/Support/SaveAndRestore.h"

namespace kiln::eager {
namespace {

const std::string &functionIn(const proto::NodeDef &node, const char *name) {
  return node.attr().at(name).func().name();
}

Output asBool(const Output &x) {
  Ops ops(x);
  return ops.Reshape(x.dtype() == DType::Bool ? x : ops.Cast(x, DType::Bool),
                     ops.constant({0}, Shape()));
}

/// Whether result `index` of a loop's body is always that argument.
bool handsOn(const model::Graph &body, int index) {
  const proto::FunctionDef &function = *body.function();
  auto found =
      function.ret().find(function.signature().output_arg(index).name());
  std::optional<model::Port> port =
      found == function.ret().end() ? std::nullopt : body.find(found->second);
  for (int steps = body.size(); steps && port && !port->isArgument() &&
                                body.node(port->node).op() == "Identity" &&
                                body.node(port->node).input_size();
       --steps)
    port = body.find(body.node(port->node).input(0));
  return port == model::Port{model::Port::kArgument, index};
}

/// Tells the trace what the file knows of a shape that it cannot infer.
Output withStoredShape(const proto::NodeDef &node, const Output &tensor) {
  const auto *stored =
      model::findAttr(node, "_output_shapes", proto::AttrValue::kList);
  if (!stored || tensor.index() >= stored->list().shape_size() ||
      !tensor.dtype() || tensor.shape().sizes())
    return tensor;
  std::optional<Shape> sizes =
      formats::toShape(stored->list().shape(tensor.index()));
  return sizes ? Ops(tensor).EnsureShape(tensor, *sizes) : tensor;
}

} // namespace

bool callsFunctions(const proto::NodeDef &node, const model::Library &library) {
  return library.find(node.op()) ||
         llvm::is_contained({"Case", "If", "PartitionedCall", "While"},
                            tf::plainFormOf(node.op()));
}

/// The tensors of one graph, or of one call of a function.
class Lifter::Scope {
public:
  Scope(Lifter &lifter, const model::Graph &graph,
        std::map<model::Port, Output> fed)
      : lifter(lifter), graph(graph), values(std::move(fed)) {}

  Outputs evaluate(llvm::ArrayRef<model::Port> roots) {
    model::Schedule schedule = graph.schedule(roots, [&](model::Port port) {
      return values.contains(port) || done.contains(port.node);
    });
    if (schedule.cycle)
      throw Error(Code::Unimplemented, "its nodes form a cycle");
    for (const model::Schedule::Step &step : schedule.steps)
      if (const proto::NodeDef &node = graph.node(step.node);
          done.insert(step.node).second)
        model::atNode(node, [&] {
          for (auto [i, output] : llvm::enumerate(build(node, at(step.inputs))))
            values.emplace(model::Port{step.node, static_cast<int>(i)}, output);
        });
    return at(roots);
  }

private:
  Outputs at(llvm::ArrayRef<model::Port> ports) const {
    Outputs found;
    for (model::Port port : ports) {
      if (values.contains(port))
        found.push_back(values.at(port));
      else if (!port.isControl())
        throw Error(Code::InvalidArgument,
                    "it takes a tensor that does not exist");
    }
    return found;
  }

  Output named(llvm::StringRef tensor) {
    auto [name, suffix] = tensor.split(':');
    model::Port port =
        graph.get(graph.find(name) ? name.str() : "^" + name.str());
    if (!port.isArgument() && suffix.getAsInteger(10, port.index))
      port.index = 0;
    return evaluate(port).front();
  }

  Outputs build(const proto::NodeDef &node, const Outputs &inputs) {
    runtime::StopScope::poll();
    const auto *type =
        model::findAttr(node, kGradientTypeAttr, proto::AttrValue::kS);
    if (!type || node.op() != "IdentityN" || !lifter.gradientNamed)
      return lifter.apply(node, inputs);
    GradientFunction backward = lifter.gradientNamed(
        type->s(), [&](llvm::StringRef tensor) { return named(tensor); });
    return backward ? withGradient(inputs, inputs, backward)
                    : lifter.apply(node, inputs);
  }

  Lifter &lifter;
  const model::Graph &graph;
  std::map<model::Port, Output> values;
  std::set<int> done;
};

Outputs Lifter::evaluate(const model::Graph &graph,
                         llvm::ArrayRef<model::Port> roots,
                         std::map<model::Port, Output> fed) {
  return Scope(*this, graph, std::move(fed)).evaluate(roots);
}

Outputs Lifter::call(llvm::StringRef name, const Outputs &arguments) {
  constexpr int kMaxDepth = 256;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (depth > kMaxDepth)
    throw Error(Code::Unimplemented,
                "its calls are recursive, or nested too deeply");
  const proto::FunctionDef &function = library.get(name);
  if (function.signature().input_arg_size() != std::ssize(arguments))
    throw Error(Code::InvalidArgument,
                "'" + name.str() + "' is given the wrong number of arguments");
  model::Graph graph(function, library);
  std::map<model::Port, Output> fed;
  for (auto [i, argument] : llvm::enumerate(arguments))
    fed.emplace(model::Port{model::Port::kArgument, static_cast<int>(i)},
                argument);
  std::vector<model::Port> roots;
  for (const auto &result : function.signature().output_arg()) {
    if (!function.ret().count(result.name()))
      throw Error(Code::InvalidArgument, "'" + name.str() + "' lacks a result");
    roots.push_back(graph.get(function.ret().at(result.name())));
  }
  for (const auto &[key, node] :
       std::map(function.control_ret().begin(), function.control_ret().end()))
    roots.push_back(graph.get("^" + node));
  // TensorFlow 1's functions do not list their effects.
  if (function.control_ret().empty())
    llvm::append_range(roots, model::effectsOf(graph));
  Outputs results = evaluate(graph, roots, std::move(fed));
  std::string gradient = library.gradientOf(name);
  return gradient.empty() ? results
                          : withGradientFunction(gradient, arguments, results);
}

/// That function takes the arguments and each result's gradient, and gives each
/// argument's.
Outputs Lifter::withGradientFunction(const std::string &gradient,
                                     const Outputs &arguments,
                                     Outputs results) {
  try {
    return withGradient(results, arguments, [&](const Outputs &upstream) {
      Outputs all = arguments;
      llvm::append_range(all, upstream);
      Outputs given = call(gradient, all);
      return Gradients(given.begin(), given.end());
    });
  } catch (const Error &error) {
    if (error.code() != Code::Unimplemented)
      throw;
    // Only those who ask for the gradient need it.
    for (Output &result : results)
      result = Ops(result).PreventGradient(result);
    return results;
  }
}

Outputs Lifter::applyCase(const proto::NodeDef &node, const Outputs &inputs,
                          int first) {
  const auto &branches = node.attr().at("branches").list().func();
  auto own = [&] {
    return call(branches[first].name(), {inputs.begin() + 1, inputs.end()});
  };
  if (first + 1 == branches.size())
    return own();
  return cond(inputs[0] == first, own,
              [&] { return applyCase(node, inputs, first + 1); });
}

/// TensorFlow's loops carry what they capture, and those of a trace do not.
Outputs Lifter::applyLoop(const proto::NodeDef &node, const Outputs &inputs) {
  model::Graph body(library.get(functionIn(node, "body")), library);
  std::vector<size_t> carried;
  Outputs initial;
  for (auto [i, input] : llvm::enumerate(inputs))
    if (!handsOn(body, static_cast<int>(i))) {
      carried.push_back(i);
      initial.push_back(input);
    }
  auto withAll = [&](const Outputs &values) {
    Outputs all = inputs;
    for (auto [i, value] : llvm::zip(carried, values))
      all[i] = value;
    return all;
  };
  return withAll(loop(
      {.test =
           [&](const Outputs &now) {
             return asBool(
                 call(functionIn(node, "cond"), withAll(now)).front());
           },
       .body =
           [&](const Outputs &now) {
             Outputs all = call(functionIn(node, "body"), withAll(now)), next;
             for (size_t i : carried)
               next.push_back(all[i]);
             return next;
           }},
      initial));
}

Outputs Lifter::applyOp(const proto::NodeDef &node, const Outputs &given) {
  Outputs inputs = given;
  std::string type = node.op();
  // A reference variable has become a handle.
  bool assigns = llvm::is_contained({"Assign", "AssignAdd", "AssignSub"}, type);
  if (assigns && !inputs[0].dtype())
    type += "VariableOp";
  else
    for (auto [input, declared] : llvm::zip(
             inputs, model::dataTypesOf(node, tf::findOpDef(type)->inputs)))
      if (dataTypeOf(input) == proto::DT_RESOURCE &&
          declared != proto::DT_RESOURCE)
        input = contentsOf(input);
  if (type == "PlaceholderWithDefault")
    return inputs;
  if (tf::is(type, tf::Fact::Dataflow))
    throw Error(
        Code::Unimplemented,
        "TensorFlow 1's control flow can only be run, in a call of its own");

  OperationBuilder builder = environment.opBuilder(type, node.name());
  auto next = inputs.begin();
  for (const tf::ArgDef &declared : tf::findOpDef(node.op())->inputs) {
    auto end = next + std::ssize(model::dataTypesOf(node, declared));
    builder.addInputList({std::exchange(next, end), end});
  }
  if (!assigns)
    for (auto &[name, value] : graph::attributesOf(node))
      builder.setAttr(name, std::move(value));
  if (node.attr().count(kGradientTypeAttr))
    builder.setAttr(kGradientTypeAttr, node.attr().at(kGradientTypeAttr).s());
  Outputs outputs = outputsOf(builder.build());
  if (assigns)
    return {inputs[0]};
  if (llvm::is_contained(llvm::map_range(inputs, dataTypeOf),
                         proto::DT_VARIANT))
    for (Output &output : outputs)
      output = withStoredShape(node, output);
  return outputs;
}

Outputs Lifter::apply(const proto::NodeDef &node, const Outputs &inputs) {
  if (library.find(node.op()))
    return call(node.op(), inputs);
  if (!tf::findOpDef(node.op()))
    throw Error(Code::Unimplemented, "there is no op of this type");
  if (handleOf &&
      (model::isVariable(node) || (tf::is(node.op(), tf::Fact::NewTable) &&
                                   !tf::is(node.op(), tf::Fact::Anonymous))))
    return {handleOf(node)};
  model::DataTypes types =
      model::dataTypesOf(node, tf::findOpDef(node.op())->inputs);
  if (types.size() != inputs.size())
    throw Error(Code::InvalidArgument, "it has the wrong number of inputs");
  model::checkNode(node, types, library);
  llvm::StringRef type = tf::plainFormOf(node.op());
  if (type == "NoOp")
    return {};
  if (type == "PartitionedCall")
    return call(functionIn(node, "f"), inputs);
  if (type == "While")
    return applyLoop(node, inputs);
  if (type == "Case")
    return applyCase(node, inputs, 0);
  if (type != "If")
    return applyOp(node, inputs);
  Outputs arguments(inputs.begin() + 1, inputs.end());
  return cond(
      inputs[0].hasValue() && inputs[0].dtype() == DType::Bool
          ? inputs[0]
          : asBool(inputs[0]),
      [&] { return call(functionIn(node, "then_branch"), arguments); },
      [&] { return call(functionIn(node, "else_branch"), arguments); });
}

} // namespace kiln::eager
