#include "lib/Api/Keras/Wiring.h"

#include "lib/Api/Keras/Tensors.h"

#include <set>

namespace kiln::keras {
namespace {

/// One result of one application, or "node", of a layer.
struct Reference {
  std::string layer;
  int64_t node, tensor;
};

Error miswired(const std::string &problem) {
  return {Code::InvalidArgument, "its description is damaged: " + problem};
}

/// Keras 3 marks a reference as a tensor. Keras 2 writes ["dense", 0, 0], with
/// the call's keywords as a fourth item.
std::optional<Reference> referenceIn(const Config &config, bool isMarked) {
  Config history = isMarked ? config["config"]["keras_history"] : config;
  if (!history.isList())
    return std::nullopt;
  std::vector<Config> parts = history.items();
  if (parts.size() < 3 || parts.size() > 4 || !parts[0].isText() ||
      !parts[1].isNumber() || parts[0].text() == "_CONSTANT_VALUE")
    return std::nullopt;
  return Reference{parts[0].text(), parts[1].integer(), parts[2].integer()};
}

void findReferences(const Config &config, bool isMarked,
                    std::vector<Reference> &found) {
  if (std::optional<Reference> reference = referenceIn(config, isMarked))
    found.push_back(*reference);
  for (const Config &item : config.items())
    findReferences(item, isMarked, found);
}

std::vector<Reference> referencesIn(const Config &config,
                                    bool isMarked = false) {
  std::vector<Reference> found;
  findReferences(config, isMarked, found);
  return found;
}

bool isFunctional(const Layer &layer) {
  return layer.className != "Sequential";
}

Config declaredShape(const Layer &layer) {
  return layer.config["batch_shape"] || layer.config["batch_input_shape"];
}

/// The layers of a functional model by name, with the entries that wire them.
using Members = llvm::StringMap<std::pair<const Layer *, Config>>;

Members membersOf(const Layer &model) {
  Members members;
  for (auto [child, entry] :
       llvm::zip(model.children, layersIn(model.config).items()))
    members[entry["name"].text()] = {child.layer, entry};
  return members;
}

const std::pair<const Layer *, Config> &memberOf(const Members &members,
                                                 const std::string &name) {
  auto found = members.find(name);
  if (found == members.end())
    throw miswired("there is no layer '" + name + "'");
  return found->second;
}

/// Applies the nodes that a functional model's outputs need.
class Evaluation {
public:
  explicit Evaluation(Call &call)
      : call(call), members(membersOf(call.layer)), isMarked(call.isKeras3()) {
    // Keras 2 counts a nested model's own making as a node, or does not, by its
    // version. Every node that it wrote is used, so the lowest shows which.
    for (const auto &member : members)
      if (!isMarked)
        noteFirstNodes(member.second.second["inbound_nodes"]);
    noteFirstNodes(call.config["output_layers"]);
  }

  Value run() {
    std::vector<Reference> inputs = referencesIn(call.config["input_layers"]);
    for (auto [input, given] : llvm::zip(inputs, call.inputs(inputs.size())))
      results[{input.layer, 0}] = {
          conform(given, *memberOf(members, input.layer).first)};
    // Order shows in which layers still see a mask. This one is Keras's.
    for (const Config &entry : layersIn(call.config).items())
      if (entry["inbound_nodes"].items().size() == 1)
        evaluate({entry["name"].text(), 0});
    std::vector<Value> outputs;
    for (Reference output : referencesIn(call.config["output_layers"])) {
      // Keras 3 counts so only here.
      if (isMarked &&
          memberOf(members, output.layer).first->className == "Functional")
        output.node = std::max<int64_t>(output.node - 1, 0);
      evaluate(nodeOf(output));
      outputs.push_back(resultAt(output));
    }
    return outputs.size() == 1 ? outputs.front() : Value(outputs);
  }

private:
  using Node = std::pair<std::string, int64_t>;

  void noteFirstNodes(const Config &config) {
    for (const Reference &reference : referencesIn(config)) {
      int64_t &first =
          firstNodes.try_emplace(reference.layer, reference.node).first->second;
      first = std::min(first, reference.node);
    }
  }

  Node nodeOf(const Reference &reference) const {
    return {reference.layer,
            reference.node -
                (isMarked ? 0 : firstNodes.lookup(reference.layer))};
  }

  Config configOf(const Node &node) const {
    return memberOf(members, node.first)
        .second["inbound_nodes"]
        .at(node.second);
  }

  static Value conform(Value given, const Layer &input) {
    if (input.dtype)
      given.tensor = cast(*given.tensor, *input.dtype);
    return given;
  }

  Value resultAt(const Reference &reference) const {
    const std::vector<Value> &tensors = results.at(nodeOf(reference));
    if (reference.tensor < 0 || reference.tensor >= std::ssize(tensors))
      throw miswired("layer '" + reference.layer + "' has too few results");
    Value result = tensors[reference.tensor];
    if (result.mask && llvm::any_of(call.run.unmasked, [&](const Output &x) {
          return x.is(*result.tensor);
        }))
      result.mask.reset();
    return result;
  }

  /// A model may be too deep to recurse through.
  void evaluate(const Node &goal) {
    std::vector<Node> stack{goal};
    std::set<Node> started;
    while (!stack.empty()) {
      Node node = stack.back();
      if (results.contains(node)) {
        stack.pop_back();
        continue;
      }
      size_t height = stack.size();
      for (const Reference &input : referencesIn(configOf(node), isMarked))
        if (!results.contains(nodeOf(input)))
          stack.push_back(nodeOf(input));
      if (stack.size() == height)
        results[node] = applyNode(node).leaves();
      else if (!started.insert(node).second)
        throw miswired("layer '" + node.first + "' depends on itself");
    }
  }

  /// Also collects the keywords that Keras 2 keeps beside its references.
  Value valueOf(const Config &config, Config &keywords) const {
    bool isConstant = config.isList() && config.items().size() == 4 &&
                      config.at(0).isText() &&
                      config.at(0).text() == "_CONSTANT_VALUE";
    std::optional<Reference> reference = referenceIn(config, isMarked);
    if ((reference || isConstant) && config.isList() &&
        config.items().size() == 4)
      keywords = config.at(3);
    if (reference)
      return resultAt(*reference);
    if (isConstant)
      return Value(config.at(2));
    Value value(config);
    value.isList = config.isList();
    for (const Config &item : config.items())
      value.items.push_back(valueOf(item, keywords));
    return value;
  }

  Value applyNode(const Node &node) const {
    const Layer &layer = *memberOf(members, node.first).first;
    Config config = configOf(node), named = config["kwargs"], unused;
    std::vector<Value> arguments;
    if (isMarked) {
      arguments = valueOf(config["args"], unused).items;
    } else {
      Value input = valueOf(config, named);
      bool isSingle =
          input.isList && input.items.size() == 1 && !layer.isOperation;
      arguments.push_back(isSingle ? input.items.front() : input);
    }
    Keywords keywords;
    for (llvm::StringRef name : named.keys())
      keywords[name.str()] = valueOf(named[name], unused);
    return call.run.apply(layer, std::move(arguments), std::move(keywords),
                          call.training);
  }

  Call &call;
  const Members members;
  const bool isMarked;
  llvm::StringMap<int64_t> firstNodes;
  std::map<Node, std::vector<Value>> results;
};

TensorSpec specOf(const Layer &input, std::string name) {
  for (const char *kind : {"sparse", "ragged"})
    if (input.config[kind].flag())
      throw Error(Code::Unimplemented, "input '" + name + "' is " + kind +
                                           ", which is not supported");
  return {std::move(name), input.dtype.value_or(DType::Float32),
          declaredShape(input).integers()};
}

/// Without an input layer, the shape is with the first layer or the model.
TensorSpec inputOfSequential(const Layer &model) {
  const Layer &first = *model.children.front().layer;
  if (first.className == "InputLayer")
    return specOf(first, first.name);
  std::string name = first.name + "_input";
  if (declaredShape(first))
    return specOf(first, name);
  if (Config built = model.config["build_input_shape"] ||
                     model.entry["build_config"]["input_shape"])
    return {name, DType::Float32, built.integers()};
  if (first.children.empty() || !layersIn(first.config).isList())
    throw Error(Code::InvalidArgument, "the model does not say what shape it "
                                       "takes; build it before it is saved");
  TensorSpec spec = inputsOf(first).front();
  spec.name = name;
  return spec;
}

} // namespace

Config layersIn(const Config &config) {
  return config.isList() ? config : config["layers"];
}

std::vector<TensorSpec> inputsOf(const Layer &model) {
  if (!layersIn(model.config).isList() || model.children.empty())
    throw Error(Code::InvalidArgument, "it describes no model with layers");
  if (!isFunctional(model))
    return {inputOfSequential(model)};
  Members members = membersOf(model);
  std::vector<TensorSpec> specs;
  for (const Reference &input : referencesIn(model.config["input_layers"]))
    specs.push_back(specOf(*memberOf(members, input.layer).first, input.layer));
  if (specs.empty() || outputLayersOf(model).empty())
    throw miswired("it has no inputs, or no outputs");
  return specs;
}

std::vector<std::string> outputLayersOf(const Layer &model) {
  if (!isFunctional(model))
    return {model.children.back().layer->name};
  std::vector<std::string> names;
  for (const Reference &output : referencesIn(model.config["output_layers"]))
    names.push_back(output.layer);
  return names;
}

Value applySequential(Call &call) {
  std::vector<Value> inputs = call.inputs(1);
  Value value = inputs.size() == 1 ? inputs.front() : Value(inputs);
  for (const Layer::Child &child : call.layer.children)
    value = call.apply(*child.layer, value);
  return value;
}

Value applyFunctional(Call &call) { return Evaluation(call).run(); }

} // namespace kiln::keras
