#include "lib/Compiler/Lowering/Shared/Scatter.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// A matrix of indices, each row of which names a slice of a shape.
class Slices {
public:
  Slices(TensorBuilder &b, const Dims &whole, const Tensor &indices,
         const Dim &count, int64_t depth, BadIndices policy)
      : b(b), count(count), policy(policy) {
    if (depth > std::ssize(whole))
      b.fail("indices of shape ", indices.shape(),
             " have too many coordinates for shape ", whole);
    coordinates = b.reshape(indices, {count, depth});
    leading.assign(whole.begin(), whole.begin() + depth);
    shape.assign(whole.begin() + depth, whole.end());
    // A bad index is replaced by zero, so slice zero must exist if any slice is
    // visited.
    Dim exists = isNonZero(product(leading));
    if (policy == BadIndices::Fail)
      b.require(exists - isNonZero(count), "no index is inside shape ", whole);
    numVisited = policy == BadIndices::Fail ? count : count * exists;
  }

  /// The position of an element of a slice. `index` is the number of the slice
  /// followed by the position in it.
  Dims locate(Index index) const {
    Dims position;
    for (auto [axis, size] : llvm::enumerate(leading)) {
      Scalar given = coordinates({index.front(), static_cast<int64_t>(axis)});
      position.push_back(
          policy == BadIndices::Fail
              ? checkedIndex(b, given, size, index.front())
              : b.indexFrom(select(isWithin(b, given, size), given, 0)));
    }
    llvm::append_range(position, index.drop_front());
    return position;
  }

  /// False if the slice's index is out of range and the policy is to ignore it.
  Scalar isKept(const Dim &slice) const {
    Scalar kept = b.number(1, b.builder.getI1Type());
    if (policy == BadIndices::Ignore)
      for (auto [axis, size] : llvm::enumerate(leading))
        kept =
            kept &
            isWithin(b, coordinates({slice, static_cast<int64_t>(axis)}), size);
    return kept;
  }

  /// The shape of `first` slices, one after another.
  Dims stacked(const Dim &first) const {
    Dims result{first};
    result.append(shape);
    return result;
  }

  TensorBuilder &b;
  Dim count, numVisited;
  BadIndices policy;
  Tensor coordinates;
  Dims leading, shape;
};

Tensor scatterSlices(TensorBuilder &b, const Tensor &destination,
                     const Slices &slices, const Tensor &updates,
                     Combine combine) {
  Tensor stacked = b.reshape(updates, slices.stacked(slices.count));
  return b.scan(destination, slices.stacked(slices.numVisited),
                [&](Index index, ElementFn soFar) {
                  Dims target = slices.locate(index);
                  Scalar old = soFar(target);
                  Scalar updated =
                      combine(old, convert(stacked(index), old.dtype()));
                  return Update{target, select(slices.isKept(index.front()),
                                               updated, old)};
                });
}

void requireUpdates(TensorBuilder &b, const Tensor &destination,
                    const Tensor &indices, const Tensor &updates,
                    const Dims &expected) {
  b.requireSameShape(updates.shape(), expected, "updates of shape ",
                     updates.shape(), " do not fit indices of shape ",
                     indices.shape(), " into shape ", destination.shape());
}

int64_t depthOf(TensorBuilder &b, const Tensor &indices) {
  if (indices.rank() == 0)
    b.fail("the indices cannot be a scalar");
  return b.constant(indices.dim(-1), "the length of an index");
}

} // namespace

BadIndices badIndicesPolicy(StringRef name) {
  return name == "IGNORE" ? BadIndices::Ignore : BadIndices::Fail;
}

Scalar isWithin(TensorBuilder &b, const Scalar &index, const Dim &size) {
  Type i64 = b.builder.getI64Type();
  Scalar wide = convert(index, i64);
  return (wide >= 0) & (wide < b.scalar(size, i64));
}

Dim checkedIndex(TensorBuilder &b, const Scalar &index, const Dim &size,
                 const Dim &position) {
  Scalar wide = convert(index, b.builder.getI64Type());
  return b.indexFrom(
      b.check(isWithin(b, wide, size), wide,
              Message("index ", b.indexFrom(wide), " at position ", position,
                      " is outside [0, ", size, ")")));
}

Tensor widenToAdd(const Tensor &destination, const Tensor &indices,
                  const Tensor &updates) {
  constexpr int64_t kMaxElementsPerUpdate = 16;
  TensorBuilder &b = destination.builder();
  Type wide = b.accumulatorOf(destination.dtype(), indices.size());
  Dim work = updates.rank() ? updates.size() : indices.size();
  if (wide == destination.dtype() ||
      b.isNegative(kMaxElementsPerUpdate * work - destination.size()) == 1)
    return destination;
  return b.cast(destination, wide);
}

Tensor scatterRows(TensorBuilder &b, const Tensor &destination,
                   const Tensor &indices, const Tensor &updates,
                   Combine combine, BadIndices policy) {
  if (destination.rank() == 0)
    b.fail("a scalar has no rows to update");
  Slices slices(b, destination.shape(), indices, indices.size(), 1, policy);
  Dims expected = indices.shape();
  expected.append(slices.shape);
  Tensor all = updates.rank() == 0 ? b.broadcast(updates, expected) : updates;
  requireUpdates(b, destination, indices, all, expected);
  return scatterSlices(b, destination, slices, all, combine);
}

Tensor scatterNd(TensorBuilder &b, const Tensor &destination,
                 const Tensor &indices, const Tensor &updates, Combine combine,
                 BadIndices policy) {
  bool namesRows = indices.rank() == 1;
  int64_t depth = namesRows ? 1 : depthOf(b, indices);
  Dims expected(ArrayRef(indices.shape()).drop_back(!namesRows));
  Slices slices(b, destination.shape(), indices, product(expected), depth,
                policy);
  expected.append(slices.shape);
  requireUpdates(b, destination, indices, updates, expected);
  return scatterSlices(b, destination, slices, updates, combine);
}

Tensor gatherNd(TensorBuilder &b, const Tensor &params, const Tensor &indices,
                BadIndices policy) {
  int64_t depth = depthOf(b, indices);
  Dims shape(ArrayRef(indices.shape()).drop_back());
  Slices slices(b, params.shape(), indices, product(shape), depth, policy);
  b.require(slices.numVisited - slices.count, "no index is inside shape ",
            params.shape());
  shape.append(slices.shape);
  Tensor stacked =
      b.map(slices.stacked(slices.count), params.dtype(), [&](Index index) {
        Scalar element = params(slices.locate(index));
        return select(slices.isKept(index.front()), element, 0);
      });
  return b.reshape(stacked, shape);
}

} // namespace kiln::lowering
