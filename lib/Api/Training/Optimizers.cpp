#include "kiln/Optimizers.h"

#include "kiln/Function.h"
#include "kiln/TensorFiles.h"

#include <cmath>

namespace kiln {
namespace {

void require(bool holds, const std::string &problem) {
  if (!holds)
    throw Error(Code::InvalidArgument, problem);
}

bool isFloat(DType dtype) {
  return dtype == DType::Float32 || dtype == DType::Float64 ||
         dtype == DType::Float16 || dtype == DType::BFloat16;
}

/// A variable of the optimiser's own, which no trace or tape sees being made.
Variable createState(const Ops &ops, const Tensor &value, std::string name,
                     std::optional<PartialShape> shape = {}) {
  std::optional<Variable> state;
  runEagerly([&] {
    state.emplace(ops.Const(value),
                  VariableOptions{std::move(name), false, std::move(shape)});
  });
  return *state;
}

Tensor zerosLike(const Variable &variable) {
  PartialShape shape = variable.shape();
  if (!shape.isStatic())
    runEagerly([&] { shape = variable.read().shape(); });
  return {variable.dtype(), *shape.sizes()};
}

bool belongsTo(const Ops &ops, const Output &tensor) {
  return &tensor.operation().environment() == &ops.environment();
}

void checkVariable(const Ops &ops, const Variable &variable) {
  if (!belongsTo(ops, variable.handle()))
    throw Error(Code::InvalidArgument,
                "'" + variable.name() + "' is not of the optimiser's session");
  if (!isFloat(variable.dtype()))
    throw Error(Code::InvalidArgument,
                "'" + variable.name() + "' is " +
                    std::string(nameOf(variable.dtype())) +
                    ", and only floating-point variables can be optimised");
}

void checkGradient(const Ops &ops, const Output &gradient,
                   const Variable &variable) {
  if (!belongsTo(ops, gradient))
    throw Error(Code::InvalidArgument,
                "the gradient of '" + variable.name() +
                    "' is not of the optimiser's session");
  std::optional<DType> dtype = gradient.dtype();
  if (dtype != variable.dtype() ||
      !variable.shape().isCompatibleWith(gradient.shape()))
    throw Error(Code::InvalidArgument,
                "'" + variable.name() + "' is " +
                    std::string(nameOf(variable.dtype())) + " " +
                    toString(variable.shape()) + ", but its gradient is " +
                    std::string(dtype ? nameOf(*dtype) : "a handle") + " " +
                    toString(gradient.shape()));
}

Output readAs(const Ops &ops, const Variable &variable, DType dtype) {
  return variable.dtype() == dtype ? variable.read()
                                   : ops.Cast(variable, dtype);
}

double roundTo(DType dtype, double value) {
  Tensor rounded = convertInput(Tensor::of<double>({}, {value}), dtype);
  return convertInput(rounded, DType::Float64).values<double>().front();
}

} // namespace

Optimizer::Optimizer(EagerSession &session, double learningRate,
                     std::vector<std::string> slotNames)
    : steps(createState(Ops(session), Tensor(DType::Int64, {}), "iterations")),
      rate(createState(
          Ops(session),
          Tensor::of({}, std::vector{static_cast<float>(learningRate)}),
          "learning_rate")),
      slotNames(std::move(slotNames)) {
  require(std::isfinite(static_cast<float>(learningRate)),
          "learningRate must be finite");
}

void Optimizer::applyGradients(const Gradients &gradients,
                               const std::vector<Variable> &variables) {
  if (gradients.size() != variables.size())
    throw Error(Code::InvalidArgument,
                "there are " + std::to_string(gradients.size()) +
                    " gradients for " + std::to_string(variables.size()) +
                    " variables");
  std::map<DType, Update> updates;
  for (size_t i = 0; i < variables.size(); ++i) {
    if (!gradients[i])
      continue;
    checkVariable(ops, variables[i]);
    checkGradient(ops, *gradients[i], variables[i]);
    if (DType dtype = variables[i].dtype(); !updates.contains(dtype))
      updates[dtype] = prepare(ops, dtype);
  }
  require(!updates.empty(), "no variable has a gradient; compute the loss from "
                            "the variables while the tape records");
  for (size_t i = 0; i < variables.size(); ++i)
    if (gradients[i])
      updates[variables[i].dtype()](variables[i], *gradients[i],
                                    slotValues(variables[i]));
  steps.assignAdd(1);
}

Output Optimizer::minimize(const std::function<Output()> &loss,
                           const std::vector<Variable> &variables) {
  GradientTape tape({.watchVariables = false});
  for (const Variable &variable : variables)
    tape.watch(variable);
  Output value = loss();
  applyGradients(tape.gradient(value, variables), variables);
  return value;
}

std::vector<Variable> Optimizer::slotValues(const Variable &variable) {
  if (slotNames.empty())
    return {};
  std::lock_guard lock(mutex);
  const Operation::Impl *key = &variable.handle().operation().impl();
  if (!positions.contains(key)) {
    Slots slots{variable};
    std::string stem = variable.name().substr(0, variable.name().rfind(':'));
    for (const std::string &name : slotNames)
      slots.values.push_back(createState(ops.withDevice(variable.device()),
                                         zerosLike(variable), stem + "/" + name,
                                         variable.shape()));
    created.push_back(std::move(slots));
    positions[key] = created.size() - 1;
  }
  return created[positions[key]].values;
}

bool Optimizer::hasSlots(const Variable &variable) const {
  std::lock_guard lock(mutex);
  return positions.contains(&variable.handle().operation().impl());
}

NamedVariables Optimizer::slots(const Variable &variable) {
  checkVariable(ops, variable);
  std::vector<Variable> values = slotValues(variable);
  NamedVariables named;
  for (size_t i = 0; i < values.size(); ++i)
    named.emplace(slotNames[i], values[i]);
  return named;
}

std::vector<Variable> Optimizer::variables() const {
  std::lock_guard lock(mutex);
  std::vector<Variable> all = {steps, rate};
  for (const Slots &slots : created)
    all.insert(all.end(), slots.values.begin(), slots.values.end());
  return all;
}

NamedVariables Optimizer::withState(NamedVariables model) {
  NamedVariables state = {{"optimizer/iterations", steps},
                          {"optimizer/learning_rate", rate}};
  for (const auto &[key, variable] : model)
    if ((variable.trainable() && isFloat(variable.dtype())) ||
        hasSlots(variable))
      for (const auto &[name, slot] : slots(variable))
        state.emplace("optimizer/" + key + "/" + name, slot);
  model.merge(state);
  if (!state.empty())
    throw Error(Code::InvalidArgument, "the key '" + state.begin()->first +
                                           "' is needed for the optimiser");
  return model;
}

SGD::SGD(EagerSession &session, const SGDOptions &options)
    : Optimizer(session, options.learningRate,
                std::vector<std::string>(options.momentum != 0, "momentum")),
      options(options) {
  require(options.momentum >= 0 && options.momentum <= 1,
          "momentum must be from 0 to 1");
}

Optimizer::Update SGD::prepare(const Ops &ops, DType dtype) const {
  Output rate = readAs(ops, learningRate(), dtype);
  if (options.momentum == 0)
    return [=](const Variable &variable, const Output &gradient, auto &) {
      ops.ResourceApplyGradientDescent(variable.handle(), rate, gradient);
    };
  Output momentum = Operand(options.momentum).toOutput(ops, dtype);
  return [=, this](const Variable &variable, const Output &gradient,
                   const std::vector<Variable> &slots) {
    ops.ResourceApplyKerasMomentum(variable.handle(), slots[0].handle(), rate,
                                   gradient, momentum,
                                   {.use_nesterov = options.nesterov});
  };
}

Adam::Adam(EagerSession &session, const AdamOptions &options)
    : Optimizer(session, options.learningRate, {"momentum", "velocity"}),
      options(options) {
  for (double beta : {options.beta1, options.beta2})
    require(beta >= 0 && beta < 1,
            "beta1 and beta2 must be at least 0, and below 1");
  require(options.epsilon >= 0, "epsilon must be at least 0");
}

Optimizer::Update Adam::prepare(const Ops &ops, DType dtype) const {
  if (roundTo(dtype, std::max(options.beta1, options.beta2)) == 1)
    throw Error(Code::InvalidArgument,
                "beta1 or beta2 rounds to 1 in " + std::string(nameOf(dtype)) +
                    "; lower it, or keep the variables in float32");
  auto constant = [&](double x) { return Operand(x).toOutput(ops, dtype); };
  Output rate = readAs(ops, learningRate(), dtype);
  Output beta1 = constant(options.beta1), beta2 = constant(options.beta2);
  Output epsilon = constant(options.epsilon);
  Output step = ops.Cast(iterations().read() + 1, dtype);
  Output power1 = ops.Pow(beta1, step), power2 = ops.Pow(beta2, step);
  return [=](const Variable &variable, const Output &gradient,
             const std::vector<Variable> &slots) {
    ops.ResourceApplyAdam(variable.handle(), slots[0].handle(),
                          slots[1].handle(), power1, power2, rate, beta1, beta2,
                          epsilon, gradient);
  };
}

} // namespace kiln
