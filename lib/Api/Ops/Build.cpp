#include "lib/Api/Ops/Build.h"

namespace kiln::ops {

InputRef::InputRef(const Output &input) : tensors(&input, 1) {}
InputRef::InputRef(const std::vector<Output> &inputs) : tensors(inputs) {}

Operation buildOp(const Ops &ops, const char *type,
                  std::initializer_list<InputRef> inputs,
                  std::initializer_list<AttrRef> attrs) {
  OperationBuilder builder = ops.opBuilder(type);
  for (const InputRef &input : inputs)
    builder.addInputList({input.tensors.begin(), input.tensors.end()});
  for (const AttrRef &attr : attrs)
    attr.setOn(builder);
  return builder.build();
}

Output onlyOutput(const Operation &op, int declaredIndex) {
  return declaredIndex ? op.outputList(declaredIndex).front() : op.output(0);
}

} // namespace kiln::ops
