#include "lib/Compiler/Lowering/StableHlo/Node.h"

#include "lib/Compiler/Lowering/Shared/SparseTensor.h"

using namespace mlir;

namespace kiln::lowering::hlo {

void Node::expect(bool holds) const {
  if (!holds)
    b.fail("its op ", op->getName().getStringRef(), " is malformed");
}

void Node::expectSizes(ArrayRef<Dim> conditions) const {
  b.require(conditions, "the sizes given to its op ",
            op->getName().getStringRef(), " do not fit");
}

Dims Node::expectShape(const Dims &x, const Dims &y) const {
  return b.requireSameShape(x, y, "shapes ", x, " and ", y, " meet in its op ",
                            op->getName().getStringRef());
}

const Tensor &Node::input(size_t number) const {
  expect(number < inputs.size());
  return inputs[number];
}

const Tensor &Node::input(size_t number, int64_t rank) const {
  expect(input(number).rank() == rank);
  return inputs[number];
}

RankedTensorType Node::type(size_t result) const {
  expect(result < op->getNumResults() &&
         isa<RankedTensorType>(op->getResultTypes()[result]));
  return cast<RankedTensorType>(op->getResultTypes()[result]);
}

Type Node::dtypeOf(Type declared) const {
  std::optional<DType> dtype = tf::dtypeOf(declared);
  expect(dtype.has_value());
  return tf::elementTypeOf(*dtype, b.builder.getContext());
}

Dims Node::shapeFrom(size_t number) const {
  if (number < inputs.size())
    return b.sizes(input(number, 1));
  expect(type().hasStaticShape());
  return llvm::to_vector_of<Dim, 4>(type().getShape());
}

int64_t Node::integer(StringRef name) const {
  return attribute<IntegerAttr>(name).getValue().getSExtValue();
}

int64_t Node::axis(StringRef name, int64_t rank) const {
  expectAxes(integer(name), rank);
  return integer(name);
}

Axes Node::integers(StringRef name) const {
  constexpr int64_t kMaxCount = 1024;
  if (!op->hasAttr(name))
    return {};
  auto list = attribute<DenseIntElementsAttr>(name);
  expect(list.size() <= kMaxCount);
  return llvm::map_to_vector<4>(
      list, [](const APInt &each) { return each.getSExtValue(); });
}

Dims Node::sizes(StringRef name, size_t count) const {
  Dims all = llvm::to_vector_of<Dim, 4>(integers(name));
  expect(all.size() == count);
  return all;
}

Axes Node::axes(StringRef name, int64_t rank) const {
  expectAxes(integers(name), rank);
  return integers(name);
}

void Node::expectAxes(ArrayRef<int64_t> axes, int64_t rank) const {
  for (int64_t each : axes)
    expect(each >= 0 && each < rank && llvm::count(axes, each) == 1);
}

Region &Node::region(size_t number) const {
  expect(number < op->getNumRegions());
  return op->getRegion(number);
}

Region &Node::function(Attribute name) const {
  auto text = dyn_cast<StringAttr>(name);
  Region *body = text ? frame.module.find(text) : nullptr;
  expect(body);
  return *body;
}

Scalar Node::apply(Region &region, ArrayRef<Scalar> arguments) const {
  Scalars results = evaluate(frame, region, arguments);
  expect(results.size() == 1);
  return results.front();
}

Tensors tensorsOf(ArrayRef<Lowered> values) {
  return llvm::map_to_vector(
      values, [](const Lowered &x) { return std::get<Tensor>(x); });
}

Axes otherAxes(int64_t rank, std::initializer_list<ArrayRef<int64_t>> lists) {
  Axes others = llvm::to_vector<4>(llvm::seq(rank));
  for (ArrayRef<int64_t> list : lists)
    for (int64_t axis : list)
      llvm::erase(others, axis);
  return others;
}

Dims pick(Index all, ArrayRef<int64_t> axes) {
  return llvm::map_to_vector<4>(axes, [&](int64_t axis) { return all[axis]; });
}

Tensor transposeBack(const Tensor &tensor, ArrayRef<int64_t> order) {
  Axes inverse(order.size());
  for (auto [i, axis] : llvm::enumerate(order))
    inverse[axis] = static_cast<int64_t>(i);
  return tensor.builder().transpose(tensor, inverse);
}

Tensor pad(const Tensor &tensor, const Tensor &value, const Dims &low,
           const Dims &high, const Dims &interior) {
  TensorBuilder &b = tensor.builder();
  Dims none(tensor.rank());
  if (low == none && high == none && interior == none)
    return tensor;
  return b.lowerAs("XlaPad",
                   {tensor, b.cast(value, tensor.dtype()), vectorOf(b, low),
                    vectorOf(b, high), vectorOf(b, interior)},
                   tensor.dtype())[0];
}

} // namespace kiln::lowering::hlo
