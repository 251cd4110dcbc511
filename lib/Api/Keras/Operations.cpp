#include "lib/Api/Keras/Operations.h"

#include "lib/Api/Keras/Tensors.h"

namespace kiln::keras {
namespace {

void refuseUnasked(const Call &call) {
  auto check = [&](llvm::StringRef name, const Value &value) {
    bool isOff =
        value.isNull() || (value.constant.isFlag() && !value.constant.flag());
    if (!isOff && name != "name" && name != "dtype" &&
        !call.asked.contains(name))
      throw Error(Code::Unimplemented,
                  "its argument '" + name.str() + "' is not supported");
  };
  for (const auto &[name, value] : call.keywords)
    check(name, value);
  if (call.isKeras3())
    for (llvm::StringRef name : call.config.keys())
      check(name, Value(call.config[name]));
}

/// Floats outrank integers, which outrank booleans. A constant takes the width
/// of a tensor of its own sort.
auto rankInPromotion(const Output &x, bool isConstant) {
  DType dtype = *x.dtype();
  return std::tuple(isFloat(dtype), dtype != DType::Bool, !isConstant,
                    sizeOf(dtype));
}

} // namespace

void addOperation(Kinds &kinds, std::initializer_list<const char *> names,
                  const std::function<Value(const Call &)> &apply) {
  Kind kind{[apply](Call &call) {
    Value result = apply(call);
    refuseUnasked(call);
    // Keras 2 lets a mask through them.
    if (!call.isKeras3() && result.tensor && call.arguments.front().tensor)
      result.mask = call.mask();
    return result;
  }};
  for (const char *name : names)
    kinds[std::string("op ") + name] = kind;
}

Output tensorOf(const Call &call, const Value &value,
                std::optional<DType> dtype) {
  if (value.tensor)
    return dtype ? cast(*value.tensor, *dtype) : *value.tensor;
  if (!value.tensors().empty())
    return tensorOf(call, call.ops.Pack(promoted(call, value.items)), dtype);
  Tensor numbers = value.constant.tensor();
  DType natural = numbers.dtype() == DType::Bool ? DType::Bool
                  : numbers.dtype() == DType::Float64 && numbers.size()
                      ? DType::Float32
                      : DType::Int32;
  return cast(call.ops.Const(numbers), dtype.value_or(natural));
}

Output subject(const Call &call) {
  return tensorOf(call, call.argument(0, {"x", "a", "input", "input_tensor",
                                          "tensor", "features"}));
}

Outputs promoted(const Call &call, const std::vector<Value> &values) {
  if (values.empty())
    throw Error(Code::InvalidArgument, "it needs a list of tensors");
  std::map<std::tuple<bool, bool, bool, size_t>, DType> dtypes;
  for (const Value &value : values) {
    Output x = tensorOf(call, value);
    auto [entry, isNew] =
        dtypes.emplace(rankInPromotion(x, !value.tensor), *x.dtype());
    // Neither of two 16-bit floats holds the other.
    if (entry->second != *x.dtype() && isFloat(entry->second))
      dtypes.emplace(std::tuple(true, true, true, 4), DType::Float32);
  }
  Outputs all;
  for (const Value &value : values)
    all.push_back(tensorOf(call, value, dtypes.rbegin()->second));
  return all;
}

Output inexact(const Output &x) {
  return isFloat(*x.dtype()) ? x : cast(x, DType::Float32);
}

} // namespace kiln::keras
