// Applying a layer, with the public op builders.

#pragma once

#include "kiln/Function.h"
#include "lib/Api/Keras/Layer.h"

#include "llvm/ADT/StringSet.h"

namespace kiln::keras {

/// An argument or a result: a tensor, a constant, or a list of values.
struct Value {
  Value() = default;
  Value(Output tensor, std::optional<Output> mask = {})
      : tensor(std::move(tensor)), mask(std::move(mask)) {}
  Value(std::vector<Value> items) : items(std::move(items)), isList(true) {}
  explicit Value(Config constant) : constant(constant) {}

  std::optional<Output> tensor;
  /// Which of the tensor's steps count. It lacks the tensor's last axis.
  std::optional<Output> mask;
  std::vector<Value> items;
  bool isList = false;
  /// What the description has in its place, unless it is a tensor.
  Config constant;

  bool isNull() const { return !tensor && !isList && !constant; }
  /// The tensors in it, with their masks.
  std::vector<Value> leaves() const;
  Outputs tensors() const;
  void forEachLeaf(llvm::function_ref<void(Value &)> visit);
};

using Keywords = std::map<std::string, Value>;

/// One application of a whole model.
class Run {
public:
  Run(ExecutionEnvironment &environment, Version version)
      : environment(environment), version(version) {}
  virtual ~Run() = default;

  /// Errors name the layer.
  Value apply(const Layer &layer, std::vector<Value> arguments,
              Keywords keywords, bool training);

  virtual Variable variableOf(const Weight &weight) = 0;
  /// A variable in which a stateful layer keeps its state. It starts as zeros.
  virtual Variable stateOf(const Layer &layer, size_t number, DType dtype,
                           const Shape &shape) = 0;

  /// Gives what `body` does, and lets it use lists, which a graph can have
  /// only inside a call. `anchor` is any tensor of the run.
  virtual Outputs asOneCall(const Output &anchor,
                            const std::function<Outputs()> &body) {
    return body();
  }

  ExecutionEnvironment &environment;
  const Version version;
  /// Tensors whose masks no later layer sees.
  Outputs unmasked;

protected:
  /// Gives what `call` does.
  virtual Value around(const Layer &layer, llvm::function_ref<Value()> call) {
    return call();
  }

private:
  int calls = 0;
};

/// One application of a layer.
class Call {
public:
  Run &run;
  const Layer &layer;
  const Config config;
  const Ops ops;
  std::vector<Value> arguments;
  Keywords keywords;
  bool training;
  /// The names that `argument` has been asked for.
  mutable llvm::StringSet<> asked = {};

  bool isKeras3() const { return run.version >= kKeras3; }
  /// Whether the model was saved by Keras 3.`minor` or later.
  bool isSince3(int minor) const { return run.version >= Version(3, minor); }

  /// By position or by any of its names, or else from the config of one of
  /// Keras 3's operations. It is null if it is absent.
  Value argument(size_t position,
                 std::initializer_list<const char *> names) const;
  Value keyword(const char *name) const { return argument(-1, {name}); }
  /// The tensors of the first argument. There are at least `count`.
  std::vector<Value> inputs(size_t count) const;
  /// The first of them, and its mask.
  Output input() const { return *inputs(1).front().tensor; }
  std::optional<Output> mask() const { return inputs(1).front().mask; }
  /// The same, in the dtype that the layer computes in, whatever it was.
  Output floats() const;
  DType dtype() const;

  /// In the dtype that the layer computes in, or in `as`.
  std::optional<Output> findWeight(llvm::StringRef role,
                                   llvm::StringRef place = "",
                                   std::optional<DType> as = {}) const;
  Output weight(llvm::StringRef role, llvm::StringRef place = "") const;
  const Weight *declared(llvm::StringRef role,
                         llvm::StringRef place = "") const;
  /// `x` plus the layer's bias, if it has one.
  Output biased(const Output &x, llvm::StringRef place = "") const;
  /// Applies what the config has under `key`.
  Output activated(const Output &x, const char *key = "activation") const;

  /// Applies a layer inside this one.
  Value apply(const Layer &inner, Value input, Keywords given = {}) const {
    return run.apply(inner, {std::move(input)}, std::move(given), training);
  }
};

} // namespace kiln::keras
