// Sessions, variables and functions.

#include "python/native/Bindings.h"

#include "kiln/Function.h"
#include "lib/Api/Eager/Replay.h"
#include "lib/Api/Eager/ThreadState.h"

namespace kiln::python {
namespace {

void createSession(EagerSession *self, bool isAsync, int policy, int strategy,
                   int threads, bool allowSoftPlacement,
                   bool logDevicePlacement, std::optional<double> timeout,
                   std::vector<std::string> allowRead,
                   std::vector<std::string> allowWrite,
                   const std::string &precision) {
  EagerConfig config{.threads = threads,
                     .allowSoftPlacement = allowSoftPlacement,
                     .logDevicePlacement = logDevicePlacement,
                     .allowRead = std::move(allowRead),
                     .allowWrite = std::move(allowWrite),
                     .precision = precisionNamed(precision)};
  if (timeout)
    config.timeout = Milliseconds(*timeout);
  new (self) EagerSession(
      EagerSession::options()
          .async(isAsync)
          .devicePlacementPolicy(static_cast<DevicePlacementPolicy>(policy))
          .resourceCleanupStrategy(
              static_cast<ResourceCleanupStrategy>(strategy))
          .config(std::move(config))
          .build());
}

void closeSession(EagerSession &session, bool onlyEffects) {
  using Extent = eager::Queue::Extent;
  Unlocked unlocked;
  if (std::optional<Error> error = eager::Context::of(session)->close(
          onlyEffects ? Extent::Effects : Extent::All))
    throw Error(*error);
}

void bindSession(nb::module_ &m) {
  nb::class_<EagerSession, ExecutionEnvironment>(m, "EagerSession")
      .def("__init__", createSession)
      .def("_close", closeSession)
      .def("wait",
           [](EagerSession &self) { interruptibly([&] { self.wait(); }); })
      .def(
          "clear_error",
          [](EagerSession &self) { interruptibly([&] { self.clearError(); }); })
      .def("devices", &EagerSession::devices)
      .def("set_log_device_placement", &EagerSession::setLogDevicePlacement)
      .def("set_soft_placement", &EagerSession::setAllowSoftPlacement)
      .def("reset_random_streams", &EagerSession::resetRandomStreams,
           WithoutGil())
      .def("_statistics", [](const EagerSession &self) {
        EagerStatistics now = self.statistics();
        return nb::make_tuple(now.liveBytes, now.spareBytes, now.compilations,
                              now.compileTime.count(), now.kernels);
      });
}

void bindVariable(nb::module_ &m) {
  nb::class_<Variable> variable(m, "Variable");
  variable
      .def("__init__",
           [](Variable *self, const Output &initial, std::string name,
              bool isTrainable, bool hasShape, std::optional<Shape> shape) {
             VariableOptions options{std::move(name), isTrainable};
             if (hasShape)
               options.shape = toShape(std::move(shape));
             Unlocked unlocked;
             new (self) Variable(initial, options);
           })
      .def_prop_ro("name", &Variable::name)
      .def_prop_ro("trainable", &Variable::trainable)
      .def_prop_ro(
          "dtype",
          [](const Variable &self) { return static_cast<int>(self.dtype()); })
      .def_prop_ro("shape",
                   [](const Variable &self) { return self.shape().sizes(); })
      .def_prop_ro("handle", [](const Variable &self) { return self.handle(); })
      .def_prop_ro("initializer",
                   [](const Variable &self) {
                     return self.hasInitializer()
                                ? std::optional(self.initializer())
                                : std::nullopt;
                   })
      .def_static(
          "of_handle",
          [](const Output &handle, std::optional<Operation> initializer) {
            return Variable::ofHandle(handle, std::move(initializer));
          },
          nb::arg("handle"), nb::arg("initializer") = nb::none())
      .def("read", &Variable::read, WithoutGil());
  for (auto [name, write] : {std::pair("assign", &Variable::assignOp),
                             {"assign_add", &Variable::assignAddOp},
                             {"assign_sub", &Variable::assignSubOp}})
    variable.def(
        name,
        [write](const Variable &self, const Output &value) {
          return (self.*write)(value);
        },
        WithoutGil());
}

Function::Body toBody(nb::handle callable) {
  return [callable](const Outputs &arguments) {
    return callBack<Outputs>(callable, arguments);
  };
}

struct Untraced {
  Untraced() { scope.emplace(nullptr); }
  std::optional<eager::RecorderScope> scope;
};

void bindFunctions(nb::module_ &m) {
  nb::class_<ConcreteFunction>(m, "ConcreteFunction")
      .def_prop_ro("inputs",
                   [](const ConcreteFunction &self) { return self.inputs(); })
      .def("outputs", &ConcreteFunction::outputs, WithoutGil())
      .def("variables", &ConcreteFunction::variables)
      .def("to_mlir", &ConcreteFunction::toMlir, WithoutGil())
      .def("to_graph_def",
           [](const ConcreteFunction &self) {
             std::string bytes = (Unlocked(), self.toGraphDef());
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("call", [](const ConcreteFunction &self, const Outputs &arguments) {
        return interruptibly([&] { return self.call(arguments); });
      });

  m.def(
      "trace",
      [](EagerSession &session, nb::handle body, std::string name,
         std::vector<TensorSpec> inputs) {
        return Function(session, toBody(body), {std::move(name)})
            .trace(std::move(inputs));
      },
      WithoutGil());
  nb::class_<Untraced>(m, "Untraced")
      .def(nb::init<>())
      .def("exit", [](Untraced &self) { self.scope.reset(); });
  m.def("evaluate", eager::evaluate, WithoutGil());
  m.def(
      "cond",
      [](const Output &predicate, nb::handle ifTrue, nb::handle ifFalse) {
        return cond(
            predicate, [&] { return callBack<Outputs>(ifTrue); },
            [&] { return callBack<Outputs>(ifFalse); });
      },
      WithoutGil());
  m.def(
      "while_loop",
      [](nb::handle test, nb::handle body, Outputs values,
         const std::vector<std::optional<Shape>> &invariants) {
        std::vector<PartialShape> shapes;
        std::ranges::transform(invariants, std::back_inserter(shapes), toShape);
        return whileLoop(
            [&](const Outputs &now) { return callBack<Output>(test, now); },
            toBody(body), std::move(values), shapes);
      },
      WithoutGil());
}

} // namespace

void bindEager(nb::module_ &m) {
  bindSession(m);
  bindVariable(m);
  bindFunctions(m);
}

} // namespace kiln::python
