// Ops that make or rearrange tensors. A dynamic form has inputs where the plain
// one has attributes.

#include "lib/Compiler/Lowering/Shared/SparseTensor.h"
#include "lib/Compiler/Lowering/StableHlo/Node.h"

using namespace mlir;

namespace kiln::lowering::hlo {
namespace {

/// A number for each axis of the first input.
Dims perAxis(const Node &n, StringRef attribute, size_t input) {
  size_t rank = n.input(0).rank();
  if (n.op->hasAttr(attribute))
    return n.sizes(attribute, rank);
  Dims numbers = n.b.dims(n.input(input, 1));
  n.expect(numbers.size() == rank);
  return numbers;
}

Tensor lowerConstant(const Node &n) {
  constexpr int64_t kMaxRepeats = 1024;
  auto value = n.attribute<DenseElementsAttr>("value");
  auto as = [&](ArrayRef<int64_t> shape) {
    return n.b.constant(DenseElementsAttr::getFromRawBuffer(
        RankedTensorType::get(shape, n.dtypeOf(value.getType())),
        value.getRawData()));
  };
  n.expect(value.getType() == n.type());
  return value.isSplat() && value.size() > kMaxRepeats
             ? n.b.broadcast(as({}), n.shapeFrom(0))
             : as(value.getType().getShape());
}

Tensor lowerIota(const Node &n) {
  Dims shape = n.shapeFrom(0);
  int64_t axis = n.axis("iota_dimension", std::ssize(shape));
  return n.b.map(shape, n.dtype(),
                 [&](Index i) { return n.b.scalar(i[axis], n.dtype()); });
}

Tensor lowerBroadcast(const Node &n) {
  const Tensor &x = n.input(0);
  Dims shape = n.shapeFrom(1);
  Axes axes = n.axes("broadcast_dimensions", std::ssize(shape));
  n.expect(std::ssize(axes) == x.rank());
  Dims met = pick(shape, axes);
  n.expectShape(n.b.broadcastShapes(x.shape(), met), met);
  return n.b.map(shape, x.dtype(), [&](Index index) {
    return x(n.b.broadcastIndex(x.shape(), pick(index, axes), met));
  });
}

Tensor lowerReshape(const Node &n) {
  Dims shape = n.shapeFrom(1);
  n.expectShape({n.input(0).size()}, {product(shape)});
  return n.b.reshape(n.input(0), shape);
}

Tensor lowerTranspose(const Node &n) {
  Axes order = n.axes("permutation", n.input(0).rank());
  n.expect(std::ssize(order) == n.input(0).rank());
  return n.b.transpose(n.input(0), order);
}

Tensor lowerReverse(const Node &n) {
  Dims axes = llvm::to_vector_of<Dim, 4>(n.integers("dimensions"));
  return n.b.lowerAs("ReverseV2", {n.input(0), vectorOf(n.b, axes)},
                     n.dtype())[0];
}

Tensor lowerConcatenate(const Node &n) {
  for (const Tensor &input : n.inputs)
    n.expect(input.dtype() == n.dtype());
  return n.b.concat(n.inputs, n.axis("dimension", n.input(0).rank()));
}

Tensor lowerSlice(const Node &n) {
  const Tensor &x = n.input(0);
  Dims starts = perAxis(n, "start_indices", 1),
       limits = perAxis(n, "limit_indices", 2),
       strides = perAxis(n, "strides", 3), shape;
  for (auto [start, limit, stride, size] :
       llvm::zip(starts, limits, strides, x.shape())) {
    n.expectSizes({start, limit - start, size - limit, stride - 1});
    shape.push_back(n.b.toSize(ceilDiv(limit - start, stride)));
  }
  return n.b.map(shape, x.dtype(), [&](Index index) {
    Dims source;
    for (auto [position, start, stride] : llvm::zip(index, starts, strides))
      source.push_back(start + position * stride);
    return x(source);
  });
}

/// The scalar inputs from number `first` on, as one vector.
Tensor startsFrom(const Node &n, size_t first) {
  Dims starts;
  for (size_t i = first; i < n.inputs.size(); ++i)
    starts.push_back(n.b.dim(n.input(i), "an index"));
  return vectorOf(n.b, starts);
}

Tensors lowerDynamicSlice(const Node &n) {
  Dims shape = n.sizes("slice_sizes", n.input(0).rank());
  return n.b.lowerAs("XlaDynamicSlice",
                     {n.input(0), startsFrom(n, 1), vectorOf(n.b, shape)},
                     n.dtype());
}

Tensors lowerDynamicUpdateSlice(const Node &n) {
  return n.b.lowerAs("XlaDynamicUpdateSlice",
                     {n.input(0), n.input(1), startsFrom(n, 2)}, n.dtype());
}

Tensor lowerPad(const Node &n) {
  Dims low = perAxis(n, "edge_padding_low", 2),
       high = perAxis(n, "edge_padding_high", 3);
  return pad(n.input(0), n.input(1), low, high,
             perAxis(n, "interior_padding", 4));
}

} // namespace

void addLayoutRules(Rules &rules) {
  rules.add({"constant"}, lowerConstant);
  rules.add({"iota", "dynamic_iota"}, lowerIota);
  rules.add({"broadcast_in_dim", "dynamic_broadcast_in_dim"}, lowerBroadcast);
  rules.add({"reshape", "dynamic_reshape"}, lowerReshape);
  rules.add({"transpose"}, lowerTranspose);
  rules.add({"reverse"}, lowerReverse);
  rules.add({"concatenate"}, lowerConcatenate);
  rules.add({"slice", "real_dynamic_slice"}, lowerSlice);
  rules.add({"dynamic_slice"}, lowerDynamicSlice);
  rules.add({"dynamic_update_slice"}, lowerDynamicUpdateSlice);
  rules.add({"pad", "dynamic_pad"}, lowerPad);
  rules.add({"bitcast_convert"}, [](const Node &n) {
    n.expect(!n.input(0).dtype().isInteger(1) && !n.dtype().isInteger(1));
    return n.b.lowerAs("Bitcast", n.input(0), n.dtype());
  });
  rules.add({"get_dimension_size"}, [](const Node &n) {
    const Tensor &x = n.input(0);
    n.expect(n.dtype().isInteger(32));
    return n.b.fromSizes({x.dim(n.axis("dimension", x.rank()))}, {}, n.dtype());
  });
}

} // namespace kiln::lowering::hlo
