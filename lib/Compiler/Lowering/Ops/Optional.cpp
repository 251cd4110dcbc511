#include "dialects/tf/OptionalOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

Compound makeOptional(TensorBuilder &b, bool hasValue, ValueRange components) {
  Compound optional{Compound::Optional, b.getAny(components)};
  optional.parts.insert(optional.parts.begin(),
                        b.full({}, b.builder.getI1Type(), hasValue));
  return optional;
}

std::vector<Lowered> partsOf(TensorBuilder &b, Value operand) {
  Lowered value = b.getAny(operand);
  if (!getIf(Compound::Optional, &value))
    b.fail("the input is not an optional");
  return std::get<Compound>(value).parts;
}

std::vector<Lowered> lowerGetValue(TensorBuilder &b,
                                   tf::OptionalGetValueOp op) {
  std::vector<Lowered> parts = partsOf(b, op.getOptional());
  b.require(b.dim(std::get<Tensor>(parts.front()), "a flag") - 1,
            "the optional has no value");
  parts.erase(parts.begin());
  if (!llvm::equal(parts, op.getResults(),
                   [](const Lowered &part, Value result) {
                     const auto *tensor = std::get_if<Tensor>(&part);
                     return tensor ? tensor->dtype() == dtypeOf(result)
                                   : isa<tf::VariantType>(dtypeOf(result)) ||
                                         getIf(Compound::AnyRank, &part);
                   }))
    b.fail("the optional does not hold values of these dtypes");
  return parts;
}

} // namespace

void addOptionalLowerings(Lowerings &lowerings) {
  lowerings.add<tf::FakeParamOp>(
      [](TensorBuilder &, auto) { return Absent(); });
  lowerings.add<tf::OptionalNoneOp, tf::OptionalFromValueOp>(
      [](TensorBuilder &b, Operation *op) {
        return makeOptional(b, isa<tf::OptionalFromValueOp>(op),
                            op->getOperands());
      });
  lowerings.add<tf::OptionalHasValueOp>([](TensorBuilder &b, auto op) {
    return partsOf(b, op.getOptional()).front();
  });
  lowerings.add<tf::OptionalGetValueOp>(lowerGetValue);
}

} // namespace kiln::lowering
