#include "lib/Api/Eager/Adjoint.h"
#include "lib/Api/Eager/Replay.h"
#include "lib/Api/Eager/Tape.h"
#include "lib/Api/Eager/ThreadState.h"
#include "lib/Api/Eager/TraceGraph.h"
#include "lib/Api/Eager/Traced.h"
#include "lib/Model/Formats/TensorProto.h"

#include "llvm/ADT/ScopeExit.h"

namespace kiln {
namespace {

PartialShape shapeOf(const TensorSpec &spec) {
  return spec.shape ? PartialShape(*spec.shape) : PartialShape::unknownRank();
}

} // namespace

namespace eager {

std::vector<Trace::Parameter>
parametersOf(const std::vector<TensorSpec> &specs) {
  std::vector<Trace::Parameter> parameters;
  parameters.reserve(specs.size());
  for (const TensorSpec &spec : specs)
    parameters.push_back(
        {spec.name, formats::toProto(*spec.dtype), shapeOf(spec)});
  return parameters;
}

ConcreteFunction Traced::record(const std::shared_ptr<Context> &context,
                                std::string name,
                                std::vector<TensorSpec> inputs,
                                const Function::Body &body) {
  auto recorded = Trace::ofFunction(
      context, parametersOf(inputs), [&](const Outputs &arguments) {
        Outputs results = body(arguments);
        for (const Output &result : results)
          if (!result.dtype())
            throw Error(Code::InvalidArgument,
                        "'" + name + "' returns the handle '" + result.name() +
                            "'; return what it holds");
        return results;
      });
  return ConcreteFunction(std::make_shared<Traced>(
      std::move(name), std::move(inputs), std::move(recorded)));
}

Traced::Traced(std::string name, std::vector<TensorSpec> inputs,
               std::shared_ptr<Trace> recorded)
    : name(std::move(name)), inputs(std::move(inputs)),
      trace(std::move(recorded)) {
  llvm::DenseSet<TensorId> seen;
  for (const Step &step : trace->steps)
    if (step.captured && seen.insert(idOf(*step.captured)).second)
      captures.push_back(*step.captured);
  Gate::Pass pass(trace->context->gate);
  trace->context->roster.enter(*this);
}

Traced::~Traced() { trace->context->roster.releaseAndLeave(*this); }

void Traced::release() {
  for (const auto &[device, plan] : std::exchange(plans, {}))
    trace->context->executor().plans.forget(keyFor(device));
}

Key Traced::keyFor(Device device) const {
  Key key;
  // The key of a fragment starts with its number of ops.
  key.add(size_t{0});
  key.add(this);
  key.add(device);
  return key;
}

execution::Plan &Traced::planFor(Device device) const {
  std::lock_guard lock(mutex);
  std::shared_ptr<execution::Plan> &plan = plans[device];
  if (!plan)
    plan = trace->context->executor().plans.get(keyFor(device), [&] {
      TraceWriter writer(TraceWriter::Purpose::Run);
      model::Request request = writer.add(*trace, inputs);
      execution::Task task =
          Executor::taskFor(std::move(writer.graph()), "eager code",
                            std::move(request), ShapePolicy::Auto, device);
      task.precision = trace->context->config.precision;
      return task;
    });
  return *plan;
}

std::shared_ptr<const TapedFunction>
Traced::tapedFor(const Outputs &all) const {
  std::vector<bool> wanted;
  for (const Output &input : all)
    wanted.push_back(isOnTape(input));
  std::lock_guard lock(mutex);
  if (!taped.contains(wanted)) {
    try {
      taped[wanted] = std::make_shared<TapedFunction>(*this, wanted);
    } catch (const Error &error) {
      if (error.code() != Code::Unimplemented)
        throw;
    }
  }
  return taped[wanted];
}

Outputs Traced::call(const Outputs &arguments) const {
  if (const Trace *outer = thisThread().trace) {
    outer->checkSession(*trace->context, name);
    return replay(*trace, arguments);
  }
  if (!isOnTape(arguments) && !isOnTape(captures))
    return run(arguments);
  Outputs all = arguments;
  llvm::append_range(all, captures);
  std::shared_ptr<const TapedFunction> pair =
      isOnOneTapeOnce(all) ? tapedFor(all) : nullptr;
  return pair ? pair->call(all) : replay(*trace, arguments);
}

Outputs Traced::run(const Outputs &arguments) const {
  Context &context = *trace->context;
  Gate::Pass pass(context.gate);
  context.synchronize();
  llvm::SmallVector<const Tensor *, 8> feeds;
  for (const Output &argument : arguments) {
    context.own(argument);
    feeds.push_back(&Input(argument).value());
  }
  Device device =
      context.placement.choose(name, graph::scopedDevice(), /*canUseGpu=*/true);
  execution::Plan &plan = planFor(device);
  context.placement.logExecution(name, device);
  Outputs results;
  for (Tensor &result : context.executor().run(plan, feeds))
    results.push_back(context.wrap(std::move(result), name, device));
  return results;
}

} // namespace eager

const std::vector<TensorSpec> &ConcreteFunction::inputs() const {
  return traced->inputs;
}

std::vector<TensorSpec> ConcreteFunction::outputs() const {
  std::vector<TensorSpec> specs;
  for (auto [step, index] : traced->trace->results) {
    const eager::Step &source = traced->trace->steps[step];
    specs.push_back({"output_" + std::to_string(specs.size()),
                     dtypeFromNumber(source.type(index)),
                     source.shapes[index].sizes()});
  }
  return specs;
}

Outputs ConcreteFunction::variables() const {
  eager::Gate::Pass pass(traced->trace->context->gate);
  Outputs handles;
  for (const Output &capture : traced->captures)
    if (const eager::Resource *resource = eager::resourceOf(capture);
        resource && resource->variable)
      handles.push_back(capture);
  return handles;
}

Outputs ConcreteFunction::call(const Outputs &arguments) const {
  if (arguments.size() != inputs().size())
    throw Error(Code::InvalidArgument, "'" + traced->name + "' takes " +
                                           std::to_string(inputs().size()) +
                                           " arguments, not " +
                                           std::to_string(arguments.size()));
  for (auto [argument, spec] : llvm::zip(arguments, inputs()))
    if (argument.dtype() != spec.dtype ||
        !argument.shape().isCompatibleWith(shapeOf(spec)))
      throw Error(Code::InvalidArgument,
                  "'" + traced->name + "' takes " + model::describeType(spec) +
                      " as '" + spec.name + "', not " +
                      (argument.dtype()
                           ? model::describeType({"", argument.dtype(),
                                                  argument.shape().sizes()})
                           : "a handle"));
  return traced->call(arguments);
}

struct Function::State {
  std::shared_ptr<eager::Context> context;
  Body body;
  FunctionOptions options;
  std::recursive_mutex mutex;
  /// A trace is absent while it is being recorded.
  llvm::StringMap<std::optional<ConcreteFunction>> traces;
  std::atomic<int> traceCount = 0;
};

Function::Function(EagerSession &session, Body body, FunctionOptions options)
    : state(std::make_shared<State>()) {
  state->context = eager::Context::of(session);
  state->body = std::move(body);
  state->options = std::move(options);
}

int Function::traceCount() const { return state->traceCount; }

ConcreteFunction Function::traceFor(const Outputs &arguments) const {
  if (state->options.inputSignature)
    return trace(*state->options.inputSignature);
  std::vector<TensorSpec> specs;
  specs.reserve(arguments.size());
  for (const Output &argument : arguments)
    specs.push_back({"", argument.dtype(), argument.shape().sizes()});
  return trace(std::move(specs));
}

ConcreteFunction Function::trace(std::vector<TensorSpec> inputs) const {
  state->context->gate.check();
  const std::string &name = state->options.name;
  eager::Key key;
  for (auto [i, input] : llvm::enumerate(inputs)) {
    if (input.name.empty())
      input.name = "input_" + std::to_string(i);
    if (!input.dtype)
      throw Error(
          Code::InvalidArgument,
          "'" + input.name + "' of '" + name +
              "' has no dtype; let the function capture a variable or a table");
    key.addText(input.name);
    key.add(*input.dtype);
    key.addText(toString(shapeOf(input)));
  }

  std::lock_guard lock(state->mutex);
  auto [entry, isNew] = state->traces.try_emplace(key.text());
  std::optional<ConcreteFunction> &function = entry->second;
  if (function)
    return *function;
  if (!isNew)
    throw Error(Code::Unimplemented,
                "'" + name + "' calls itself; use whileLoop");
  llvm::scope_exit forget([&] { state->traces.erase(key.text()); });
  for (auto [i, input] : llvm::enumerate(inputs))
    if (llvm::is_contained(model::namesOf(llvm::ArrayRef(inputs).take_front(i)),
                           input.name))
      throw Error(Code::InvalidArgument, "two inputs of '" + name +
                                             "' are named '" + input.name +
                                             "'");
  ++state->traceCount;
  function = eager::Traced::record(state->context, name, std::move(inputs),
                                   state->body);
  forget.release();
  return *function;
}

} // namespace kiln
