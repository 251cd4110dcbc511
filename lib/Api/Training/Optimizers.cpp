#include "kiln/Optimizers.h"

#include "kiln/Function.h"
#include "kiln/TensorFiles.h"
#include "lib/Api/Eager/Tape.h"

#include <cmath>

namespace kiln {
namespace {

void require(bool holds, const std::string &problem) {
  if (!holds)
    throw Error(Code::InvalidArgument, problem);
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

Tensor filledLike(const Variable &variable, double value) {
  PartialShape shape = variable.shape();
  if (!shape.isStatic())
    runEagerly([&] { shape = variable.read().shape(); });
  Tensor filled(variable.dtype(), *shape.sizes());
  if (value != 0)
    runEagerly([&] {
      Ops ops(variable.handle());
      filled = (ops.Const(filled) + value).tensor();
    });
  return filled;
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

void checkGradient(const Ops &ops, const SlicedGradient &sliced,
                   const Variable &variable) {
  const Output &gradient = sliced.values;
  std::optional<Shape> sizes = variable.shape().sizes();
  if (sliced.rows && sizes && !sizes->empty())
    sizes->front() = -1;
  if (!belongsTo(ops, gradient))
    throw Error(Code::InvalidArgument,
                "the gradient of '" + variable.name() +
                    "' is not of the optimiser's session");
  std::optional<DType> dtype = gradient.dtype();
  if (dtype != variable.dtype() ||
      (sizes && !PartialShape(*sizes).isCompatibleWith(gradient.shape())))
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

/// As in Keras, the values of a repeated row are squared before they add up.
Output squareOf(const SlicedGradient &gradient, const Variable &variable) {
  return SlicedGradient{gradient.values * gradient.values, gradient.rows}.dense(
      variable.handle());
}

void clip(const Ops &ops, const StepOptions &step, SlicedGradients &gradients) {
  if (step.clipNorm + step.clipValue + step.globalClipNorm == 0)
    return;
  auto squares = [&](const Output &x) {
    Output flat = ops.Reshape(
        x.dtype() == DType::Float64 ? x : ops.Cast(x, DType::Float32), {-1});
    return ops.Cast(ops.Sum(flat * flat, 0), DType::Float64);
  };
  std::optional<Output> total;
  for (const std::optional<SlicedGradient> &gradient : gradients)
    if (gradient && step.globalClipNorm > 0)
      total = total ? *total + squares(gradient->values)
                    : squares(gradient->values);
  for (std::optional<SlicedGradient> &gradient : gradients) {
    if (!gradient)
      continue;
    Output &x = gradient->values;
    if (step.clipValue > 0) {
      x = ops.ClipByValue(x, -step.clipValue, step.clipValue);
      continue;
    }
    double bound = step.clipNorm + step.globalClipNorm;
    Output norm = ops.Sqrt(total ? *total : squares(x));
    // As in Keras, a global norm that is not finite makes every gradient NaN.
    Output scale = bound / ops.Maximum(norm, bound);
    x = x * ops.Cast(total ? scale + (norm - norm) : scale, *x.dtype());
  }
}

} // namespace

Optimizer::Optimizer(EagerSession &session, double learningRate,
                     std::vector<std::string> slotNames, StepOptions given,
                     double initialSlot)
    : steps(createState(Ops(session), Tensor(DType::Int64, {}), "iterations")),
      rate(createState(
          Ops(session),
          Tensor::of({}, std::vector{static_cast<float>(learningRate)}),
          "learning_rate")),
      slotNames(std::move(slotNames)), step(given), initialSlot(initialSlot) {
  std::array bounds{step.clipNorm, step.clipValue, step.globalClipNorm};
  require(std::ranges::all_of(bounds, [](double x) { return x >= 0; }) &&
              std::ranges::count(bounds, 0) >= 2,
          "at most one way to clip may be given, with a positive bound");
  require(step.weightDecay >= 0, "weightDecay must be at least 0");
  require(std::isfinite(static_cast<float>(learningRate)),
          "learningRate must be finite");
}

void Optimizer::applyGradients(const Gradients &gradients,
                               const std::vector<Variable> &variables) {
  applySlicedGradients(eager::asSliced(gradients), variables);
}

void Optimizer::applySlicedGradients(SlicedGradients gradients,
                                     const std::vector<Variable> &variables) {
  if (gradients.size() != variables.size())
    throw Error(Code::InvalidArgument,
                "there are " + std::to_string(gradients.size()) +
                    " gradients for " + std::to_string(variables.size()) +
                    " variables");
  if (schedule)
    rate.assign(schedule(steps));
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
  clip(ops, step, gradients);
  for (auto [gradient, variable] : llvm::zip(gradients, variables)) {
    if (!gradient)
      continue;
    if (step.weightDecay > 0)
      variable.assignSub(variable.read() * step.weightDecay *
                         readAs(ops, rate, variable.dtype()));
    updates[variable.dtype()](variable, *gradient, slotValues(variable));
  }
  steps.assignAdd(1);
}

Output Optimizer::minimize(const std::function<Output()> &loss,
                           const std::vector<Variable> &variables) {
  GradientTape tape({.watchVariables = false});
  for (const Variable &variable : variables)
    tape.watch(variable);
  Output value = loss();
  applySlicedGradients(
      tape.slicedGradient({value}, {}, {variables.begin(), variables.end()}),
      variables);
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
                                         filledLike(variable, initialSlot),
                                         stem + "/" + name, variable.shape()));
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
                std::vector<std::string>(options.momentum != 0, "momentum"),
                options.step),
      options(options) {
  require(options.momentum >= 0 && options.momentum <= 1,
          "momentum must be from 0 to 1");
}

Optimizer::Update SGD::prepare(const Ops &ops, DType dtype) const {
  Output rate = readAs(ops, learningRate(), dtype);
  if (options.momentum == 0)
    return
        [=](const Variable &variable, const SlicedGradient &gradient, auto &) {
          if (gradient.rows)
            ops.ResourceScatterSub(variable.handle(), *gradient.rows,
                                   gradient.values * rate);
          else
            ops.ResourceApplyGradientDescent(variable.handle(), rate,
                                             gradient.values);
        };
  Output momentum = Operand(options.momentum).toOutput(ops, dtype);
  return [=, this](const Variable &variable, const SlicedGradient &gradient,
                   const std::vector<Variable> &slots) {
    ops.ResourceApplyKerasMomentum(variable.handle(), slots[0].handle(), rate,
                                   gradient.dense(variable.handle()), momentum,
                                   {.use_nesterov = options.nesterov});
  };
}

Adam::Adam(EagerSession &session, const AdamOptions &options)
    : Optimizer(session, options.learningRate, {"momentum", "velocity"},
                options.step),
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
  return [=](const Variable &variable, const SlicedGradient &gradient,
             const std::vector<Variable> &slots) {
    if (!gradient.rows) {
      ops.ResourceApplyAdam(variable.handle(), slots[0].handle(),
                            slots[1].handle(), power1, power2, rate, beta1,
                            beta2, epsilon, gradient.values);
      return;
    }
    slots[0].assignAdd((gradient.dense(variable.handle()) - slots[0].read()) *
                       (1 - beta1));
    slots[1].assignAdd((squareOf(gradient, variable) - slots[1].read()) *
                       (1 - beta2));
    Output corrected = rate * ops.Sqrt(1 - power2) / (1 - power1);
    variable.assignSub(slots[0].read() * corrected /
                       (ops.Sqrt(slots[1].read()) + epsilon));
  };
}

static std::vector<std::string> slotsOf(const RMSpropOptions &options) {
  std::vector<std::string> names{"velocity"};
  if (options.momentum != 0)
    names.emplace_back("momentum");
  if (options.centered)
    names.emplace_back("average_gradient");
  return names;
}

RMSprop::RMSprop(EagerSession &session, const RMSpropOptions &options)
    : Optimizer(session, options.learningRate, slotsOf(options), options.step),
      options(options) {
  for (double share : {options.rho, options.momentum})
    require(share >= 0 && share <= 1, "rho and momentum must be from 0 to 1");
  require(options.epsilon >= 0, "epsilon must be at least 0");
}

Optimizer::Update RMSprop::prepare(const Ops &ops, DType dtype) const {
  Output rate = readAs(ops, learningRate(), dtype);
  return [=, this](const Variable &variable, const SlicedGradient &sliced,
                   const std::vector<Variable> &slots) {
    auto blend = [&](const Variable &slot, double kept, const Output &added) {
      Output next = slot.read() * kept + added;
      slot.assign(next);
      return next;
    };
    Output gradient = sliced.dense(variable.handle());
    double rho = options.rho;
    Output spread =
        blend(slots[0], rho, squareOf(sliced, variable) * (1 - rho));
    if (options.centered)
      spread =
          spread - ops.Square(blend(slots.back(), rho, gradient * (1 - rho)));
    Output change = rate * gradient / ops.Sqrt(spread + options.epsilon);
    variable.assignSub(options.momentum != 0
                           ? blend(slots[1], options.momentum, change)
                           : change);
  };
}

Adagrad::Adagrad(EagerSession &session, const AdagradOptions &options)
    : Optimizer(session, options.learningRate, {"accumulator"}, options.step,
                options.initialAccumulator),
      epsilon(options.epsilon) {
  require(epsilon >= 0 && options.initialAccumulator >= 0,
          "epsilon and initialAccumulator must be at least 0");
}

Optimizer::Update Adagrad::prepare(const Ops &ops, DType dtype) const {
  Output rate = readAs(ops, learningRate(), dtype);
  return [=, this](const Variable &variable, const SlicedGradient &sliced,
                   const std::vector<Variable> &slots) {
    const auto &[gradient, rows] = sliced;
    const Output &handle = slots[0].handle();
    if (!rows) {
      slots[0].assignAdd(gradient * gradient);
      variable.assignSub(rate * gradient / ops.Sqrt(slots[0].read() + epsilon));
      return;
    }
    ops.ResourceScatterAdd(handle, *rows, gradient * gradient);
    Output sum = ops.ResourceGather(handle, *rows, dtype);
    ops.ResourceScatterSub(variable.handle(), *rows,
                           rate * gradient / ops.Sqrt(sum + epsilon));
  };
}

} // namespace kiln
