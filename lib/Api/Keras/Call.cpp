#include "lib/Api/Keras/Call.h"

#include "lib/Api/Keras/Activations.h"
#include "lib/Api/Keras/Tensors.h"
#include "lib/Model/Formats/FileError.h"
#include "runtime/StopScope.h"

namespace kiln::keras {

void Value::forEachLeaf(llvm::function_ref<void(Value &)> visit) {
  if (tensor)
    visit(*this);
  for (Value &item : items)
    item.forEachLeaf(visit);
}

std::vector<Value> Value::leaves() const {
  std::vector<Value> all;
  Value(*this).forEachLeaf([&](Value &leaf) { all.push_back(leaf); });
  return all;
}

Outputs Value::tensors() const {
  Outputs all;
  Value(*this).forEachLeaf([&](Value &leaf) { all.push_back(*leaf.tensor); });
  return all;
}

namespace {

/// A mask that is given by name replaces the one that came with the input.
void attachMasks(Value &input, const Value &mask) {
  if (mask.tensor && input.tensor)
    input.mask = mask.tensor;
  else if (mask.tensor && !input.items.empty())
    attachMasks(input.items.front(), mask);
  for (auto [item, its] : llvm::zip(input.items, mask.items))
    attachMasks(item, its);
}

void prepare(Call &call) {
  const Layer &layer = call.layer;
  if (!call.arguments.empty() && !layer.isOperation)
    attachMasks(call.arguments.front(), call.keyword("mask"));
  // Until 3.16, Keras 3 wrote every default, and let the caller override it.
  Config training = call.keyword("training").constant;
  if (training && (!call.isKeras3() || call.isSince3(16)))
    call.training = training.flag();
  if (!layer.kind->castsInputs || !layer.dtype || !isFloat(*layer.dtype))
    return;
  auto convert = [&](Value &leaf) {
    if (isFloat(*leaf.tensor->dtype()))
      leaf.tensor = cast(*leaf.tensor, *layer.dtype);
  };
  for (Value &argument : call.arguments)
    argument.forEachLeaf(convert);
  for (auto &[name, argument] : call.keywords)
    argument.forEachLeaf(convert);
}

} // namespace

Value Run::apply(const Layer &layer, std::vector<Value> arguments,
                 Keywords keywords, bool training) {
  // Nested models that each call the next twice would take for ever.
  constexpr int kMaxCalls = 20000;
  if (++calls > kMaxCalls)
    throw Error(Code::ResourceExhausted,
                "the model applies over 20,000 layers");
  runtime::StopScope::poll();
  return around(layer, [&] {
    try {
      Call call{*this,
                layer,
                layer.config,
                Ops(environment),
                std::move(arguments),
                std::move(keywords),
                training};
      prepare(call);
      Value result = layer.kind->apply(call);
      if (layer.kind->keepsMask)
        result.mask = call.mask();
      return result;
    } catch (const Error &error) {
      throw formats::locate("'" + layer.name + "' (" + layer.className + ")",
                            error);
    }
  });
}

Value Call::argument(size_t position,
                     std::initializer_list<const char *> names) const {
  asked.insert(names.begin(), names.end());
  if (position < arguments.size())
    return arguments[position];
  for (const char *name : names) {
    if (auto found = keywords.find(name); found != keywords.end())
      return found->second;
    if (layer.isOperation && isKeras3() && config[name])
      return Value(config[name]);
  }
  return Value(Config()[*names.begin()]);
}

std::vector<Value> Call::inputs(size_t count) const {
  std::vector<Value> all = argument(0, {"inputs", "x", "sequences"}).leaves();
  if (all.size() < count)
    throw Error(Code::InvalidArgument, "it needs " + std::to_string(count) +
                                           " inputs, but has " +
                                           std::to_string(all.size()));
  return all;
}

DType Call::dtype() const {
  if (layer.dtype && isFloat(*layer.dtype))
    return *layer.dtype;
  for (const Value &argument : arguments)
    for (const Output &tensor : argument.tensors())
      if (isFloat(*tensor.dtype()))
        return *tensor.dtype();
  return DType::Float32;
}

Output Call::floats() const { return cast(input(), dtype()); }

const Weight *Call::declared(llvm::StringRef role,
                             llvm::StringRef place) const {
  for (const Weight *weight : layer.weights)
    if (weight->role == role && (place.empty() || weight->place == place))
      return weight;
  return nullptr;
}

std::optional<Output> Call::findWeight(llvm::StringRef role,
                                       llvm::StringRef place,
                                       std::optional<DType> as) const {
  const Weight *weight = declared(role, place);
  if (!weight)
    return std::nullopt;
  return cast(run.variableOf(*weight).read(), as.value_or(dtype()));
}

Output Call::weight(llvm::StringRef role, llvm::StringRef place) const {
  return findWeight(role, place).value();
}

Output Call::biased(const Output &x, llvm::StringRef place) const {
  std::optional<Output> bias = findWeight("bias", place);
  return bias ? x + *bias : x;
}

Output Call::activated(const Output &x, const char *key) const {
  if (const Layer *inner = layer.child(key))
    return apply(*inner, x).tensors().at(0);
  return activate(activationIn(config[key]), x, run.version);
}

void Declaration::activation(const char *key) {
  if (config[key]["config"].isObject() &&
      config[key]["class_name"].text() != "__lambda__")
    child(config[key], key);
  else if (std::string name = activationIn(config[key]); !isActivation(name))
    refuse("the activation " + name);
}

} // namespace kiln::keras
