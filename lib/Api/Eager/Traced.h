#pragma once

#include "lib/Api/Eager/Trace.h"

namespace kiln::eager {

class TapedFunction;

std::vector<Trace::Parameter>
parametersOf(const std::vector<TensorSpec> &specs);

/// The contents of a `ConcreteFunction`.
struct Traced final : Owned {
  Traced(std::string name, std::vector<TensorSpec> inputs,
         std::shared_ptr<Trace> trace);
  Traced(const Traced &) = delete;
  Traced &operator=(const Traced &) = delete;
  ~Traced();

  static const Traced &of(const ConcreteFunction &function) {
    return *function.traced;
  }

  /// Traces `body`.
  static ConcreteFunction record(const std::shared_ptr<Context> &context,
                                 std::string name,
                                 std::vector<TensorSpec> inputs,
                                 const Function::Body &body);

  /// As `ConcreteFunction::call`, but checks nothing.
  Outputs call(const Outputs &arguments) const;
  /// Runs it as one program, which is made on the first call.
  Outputs run(const Outputs &arguments) const;
  void release() override;

  const std::string name;
  const std::vector<TensorSpec> inputs;
  const std::shared_ptr<Trace> trace;
  /// The eager tensors and handles that it uses.
  Outputs captures;

private:
  Key keyFor(Device device) const;
  execution::Plan &planFor(Device device) const;
  /// Null if some gradient is missing, which only matters if it is asked for.
  std::shared_ptr<const TapedFunction> tapedFor(const Outputs &inputs) const;

  mutable std::mutex mutex;
  mutable std::map<std::vector<bool>, std::shared_ptr<const TapedFunction>>
      taped;
  /// A plan's graph names its streams of random numbers, so it is made once.
  mutable std::map<Device, std::shared_ptr<execution::Plan>> plans;
};

} // namespace kiln::eager
