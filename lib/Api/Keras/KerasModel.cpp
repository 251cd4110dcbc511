#include "kiln/KerasModel.h"

#include "lib/Api/Keras/Call.h"
#include "lib/Api/Keras/Network.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/RawTensor.h"

#include <mutex>

namespace kiln {

struct KerasModel::State {
  State(EagerSession &session, const std::string &path, const std::string &file)
      : session(session), network(path, file) {
    for (auto [layer, weight] : network.model().allWeights())
      variables.push_back(byWeight
                              .emplace(weight, make(weight->value, weight->name,
                                                    weight->isTrainable))
                              .first->second);
    network.dropValues();
  }

  class EagerRun : public keras::Run {
  public:
    explicit EagerRun(State &state)
        : Run(state.session, state.network.version()), state(state) {}

    Variable variableOf(const keras::Weight &weight) override {
      return state.byWeight.at(&weight);
    }
    Variable stateOf(const keras::Layer &layer, size_t number, DType dtype,
                     const Shape &shape) override {
      std::pair key(&layer, number);
      if (!state.states.contains(key)) {
        formats::expectFitsInMemory(elementCount(shape), sizeOf(dtype));
        state.variables.push_back(
            state.make(Tensor(dtype, shape), layer.name + "/state", false));
        state.states.emplace(key, state.variables.back());
      }
      return state.states.at(key);
    }

  private:
    State &state;
  };

  Variable make(const Tensor &value, const std::string &name,
                bool isTrainable) {
    std::optional<Variable> made;
    runEagerly([&] {
      made.emplace(Ops(session).Const(value),
                   VariableOptions{name, isTrainable});
    });
    return *made;
  }

  ConcreteFunction trace(bool training) {
    auto body = [&](const Outputs &inputs) {
      std::vector<keras::Value> values(inputs.begin(), inputs.end());
      return EagerRun(*this)
          .apply(network.model(), {values}, {}, training)
          .tensors();
    };
    try {
      std::optional<ConcreteFunction> traced;
      runEagerly([&] {
        traced = Function(session, body, {.name = network.model().name})
                     .trace(network.inputs());
      });
      return *traced;
    } catch (const Error &error) {
      throw formats::locate(network.path, error);
    }
  }

  std::vector<std::string> keysOf(const char *side) const {
    std::vector<llvm::StringRef> keys = network.model().config[side].keys();
    return {keys.begin(), keys.end()};
  }

  EagerSession &session;
  keras::Network network;
  std::vector<Variable> variables;
  std::map<const keras::Weight *, Variable> byWeight;
  std::map<std::pair<const keras::Layer *, size_t>, Variable> states;
  std::vector<TensorSpec> outputs;
  std::mutex mutex;
  /// By whether it is for training.
  std::map<bool, ConcreteFunction> traces;
};

KerasModel::KerasModel(EagerSession &session, const std::string &path,
                       const std::string &weights)
    : state(std::make_shared<State>(session, path, weights)) {
  state->outputs = function().outputs();
  for (auto [spec, name] : llvm::zip(
           state->outputs, state->network.outputNames(state->outputs.size())))
    spec.name = name;
}

const std::string &KerasModel::name() const {
  return state->network.model().name;
}
const std::vector<TensorSpec> &KerasModel::inputs() const {
  return state->network.inputs();
}
const std::vector<TensorSpec> &KerasModel::outputs() const {
  return state->outputs;
}
std::vector<std::string> KerasModel::inputKeys() const {
  return state->keysOf("input_layers");
}
std::vector<std::string> KerasModel::outputKeys() const {
  return state->keysOf("output_layers");
}
const std::vector<Variable> &KerasModel::variables() const {
  return state->variables;
}

std::vector<Variable> KerasModel::trainableVariables() const {
  std::vector<Variable> trainable;
  llvm::copy_if(variables(), std::back_inserter(trainable),
                std::mem_fn(&Variable::trainable));
  return trainable;
}

ConcreteFunction KerasModel::function(bool training) const {
  std::lock_guard lock(state->mutex);
  if (!state->traces.contains(training))
    state->traces.emplace(training, state->trace(training));
  return state->traces.at(training);
}

} // namespace kiln
