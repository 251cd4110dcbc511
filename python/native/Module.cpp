#include "python/native/Bindings.h"

#include <cstring>

namespace kiln::python {
namespace {

void raiseInPython(const Error &error) {
  // If Ctrl-C was the cause, this raises KeyboardInterrupt.
  if (error.code() == Code::Cancelled && PyErr_CheckSignals())
    return;
  nb::object type = nb::module_::import_("tfkiln.errors")
                        .attr("exception_type_from_error_code")(
                            static_cast<int>(error.code()));
  // A message may quote the bytes of a string tensor.
  nb::object message = nb::steal(PyUnicode_DecodeUTF8(
      error.what(), std::strlen(error.what()), "backslashreplace"));
  PyErr_SetObject(type.ptr(), type(nb::none(), nb::none(), message).ptr());
}

} // namespace

DType toDType(int number) {
  if (std::optional<DType> dtype = dtypeFromNumber(number))
    return *dtype;
  throw nb::type_error("a resource or a variant cannot be used here");
}

} // namespace kiln::python

NB_MODULE(_native, m) {
  using namespace kiln::python;
  // Programs keep tensors in globals, which Python need not destroy.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *) {
        try {
          std::rethrow_exception(thrown);
        } catch (const kiln::Error &error) {
          raiseInPython(error);
        }
      });
  m.attr("version") = KILN_VERSION;
  bindValues(m);
  bindOperations(m);
  bindEager(m);
  bindTraining(m);
  bindGraphs(m);
  bindFiles(m);
  bindInterrupts(m);
}
