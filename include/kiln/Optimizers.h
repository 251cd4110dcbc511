#pragma once

#include "kiln/Checkpoint.h"
#include "kiln/EagerSession.h"
#include "kiln/GradientTape.h"

#include <mutex>

namespace kiln {

/// What every optimiser can do around its updates. Zero turns a number off.
struct StepOptions {
  /// Each step first takes this times the learning rate off each variable.
  double weightDecay = 0;
  /// At most one: a bound on each gradient's norm, on each element, or on the
  /// norm of them all.
  double clipNorm = 0, clipValue = 0, globalClipNorm = 0;
};

/// Updates the variables of one session by their gradients, as Keras does, in
/// eager code or in a trace. Methods throw `Error`. Any number of threads may
/// call them at once, and the update of each variable by SGD or Adam is atomic.
///
///     Adam adam(session, {.learningRate = 0.01});
///     adam.minimize([&] { return ops.Square(w * x - y); }, {w});
class Optimizer {
public:
  Optimizer(const Optimizer &) = delete;
  Optimizer &operator=(const Optimizer &) = delete;
  virtual ~Optimizer() = default;

  /// Takes one step. A variable whose gradient is absent is left as it is, but
  /// there must be some gradient. One whose dtype or known shape does not fit
  /// gives InvalidArgument, and nothing changes.
  void applyGradients(const Gradients &gradients,
                      const std::vector<Variable> &variables);
  /// The same. Plain SGD and Adagrad then touch only the gradients' rows.
  void applySlicedGradients(SlicedGradients gradients,
                            const std::vector<Variable> &variables);

  /// Calls `loss` under a tape that watches `variables`, takes one step down
  /// its gradient, and returns what it returned.
  Output minimize(const std::function<Output()> &loss,
                  const std::vector<Variable> &variables);

  /// A float32 scalar. Assigning it affects the traces that already exist.
  const Variable &learningRate() const { return rate; }
  /// Has each step first assign `learningRate` the float32 that `schedule`
  /// gives for the count of earlier steps. Set it before the first step.
  using Schedule = std::function<Output(const Output &iterations)>;
  void setSchedule(Schedule given) { schedule = std::move(given); }
  /// An int64 scalar, which counts the steps.
  const Variable &iterations() const { return steps; }

  /// What it keeps for `variable`, such as its "momentum". Slots are created
  /// when they are first needed, here or by a step.
  NamedVariables slots(const Variable &variable);

  /// `iterations`, `learningRate`, and then the slots so far, oldest first.
  std::vector<Variable> variables() const;

  /// What a `Checkpoint` needs in order to resume training: `model`, and
  /// "optimizer/iterations", "optimizer/learning_rate" and "optimizer/KEY/SLOT"
  /// for each variable of `model` that is trainable or has slots.
  NamedVariables withState(NamedVariables model);

protected:
  /// Updates one variable, given its slots in the order of `slotNames`.
  using Update = std::function<void(const Variable &, const SlicedGradient &,
                                    const std::vector<Variable> &slots)>;

  Optimizer(EagerSession &session, double learningRate,
            std::vector<std::string> slotNames, StepOptions step = {},
            double initialSlot = 0);

  /// Builds what one step's updates of `dtype` share, such as a cast learning
  /// rate. `iterations` does not count that step yet.
  virtual Update prepare(const Ops &ops, DType dtype) const = 0;

private:
  struct Slots {
    Variable owner;
    std::vector<Variable> values;
  };

  std::vector<Variable> slotValues(const Variable &variable);
  bool hasSlots(const Variable &variable) const;

  Variable steps, rate;
  Ops ops{steps.handle()};
  std::vector<std::string> slotNames;
  StepOptions step;
  Schedule schedule;
  double initialSlot;
  mutable std::mutex mutex;
  std::vector<Slots> created;
  std::map<const Operation::Impl *, size_t> positions;
};

struct SGDOptions {
  double learningRate = 0.01;
  /// From 0 to 1. Unless it is 0, each variable has the slot "momentum".
  double momentum = 0;
  bool nesterov = false;
  StepOptions step = {};
};

/// Gradient descent.
class SGD final : public Optimizer {
public:
  explicit SGD(EagerSession &session, const SGDOptions &options = {});

private:
  Update prepare(const Ops &ops, DType dtype) const override;

  SGDOptions options;
};

struct AdamOptions {
  double learningRate = 0.001;
  /// At least 0, and below 1.
  double beta1 = 0.9, beta2 = 0.999;
  double epsilon = 1e-7;
  /// With a `weightDecay`, this is AdamW.
  StepOptions step = {};
};

/// Kingma and Ba's method. Its slots are "momentum" and "velocity".
class Adam final : public Optimizer {
public:
  explicit Adam(EagerSession &session, const AdamOptions &options = {});

private:
  Update prepare(const Ops &ops, DType dtype) const override;

  AdamOptions options;
};

struct RMSpropOptions {
  double learningRate = 0.001;
  /// From 0 to 1.
  double rho = 0.9, momentum = 0;
  double epsilon = 1e-7;
  bool centered = false;
  StepOptions step = {};
};

/// Its slots are "velocity" and, with the options that need them, "momentum"
/// and "average_gradient".
class RMSprop final : public Optimizer {
public:
  explicit RMSprop(EagerSession &session, const RMSpropOptions &options = {});

private:
  Update prepare(const Ops &ops, DType dtype) const override;

  RMSpropOptions options;
};

struct AdagradOptions {
  double learningRate = 0.001;
  double initialAccumulator = 0.1;
  double epsilon = 1e-7;
  StepOptions step = {};
};

/// Its slot is "accumulator".
class Adagrad final : public Optimizer {
public:
  explicit Adagrad(EagerSession &session, const AdagradOptions &options = {});

private:
  Update prepare(const Ops &ops, DType dtype) const override;

  double epsilon;
};

} // namespace kiln
