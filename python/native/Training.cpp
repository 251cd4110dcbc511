// Tapes, custom gradients and optimisers.

#include "python/native/Bindings.h"

#include "kiln/Function.h"
#include "kiln/Optimizers.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>

namespace kiln::python {
namespace {

/// The weight decay, and the three bounds.
using Step = std::tuple<double, double, double, double>;

StepOptions toOptions(const Step &step) {
  auto [decay, norm, value, globalNorm] = step;
  return {decay, norm, value, globalNorm};
}

Outputs customGradient(const Outputs &results, const Outputs &sources,
                       nb::object backward) {
  // A tape may drop it on any thread, or as Python ends.
  std::shared_ptr<nb::object> held(new nb::object(std::move(backward)),
                                   [](nb::object *object) {
                                     if (!nb::is_alive())
                                       return;
                                     nb::gil_scoped_acquire locked;
                                     delete object;
                                   });
  Unlocked unlocked;
  return withGradient(results, sources, [held](const Outputs &upstream) {
    return callBack<Gradients>(*held, upstream);
  });
}

void bindTape(nb::module_ &m) {
  nb::class_<SlicedGradient>(m, "Gradient")
      .def(nb::init<Output, std::optional<Output>>(), nb::arg(),
           nb::arg().none())
      .def_prop_ro("values",
                   [](const SlicedGradient &self) { return self.values; })
      .def_prop_ro("rows",
                   [](const SlicedGradient &self) { return self.rows; });
  nb::class_<GradientTape>(m, "Tape")
      .def("__init__",
           [](GradientTape *self, bool isPersistent, bool watchesVariables) {
             new (self) GradientTape({isPersistent, watchesVariables});
           })
      .def("pause", &GradientTape::pause)
      .def("resume", &GradientTape::resume)
      .def("watch",
           [](GradientTape &self, const Output &source) { self.watch(source); })
      .def("watched_variables", &GradientTape::watchedVariables)
      .def("gradient",
           [](GradientTape &self, const Outputs &targets,
              const Gradients &weights, const Outputs &sources) {
             return interruptibly([&] {
               return self.slicedGradient(targets, weights,
                                          {sources.begin(), sources.end()});
             });
           })
      .def(
          "jacobian",
          [](GradientTape &self, const Output &target, const Outputs &sources) {
            return interruptibly([&] {
              return self.jacobian(target, {sources.begin(), sources.end()});
            });
          })
      .def("batch_jacobian",
           [](GradientTape &self, const Output &target, const Output &source) {
             return interruptibly(
                 [&] { return self.batchJacobian(target, source); });
           });
  m.def("with_gradient", customGradient);
}

void bindOptimizers(nb::module_ &m) {
  nb::class_<Optimizer>(m, "Optimizer")
      .def("apply_gradients", &Optimizer::applySlicedGradients, WithoutGil())
      .def("slots", &Optimizer::slots, WithoutGil())
      .def("variables", &Optimizer::variables, WithoutGil());
  nb::class_<SGD, Optimizer>(m, "SGD").def(
      "__init__", [](SGD *self, EagerSession &session, const Step &step,
                     double rate, double momentum, bool nesterov) {
        Unlocked unlocked;
        new (self) SGD(session, {rate, momentum, nesterov, toOptions(step)});
      });
  nb::class_<Adam, Optimizer>(m, "Adam").def(
      "__init__", [](Adam *self, EagerSession &session, const Step &step,
                     double rate, double beta1, double beta2, double epsilon) {
        Unlocked unlocked;
        new (self)
            Adam(session, {rate, beta1, beta2, epsilon, toOptions(step)});
      });
  nb::class_<RMSprop, Optimizer>(m, "RMSprop")
      .def("__init__", [](RMSprop *self, EagerSession &session,
                          const Step &step, double rate, double rho,
                          double momentum, double epsilon, bool centered) {
        Unlocked unlocked;
        new (self) RMSprop(
            session, {rate, rho, momentum, epsilon, centered, toOptions(step)});
      });
  nb::class_<Adagrad, Optimizer>(m, "Adagrad")
      .def("__init__", [](Adagrad *self, EagerSession &session,
                          const Step &step, double rate, double initial,
                          double epsilon) {
        Unlocked unlocked;
        new (self) Adagrad(session, {rate, initial, epsilon, toOptions(step)});
      });
}

} // namespace

void bindTraining(nb::module_ &m) {
  bindTape(m);
  bindOptimizers(m);
}

} // namespace kiln::python
