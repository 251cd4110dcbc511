// `tfkiln._native` mirrors the C++ API, and _native.pyi describes it. Whatever
// knows Python's habits, or TensorFlow's Python names, is written in Python.

#pragma once

#include "kiln/EagerSession.h"
#include "kiln/TensorSpec.h"
#include "runtime/StopScope.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <csignal>

namespace kiln::python {

namespace nb = nanobind;

void bindValues(nb::module_ &m);
void bindOperations(nb::module_ &m);
void bindEager(nb::module_ &m);
void bindTraining(nb::module_ &m);
void bindGraphs(nb::module_ &m);
void bindFiles(nb::module_ &m);
void bindInterrupts(nb::module_ &m);

/// While it lasts on the main thread, Ctrl-C stops a compilation, a long kernel
/// or a wait for a queue, unless the program handles that signal itself.
/// Listening takes two system calls, so it starts only when one of those does.
/// It is created with the GIL.
class Interruption final : runtime::StopScope {
public:
  Interruption();
  ~Interruption();

  /// Starts to listen. Ctrl-C then requests a stop of the result.
  const std::stop_token &listen();

private:
  void check() override;

  bool isEnabled;
  Interruption *enclosing = nullptr;
  std::stop_token token;
  struct sigaction displaced;
};

/// Lets other Python threads run while it lasts.
class Unlocked {
public:
  Unlocked() : thread(PyEval_SaveThread()) {}
  Unlocked(const Unlocked &) = delete;
  Unlocked &operator=(const Unlocked &) = delete;
  ~Unlocked();

  Interruption interruption;

private:
  PyThreadState *thread;
};

using WithoutGil = nb::call_guard<Unlocked>;

/// Calls `action` without the GIL, and lets Ctrl-C cancel all its eager work.
template <typename Action> auto interruptibly(Action action) {
  if (PyErr_CheckSignals())
    throw nb::python_error();
  Unlocked unlocked;
  CancellationScope scope(unlocked.interruption.listen());
  return action();
}

/// Calls Python from code that has released the GIL.
template <typename Result, typename... Arguments>
Result callBack(nb::handle callable, const Arguments &...arguments) {
  nb::gil_scoped_acquire locked;
  return nb::cast<Result>(
      callable(nb::cast(arguments, nb::rv_policy::copy)...));
}

// Dtypes cross as TensorFlow's numbers, and shapes as lists in which -1 is an
// unknown size, or as None if the rank is unknown.

DType toDType(int number);

inline PartialShape toShape(std::optional<Shape> sizes) {
  return sizes ? PartialShape(std::move(*sizes)) : PartialShape::unknownRank();
}

inline std::string_view viewOf(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}
inline nb::bytes toBytes(std::string_view text) {
  return nb::bytes(text.data(), text.size());
}

} // namespace kiln::python
