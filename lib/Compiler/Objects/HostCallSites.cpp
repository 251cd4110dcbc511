#include "lib/Compiler/Objects/HostCallSites.h"

#include "dialects/tf/TF.h"
#include "lib/Compiler/Import/Constants.h"

using namespace mlir;

namespace kiln::compiler {
namespace {

using MaybeValue = std::optional<runtime::HostSite::Value>;

MaybeValue convertType(Type type) {
  if (auto tensor = dyn_cast<TensorType>(type)) {
    if (!tensor.hasRank())
      return std::optional<Shape>();
    Shape shape = tensor.getShape();
    std::ranges::replace(shape, ShapedType::kDynamic, -1);
    return std::optional(shape);
  }
  std::optional<DType> dtype = tf::dtypeOf(type);
  return dtype ? MaybeValue(*dtype) : std::nullopt;
}

template <typename T> MaybeValue listOf(ArrayRef<MaybeValue> items) {
  std::vector<T> list;
  for (const MaybeValue &item : items) {
    if (!item || !std::holds_alternative<T>(*item))
      return std::nullopt;
    list.push_back(std::get<T>(*item));
  }
  return list;
}

/// An empty list has no kind, so it is left out.
MaybeValue convertList(ArrayRef<MaybeValue> items) {
  if (items.empty())
    return std::nullopt;
  if (MaybeValue texts = listOf<std::string>(items))
    return texts;
  if (MaybeValue dtypes = listOf<DType>(items))
    return dtypes;
  return listOf<std::optional<Shape>>(items);
}

/// Nothing, for a kind of attribute that host calls do not take.
MaybeValue convert(Attribute attribute) {
  return TypeSwitch<Attribute, MaybeValue>(attribute)
      .Case([](BoolAttr flag) { return flag.getValue(); })
      .Case(
          [](IntegerAttr integer) { return integer.getValue().getSExtValue(); })
      .Case([](FloatAttr real) { return real.getValueAsDouble(); })
      .Case([](StringAttr text) { return text.str(); })
      .Case([](TypeAttr type) { return convertType(type.getValue()); })
      .Case([](DenseI64ArrayAttr list) { return list.asArrayRef().vec(); })
      .Case([](DenseF32ArrayAttr list) {
        return std::vector<double>(list.asArrayRef().begin(),
                                   list.asArrayRef().end());
      })
      .Case([](ArrayAttr list) {
        return convertList(llvm::map_to_vector<4>(list, convert));
      })
      .Case([](ElementsAttr elements) { return import::toTensor(elements); })
      .Default(std::nullopt);
}

} // namespace

runtime::HostSite siteOf(exec::HostCallOp op) {
  runtime::HostSite site{op.getCallee().str(), op.getNode().str()};
  for (NamedAttribute each : op.getSettings())
    if (MaybeValue value = convert(each.getValue()))
      site.attributes.push_back({each.getName().str(), std::move(*value)});
  for (Type type : op.getSignature().getResults())
    site.resultTypes.push_back(tf::dtypeOf(type).value_or(DType::Float32));
  return site;
}

} // namespace kiln::compiler
