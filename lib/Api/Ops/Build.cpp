#include "lib/Api/Ops/Build.h"

#include "lib/Model/Graph/Node.h"

#include "llvm/ADT/STLExtras.h"

namespace kiln::ops {
namespace {

/// The dtype for the numbers in `input`, which is declared as `declared`.
DType chooseDType(const TensorLike &input, const tf::ArgDef &declared,
                  const tf::OpDef &def, std::span<const InputRef> inputs,
                  std::span<const AttrRef> attrs) {
  DType natural = input.naturalDType();
  if (declared.isTypeList)
    return natural;
  std::optional<DType> usual =
      dtypeFromNumber(model::dataTypeNamed(declared.typeDefault));
  if (declared.typeAttr.empty())
    return usual.value_or(natural);
  for (auto [other, given] : llvm::zip(def.inputs, inputs)) {
    if (other.typeAttr != declared.typeAttr)
      continue;
    for (const TensorLike &each : given.tensors) {
      if (std::optional<DType> dtype = each.dtype())
        return *dtype;
      natural = wider(natural, each.naturalDType());
    }
  }
  for (const AttrRef &attr : attrs)
    if (std::optional<DType> dtype = attr.dtypeFor(declared.typeAttr))
      return *dtype;
  return natural == DType::Int32 ? usual.value_or(natural) : natural;
}

} // namespace

InputRef::InputRef(const TensorLike &input) : tensors(&input, 1) {}
InputRef::InputRef(const TensorLikes &inputs) : tensors(inputs.items) {}

DType wider(DType a, DType b) {
  for (DType dtype : {DType::Float32, DType::Int64, DType::Int32})
    if (a == dtype || b == dtype)
      return dtype;
  return a;
}

std::optional<DType> AttrRef::dtypeFor(std::string_view attr) const {
  if (!value || name != attr)
    return std::nullopt;
  AttrValue given = read(value);
  const auto *dtype = std::get_if<DType>(&given);
  return dtype ? std::optional(*dtype) : std::nullopt;
}

Operation buildOp(const Ops &ops, const char *type,
                  std::initializer_list<InputRef> inputs,
                  std::initializer_list<AttrRef> attrs) {
  OperationBuilder builder = ops.opBuilder(type);
  for (auto [number, input] : llvm::enumerate(inputs)) {
    std::vector<Output> tensors;
    tensors.reserve(input.tensors.size());
    for (const TensorLike &each : input.tensors) {
      if (const Output *tensor = each.output()) {
        tensors.push_back(*tensor);
        continue;
      }
      const tf::OpDef &def = *tf::findOpDef(type);
      // The name is for the op, and not for its constants.
      tensors.push_back(
          each.toOutput(ops.withName(""), chooseDType(each, def.inputs[number],
                                                      def, inputs, attrs)));
    }
    builder.addInputList(std::move(tensors));
  }
  for (const AttrRef &attr : attrs)
    attr.setOn(builder);
  return builder.build();
}

Output onlyOutput(const Operation &op, int declaredIndex) {
  return declaredIndex ? op.outputList(declaredIndex).front() : op.output(0);
}

} // namespace kiln::ops
