// Builds ops in any environment.

#include "python/native/Bindings.h"

#include "dialects/tf/OpDef.h"
#include "kiln/Operators.h"
#include "lib/Api/Graph/OperationImpl.h"
#include "lib/Model/Formats/TensorProto.h"

namespace kiln::python {
namespace {

template <typename T, typename Convert>
std::vector<T> toList(nb::handle items, Convert convert) {
  std::vector<T> list;
  for (nb::handle item : items)
    list.push_back(convert(item));
  return list;
}

/// `kind` is an enumerator of `tf::AttrDef::Kind`.
AttrValue toAttribute(std::string_view kind, nb::handle value) {
  auto integer = [](nb::handle x) { return nb::cast<int64_t>(x); };
  auto real = [](nb::handle x) {
    return static_cast<float>(nb::cast<double>(x));
  };
  auto text = [](nb::handle x) {
    return std::string(viewOf(nb::cast<nb::bytes>(x)));
  };
  auto type = [](nb::handle x) { return toDType(nb::cast<int>(x)); };
  auto shape = [](nb::handle x) {
    return toShape(nb::cast<std::optional<Shape>>(x));
  };
  auto function = [&](nb::handle x) { return FunctionName{text(x)}; };
  // clang-format off
  if (kind == "Bool")         return nb::cast<bool>(value);
  if (kind == "Int")          return integer(value);
  if (kind == "Float")        return real(value);
  if (kind == "String")       return text(value);
  if (kind == "Type")         return type(value);
  if (kind == "Shape")        return shape(value);
  if (kind == "Function")     return function(value);
  if (kind == "IntList")      return toList<int64_t>(value, integer);
  if (kind == "FloatList")    return toList<float>(value, real);
  if (kind == "StringList")   return toList<std::string>(value, text);
  if (kind == "TypeList")     return toList<DType>(value, type);
  if (kind == "ShapeList")    return toList<PartialShape>(value, shape);
  if (kind == "FunctionList") return toList<FunctionName>(value, function);
  // clang-format on
  return nb::cast<Tensor>(value);
}

Operation build(ExecutionEnvironment &environment, const std::string &type,
                const std::string &name, const nb::list &inputs,
                const nb::list &attrs,
                const std::vector<Operation> &predecessors) {
  OperationBuilder builder = environment.opBuilder(type, name);
  for (nb::handle input : inputs)
    if (nb::isinstance<nb::list>(input))
      builder.addInputList(nb::cast<std::vector<Output>>(input));
    else
      builder.addInput(nb::cast<const Output &>(input));
  for (nb::handle attr : attrs)
    builder.setAttr(nb::cast<std::string>(attr[0]),
                    toAttribute(nb::cast<std::string>(attr[1]), attr[2]));
  for (const Operation &predecessor : predecessors)
    builder.addControlInput(predecessor);
  // A pure op never blocks.
  if (const tf::OpDef *def = tf::findOpDef(type); !def || !def->isPure)
    return interruptibly([&] { return builder.build(); });
  Unlocked unlocked;
  return builder.build();
}

Operand toPosition(nb::handle position) {
  if (nb::isinstance<Output>(position))
    return nb::cast<Output>(position);
  return nb::cast<int64_t>(position);
}

Subscript toSubscript(nb::handle item) {
  if (item.is_none())
    return NewAxis();
  if (item.is(nb::ellipsis()))
    return Ellipsis();
  if (!nb::isinstance<nb::tuple>(item))
    return toPosition(item);
  auto bound = [&](int i) {
    return item[i].is_none() ? std::nullopt
                             : std::optional(toPosition(item[i]));
  };
  return Range{bound(0), bound(1), bound(2)};
}

void bindOperators(nb::module_ &m) {
  using Binary = Output (*)(const Operand &, const Operand &);
  const std::pair<const char *, Binary> operators[] = {
      {"add", kiln::operator+ },
       {"subtract", kiln::operator- },
        {"multiply", kiln::operator* },
         {"divide", kiln::operator/ },
          {"modulo", kiln::operator% }, {"floor_divide", floorDivide},
           {"power", kiln::pow},
           {"equal", kiln::operator== },
            {"not_equal", kiln::operator!= },
             {"less", kiln::operator<},
              {"less_equal", kiln::operator<= },
               {"greater", kiln::operator> },
                {"greater_equal", kiln::operator>= },
                 {"and_", kiln::operator& },
                  {"or_", kiln::operator| }, {"xor", kiln::operator^ } };
  for (auto [name, apply] : operators)
    m.def(
        name, [apply](const Output &x, const Output &y) { return apply(x, y); },
        WithoutGil());
  m.def("matmul", matmul, WithoutGil());
  m.def("negate", [](const Output &x) { return -x; }, WithoutGil());
  m.def("invert", [](const Output &x) { return ~x; }, WithoutGil());
  m.def("slice", [](const Output &x, const nb::list &items) {
    std::vector<Subscript> subscripts = toList<Subscript>(items, toSubscript);
    Unlocked unlocked;
    return slice(x, subscripts);
  });
}

uintptr_t identityOf(const Operation &op) {
  return reinterpret_cast<uintptr_t>(&op.impl());
}

/// An eager tensor may have to be waited for, and another's shape inferred.
std::optional<Shape> shapeOf(const Output &tensor) {
  Unlocked unlocked;
  return tensor.shape().sizes();
}

} // namespace

void bindOperations(nb::module_ &m) {
  nb::class_<Operation>(m, "Operation")
      .def_prop_ro("identity", identityOf)
      .def_prop_ro("name", &Operation::name)
      .def_prop_ro("type", &Operation::type)
      .def_prop_ro("num_outputs", &Operation::numOutputs)
      .def("output", &Operation::output)
      .def("output_list", &Operation::outputList);

  nb::class_<Output>(m, "Output")
      .def_prop_ro("identity",
                   [](const Output &self) {
                     return nb::make_tuple(identityOf(self.operation()),
                                           self.index());
                   })
      .def_prop_ro("operation",
                   [](const Output &self) { return self.operation(); })
      .def_prop_ro("name", &Output::name)
      // Unlike `Output::dtype`, this tells a resource from a variant.
      .def_prop_ro("dtype",
                   [](const Output &self) {
                     proto::DataType type = model::withoutRef(dataTypeOf(self));
                     std::optional<DType> stored = formats::findDType(type);
                     return stored ? static_cast<int>(*stored) : type;
                   })
      .def_prop_ro("shape", shapeOf)
      .def_prop_ro("device", &Output::device)
      .def_prop_ro("has_value", &Output::hasValue)
      .def("value", [](const Output &self, bool mayWait) {
        return mayWait ? interruptibly([&] { return self.tensor(); })
                       : self.tensor();
      });

  nb::class_<ExecutionEnvironment>(m, "Environment")
      .def("_build", build)
      // A constant neither compiles nor waits, so these keep the GIL.
      .def("_constant",
           [](ExecutionEnvironment &self, const Tensor &value,
              const std::string &name) {
             return self.opBuilder("Const", name)
                 .setAttr("value", value)
                 .build()
                 .output(0);
           })
      .def("_number",
           [](ExecutionEnvironment &self, nb::handle number, int dtype) {
             Operand operand = PyFloat_Check(number.ptr())
                                   ? Operand(nb::cast<double>(number))
                                   : Operand(nb::cast<int64_t>(number));
             return operand.toOutput(Ops(self), toDType(dtype));
           });

  using Scope = std::optional<DeviceScope>;
  struct Device {
    Scope scope;
  };
  nb::class_<Device>(m, "DeviceScope")
      .def(nb::init<>())
      .def("enter",
           [](Device &self, std::string name) {
             self.scope.emplace(std::move(name));
           })
      .def("exit", [](Device &self) { self.scope.reset(); });

  bindOperators(m);
}

} // namespace kiln::python
