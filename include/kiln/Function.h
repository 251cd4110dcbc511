#pragma once

#include "kiln/EagerSession.h"
#include "kiln/Graph.h"
#include "kiln/Variable.h"

namespace kiln {

namespace eager {
struct Traced;
} // namespace eager

using Outputs = std::vector<Output>;

/// One trace of a `Function`. It keeps the variables that it uses alive. Copies
/// are cheap, and any number of threads may use it at once.
class ConcreteFunction {
public:
  const std::vector<TensorSpec> &inputs() const;
  /// Named "output_0" and so on.
  std::vector<TensorSpec> outputs() const;
  /// The handles of the variables that it uses.
  Outputs variables() const;

  /// Runs it as one compiled program, and its gradient as another. Inside
  /// another trace, or for a persistent tape or several tapes, its ops are
  /// applied one by one.
  Outputs call(const Outputs &arguments) const;

  /// A module of the tf dialect, for `tf-opt`.
  std::string toMlir() const;
  /// Its ops as a serialised GraphDef, without the variables' values.
  std::string toGraphDef() const;
  /// Writes a frozen GraphDef, which has the variables' present values.
  void writeGraphDef(const std::string &path,
                     GraphFormat format = GraphFormat::Binary) const;

private:
  friend class Function;
  friend struct eager::Traced;
  explicit ConcreteFunction(std::shared_ptr<const eager::Traced> traced)
      : traced(std::move(traced)) {}

  std::shared_ptr<const eager::Traced> traced;
};

struct FunctionOptions {
  std::string name = "function";
  /// If given, there is one trace, which serves all the arguments that fit.
  std::optional<std::vector<TensorSpec>> inputSignature = {};
};

/// Traces a callable once for each list of argument dtypes and shapes, and runs
/// the trace in its place. While it is traced, the ops that its thread builds
/// in the session are recorded rather than run, so their results have shapes
/// but no values. Effects keep their order. Copies share their traces, and any
/// number of threads may use them at once.
class Function {
public:
  using Body = std::function<Outputs(const Outputs &)>;

  Function(EagerSession &session, Body body, FunctionOptions options = {});

  Outputs call(const Outputs &arguments) const {
    return traceFor(arguments).call(arguments);
  }
  ConcreteFunction traceFor(const Outputs &arguments) const;
  /// Each spec needs a dtype. One without a name is named "input_0" and so on.
  ConcreteFunction trace(std::vector<TensorSpec> inputs) const;
  /// How many times the callable has been traced.
  int traceCount() const;

private:
  struct State;
  std::shared_ptr<State> state;
};

/// A `Function` that is called as its callable is. That takes `Output`s, and
/// returns nothing, an `Output` or `Outputs`.
template <typename Result, typename... Parameters>
class TypedFunction : public Function {
public:
  TypedFunction(EagerSession &session,
                std::function<Result(Parameters...)> callable,
                FunctionOptions options)
      : Function(
            session,
            [callable = std::move(callable)](const Outputs &arguments) {
              return apply(callable, arguments,
                           std::index_sequence_for<Parameters...>());
            },
            std::move(options)) {}

  auto operator()(const std::decay_t<Parameters> &...arguments) const {
    Outputs results = call({arguments...});
    if constexpr (std::same_as<Result, Outputs>)
      return results;
    else if constexpr (!std::is_void_v<Result>)
      return results.front();
  }

private:
  template <size_t... I>
  static Outputs apply(const std::function<Result(Parameters...)> &callable,
                       const Outputs &arguments, std::index_sequence<I...>) {
    if (arguments.size() != sizeof...(I))
      throw Error(Code::InvalidArgument, "the function takes " +
                                             std::to_string(sizeof...(I)) +
                                             " arguments");
    if constexpr (std::is_void_v<Result>)
      return callable(arguments[I]...), Outputs();
    else
      return {callable(arguments[I]...)};
  }
};

///     auto step = function(session, [&](Output x) { return matmul(x, w); });
///     Output y = step(batch);
template <typename Callable>
auto function(EagerSession &session, Callable callable,
              FunctionOptions options = {}) {
  return TypedFunction(session, std::function(std::move(callable)),
                       std::move(options));
}

/// The same, in the default session.
template <typename Callable>
auto function(Callable callable, FunctionOptions options = {}) {
  return function(EagerSession::getDefault(), std::move(callable),
                  std::move(options));
}

/// Whether this thread is tracing a function.
bool isTracing();

/// Calls `action` as if this thread were not tracing, nor recording on any
/// tape. It is for state that a function creates when it is first traced.
void runEagerly(const std::function<void()> &action);

/// Calls one of two branches, or in a trace or a graph records both. They must
/// then return the same dtypes and ranks.
Outputs cond(const Output &predicate, const std::function<Outputs()> &ifTrue,
             const std::function<Outputs()> &ifFalse);

/// Replaces `values` by `body(values)` while `test(values)` holds. In a trace
/// or a graph, each value must keep its dtype, and fit its initial shape or, if
/// `shapes` is not empty, the one at its position there.
Outputs whileLoop(const std::function<Output(const Outputs &)> &test,
                  const Function::Body &body, Outputs values,
                  const std::vector<PartialShape> &shapes = {});

} // namespace kiln
