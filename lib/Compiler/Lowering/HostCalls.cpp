// The part of TensorBuilder that calls into lib/HostCalls.

#include "lib/Compiler/Lowering/TensorBuilder.h"

using namespace mlir;

namespace kiln::lowering {

SmallVector<Tensor> TensorBuilder::callHost(StringRef callee,
                                            ArrayRef<Tensor> inputs,
                                            ArrayRef<HostResult> results,
                                            ArrayRef<NamedAttribute> settings) {
  Dims unknown;
  SmallVector<Type> types;
  for (const HostResult &result : results) {
    Dims shape = result.shape;
    for (Dim &size : shape)
      if (size == kUnknownSize)
        size = unknown.emplace_back(symbols.newSize());
    types.push_back(makeType(shape, result.dtype));
  }
  NamedAttrList all(
      dyn_cast_or_null<DictionaryAttr>(step->getPropertiesAsAttribute()));
  for (NamedAttribute each : settings)
    all.set(each.getName(), each.getValue());
  auto operands = llvm::map_to_vector(inputs, std::mem_fn(&Tensor::value));
  auto call = exec::HostCallOp::create(
      builder, types, callee, tf::describe(current),
      step->hasTrait<tf::Stateless>(), all.getDictionary(builder.getContext()),
      unknown, builder.getFunctionType(ValueRange(operands).getTypes(), types),
      operands);
  return llvm::to_vector_of<Tensor>(llvm::map_range(
      call.getResults(), [&](Value value) { return Tensor(*this, value); }));
}

} // namespace kiln::lowering
