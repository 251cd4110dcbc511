// Moves the elements of a `Tensor` to and from NumPy and DLPack.

#include "python/native/Bindings.h"

#include "runtime/Borrowed.h"

#include <nanobind/ndarray.h>

#include <cstring>
#include <mutex>

namespace kiln::python {
namespace {

using Foreign = nb::ndarray<nb::ro, nb::device::cpu>;

std::optional<nb::dlpack::dtype> toDlpack(DType dtype) {
  using enum nb::dlpack::dtype_code;
  std::string_view name = nameOf(dtype);
  for (auto [prefix, code] : {std::pair("int", Int),
                              {"uint", UInt},
                              {"float", Float},
                              {"bfloat", Bfloat},
                              {"complex", Complex},
                              {"bool", Bool}})
    if (name.starts_with(prefix))
      return nb::dlpack::dtype{static_cast<uint8_t>(code),
                               static_cast<uint8_t>(sizeOf(dtype) * 8), 1};
  return std::nullopt;
}

DType fromDlpack(nb::dlpack::dtype wanted) {
  for (int number = 0; number <= static_cast<int>(DType::UInt64); ++number)
    if (auto dtype = dtypeFromNumber(number);
        dtype && toDlpack(*dtype) == wanted)
      return *dtype;
  throw nb::type_error("no dtype matches that of the DLPack tensor");
}

/// Releasing a foreign array needs the GIL. Any thread may drop the last use of
/// one, and under any lock, so the main thread does that later.
class Releases {
public:
  static void defer(const Foreign *array) {
    Releases &self = instance();
    std::scoped_lock lock(self.mutex);
    self.arrays.emplace_back(array);
    if (!self.isScheduled && Py_IsInitialized())
      self.isScheduled = Py_AddPendingCall(run, nullptr) == 0;
  }

  static int run(void *) {
    Releases &self = instance();
    std::vector<std::unique_ptr<const Foreign>> due;
    std::scoped_lock lock(self.mutex);
    due.swap(self.arrays);
    self.isScheduled = false;
    return 0;
  }

private:
  static Releases &instance() {
    static auto *releases = new Releases;
    return *releases;
  }

  std::mutex mutex;
  std::vector<std::unique_ptr<const Foreign>> arrays;
  bool isScheduled = false;
};

bool isDense(const Foreign &array) {
  int64_t step = 1;
  for (size_t axis = array.ndim(); axis--; step *= array.shape(axis))
    if (array.shape(axis) != 1 && array.stride(axis) != step)
      return false;
  return true;
}

/// Copies the part of `array` that starts at `from` and has the axes from
/// `axis` on. Returns the end of what it has written.
char *gather(const Foreign &array, size_t axis, const char *from, char *to) {
  auto bytes = static_cast<int64_t>(array.itemsize());
  if (axis == array.ndim())
    return std::copy_n(from, bytes, to);
  for (int64_t i = 0; i < array.shape_ptr()[axis]; ++i)
    to = gather(array, axis + 1, from + i * array.stride(axis) * bytes, to);
  return to;
}

Tensor share(const Foreign &array) {
  // The main thread may be busy for a long time.
  Releases::run(nullptr);
  DType dtype = fromDlpack(array.dtype());
  Shape shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  if (array.size() && isDense(array)) {
    std::shared_ptr<const Foreign> owner(new Foreign(array), Releases::defer);
    return Tensor::wrap(dtype, std::move(shape),
                        {array.data(), runtime::Borrowed{std::move(owner)}});
  }
  Tensor tensor(dtype, std::move(shape));
  if (tensor.size())
    gather(array, 0, static_cast<const char *>(array.data()),
           static_cast<char *>(tensor.mutableData()));
  return tensor;
}

Tensor copy(int dtype, nb::handle array) {
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_STRIDES))
    throw nb::python_error();
  std::unique_ptr<Py_buffer, void (*)(Py_buffer *)> release(&view,
                                                            PyBuffer_Release);
  Tensor tensor(toDType(dtype), Shape(view.shape, view.shape + view.ndim));
  if (!PyBuffer_IsContiguous(&view, 'C') || tensor.dtype() == DType::String ||
      view.len != tensor.byteSize())
    throw nb::value_error("the array is not dense, or is not of that dtype");
  if (view.len)
    std::memcpy(tensor.mutableData(), view.buf, view.len);
  return tensor;
}

Tensor fromStrings(Shape shape, const nb::list &items) {
  std::vector<std::string> strings;
  for (nb::handle item : items)
    strings.emplace_back(viewOf(nb::cast<nb::bytes>(item)));
  return Tensor::of(std::move(shape), strings);
}

/// An array that keeps the elements alive, and presents them as `dtype`.
template <typename... Traits>
nb::object expose(const Tensor &tensor, DType dtype) {
  std::optional<nb::dlpack::dtype> element = toDlpack(dtype);
  if (!element)
    throw nb::type_error("the memory of a string tensor cannot be shared");
  auto *kept = new Tensor(tensor);
  nb::capsule owner(
      kept, [](void *held) noexcept { delete static_cast<Tensor *>(held); });
  std::vector<size_t> sizes(tensor.shape().begin(), tensor.shape().end());
  return nb::cast(nb::ndarray<Traits...>(
      const_cast<void *>(kept->data()), sizes.size(), sizes.data(), owner,
      nullptr, *element, nb::device::cpu::value));
}

nb::object toArray(Tensor &tensor, bool isWritable) {
  // NumPy has no bfloat16 of its own.
  DType dtype =
      tensor.dtype() == DType::BFloat16 ? DType::UInt16 : tensor.dtype();
  if (!isWritable)
    return expose<nb::numpy, nb::ro>(tensor, dtype);
  tensor.mutableData();
  return expose<nb::numpy>(tensor, dtype);
}

/// Says that the consumer of a versioned capsule has the memory to itself,
/// which nanobind has no way to.
void markCopied(nb::handle capsule) {
  /// The start of DLPack's `DLManagedTensorVersioned`.
  struct Header {
    uint32_t major, minor;
    void *context, (*deleter)(Header *);
    uint64_t flags;
  };
  constexpr uint64_t kIsCopied = 1 << 1;
  void *header = nb::cast<nb::capsule>(capsule).data("dltensor_versioned");
  static_cast<Header *>(header)->flags |= kIsCopied;
}

/// Only a versioned capsule can say that shared memory is read-only.
nb::object toCapsule(const Tensor &shared, bool isVersioned, bool copies) {
  Tensor tensor = shared;
  if (copies)
    tensor.mutableData();
  if (!isVersioned)
    return expose<>(tensor, tensor.dtype());
  nb::object array =
      copies ? expose<nb::array_api>(tensor, tensor.dtype())
             : expose<nb::array_api, nb::ro>(tensor, tensor.dtype());
  nb::object capsule =
      array.attr("__dlpack__")(nb::arg("max_version") = nb::make_tuple(1, 0));
  if (copies)
    markCopied(capsule);
  return capsule;
}

} // namespace

void bindValues(nb::module_ &m) {
  nb::class_<Tensor>(m, "Value")
      .def_static("copy", copy)
      .def_static("share", share)
      .def_static("of_strings", fromStrings)
      .def_prop_ro(
          "dtype",
          [](const Tensor &self) { return static_cast<int>(self.dtype()); })
      .def_prop_ro("shape", &Tensor::shape)
      .def("array", toArray)
      .def("capsule", toCapsule)
      .def("strings", [](const Tensor &self) {
        nb::list items;
        for (const std::string &item : self.values<std::string>())
          items.append(toBytes(item));
        return items;
      });

  nb::class_<TensorSpec>(m, "Spec")
      .def("__init__",
           [](TensorSpec *self, std::string name, int dtype,
              std::optional<Shape> shape) {
             new (self)
                 TensorSpec{std::move(name), toDType(dtype), std::move(shape)};
           })
      .def_ro("name", &TensorSpec::name)
      .def_prop_ro("dtype",
                   [](const TensorSpec &self) {
                     return self.dtype ? static_cast<int>(*self.dtype) : 0;
                   })
      .def_ro("shape", &TensorSpec::shape);
}

} // namespace kiln::python
