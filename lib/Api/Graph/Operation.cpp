#include "lib/Api/Graph/OperationImpl.h"

#include "lib/Model/Formats/TensorProto.h"

#include <numeric>

namespace kiln {
namespace {

void checkIndex(const Operation &op, int index, size_t count) {
  if (index < 0 || index >= count)
    throw Error(Code::OutOfRange, "node '" + op.name() + "' (" + op.type() +
                                      "): it has no output " +
                                      std::to_string(index));
}

} // namespace

graph::Results::Results(const proto::NodeDef &node,
                        const model::Library &library) {
  if (const proto::FunctionDef *callee = library.find(node.op())) {
    types = model::dataTypesOf(callee->signature().output_arg());
    counts.assign(types.size(), 1);
    return;
  }
  const tf::OpDef *def = tf::findOpDef(node.op());
  if (!def)
    throw Error(Code::Unimplemented, "unsupported op: " + node.op());
  for (const tf::ArgDef &output : def->outputs) {
    model::DataTypes declared = model::dataTypesOf(node, output);
    types.append(declared);
    counts.push_back(declared.size());
  }
}

Tensor Operation::Impl::tensor(int) const {
  throw Error(
      Code::InvalidArgument,
      "'" + name() +
          "' is part of a graph, and has no value until a Session runs it");
}

const std::string &Operation::name() const { return state->name(); }
const std::string &Operation::type() const { return state->type(); }
int Operation::numOutputs() const { return state->results().types.size(); }

ExecutionEnvironment &Operation::environment() const {
  return state->environment();
}

Output Operation::output(int index) const {
  checkIndex(*this, index, numOutputs());
  return {*this, index};
}

std::vector<Output> Operation::outputList(int declaredIndex) const {
  llvm::ArrayRef<int> counts = state->results().counts;
  checkIndex(*this, declaredIndex, counts.size());
  int first = std::reduce(counts.begin(), counts.begin() + declaredIndex);
  std::vector<Output> outputs;
  outputs.reserve(counts[declaredIndex]);
  for (int i = 0; i < counts[declaredIndex]; ++i)
    outputs.push_back(output(first + i));
  return outputs;
}

std::string Output::name() const {
  return producer.name() + ":" + std::to_string(number);
}

std::optional<DType> Output::dtype() const {
  return formats::findDType(dataTypeOf(*this));
}

PartialShape Output::shape() const { return producer.impl().shape(number); }
std::string Output::device() const { return producer.impl().device(number); }
bool Output::hasValue() const { return producer.impl().hasValue(); }
Tensor Output::tensor() const { return producer.impl().tensor(number); }

Tensor Output::singleElement() const {
  Tensor value = tensor();
  if (value.size() != 1)
    throw Error(Code::InvalidArgument, "a tensor of shape " +
                                           toString(value.shape()) +
                                           " is not a single element");
  return value;
}

} // namespace kiln
