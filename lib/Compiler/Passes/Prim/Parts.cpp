#include "lib/Compiler/Passes/Prim/Parts.h"

#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::transforms {
namespace {

std::optional<Part> throughView(const Part &part) {
  auto view = part.source.getDefiningOp<prim::MapOp>();
  prim::LoadOp load = view ? copiedBy(view) : nullptr;
  if (!load || view.getExtents() != ArrayRef<Dim>(prim::shapeOf(part.source)) ||
      load.getIndex().size() != prim::shapeOf(load.getSource()).size())
    return std::nullopt;
  Part inner{part.start, part.extents, load.getSource()};
  for (const Dim &position : load.getIndex()) {
    Part::Axis &axis = inner.axes.emplace_back(Part::Axis{position});
    int count = 0;
    for (auto [loop, outer] : llvm::zip(view.getLoopIndices(), part.axes)) {
      if (loop == 0 || !position.dependsOn(loop))
        continue;
      if (count++ || position.coefficientOf(loop) != 1)
        return std::nullopt;
      axis = {position - loop + outer.offset, outer.follows};
    }
  }
  return inner;
}

/// Only for a reshape that adds or removes axes of size one.
std::optional<Part> throughReshape(const Part &part) {
  auto reshape = part.source.getDefiningOp<prim::ReshapeOp>();
  if (!reshape)
    return std::nullopt;
  Dims outer = prim::shapeOf(part.source);
  Part inner{part.start, part.extents, reshape.getSource()};
  size_t next = 0;
  for (const Dim &size : prim::shapeOf(inner.source)) {
    if (size == 1) {
      inner.axes.emplace_back();
      continue;
    }
    while (next < outer.size() && outer[next] == 1)
      ++next;
    if (next == outer.size() || outer[next] != size)
      return std::nullopt;
    inner.axes.push_back(part.axes[next++]);
  }
  if (product(ArrayRef(outer).drop_front(next)) != 1)
    return std::nullopt;
  return inner;
}

/// What `part` takes from each source of a concatenation. Absent unless it is
/// known which sources those are.
std::optional<SmallVector<Part, 2>> throughConcatenation(const Part &part) {
  std::optional<Concatenation> joined = Concatenation::match(part.source);
  if (!joined)
    return std::nullopt;
  SmallVector<Part, 2> pieces;
  auto [offset, follows] = part.axes[joined->axis];
  Dim first = offset + (follows ? part.start[*follows] : 0);
  Dim last = first + (follows ? part.extents[*follows] : 1), end;
  for (Value source : joined->sources) {
    Dim begin = std::exchange(end, end + prim::shapeOf(source)[joined->axis]);
    Dim low = max(first, begin), length = min(last, end) - low;
    if (isNonNegative(-length))
      continue;
    if (follows ? !isNonNegative(length) : length != 1)
      return std::nullopt;
    Part &piece = pieces.emplace_back(part);
    piece.source = source;
    piece.axes[joined->axis].offset = offset - begin;
    if (follows) {
      piece.start[*follows] = low - offset;
      piece.extents[*follows] = length;
    }
  }
  return pieces;
}

} // namespace

std::optional<Concatenation> Concatenation::match(Value tensor) {
  constexpr size_t kMaxSources = 8;
  SmallVector<prim::ScatterOp> scatters;
  Dims shape = prim::shapeOf(tensor);
  for (; !tensor.getDefiningOp<prim::EmptyOp>();
       tensor = scatters.back().getDestination())
    if (!scatters.emplace_back(tensor.getDefiningOp<prim::ScatterOp>()) ||
        scatters.size() > kMaxSources)
      return std::nullopt;
  if (scatters.size() < 2 || scatters[0].getExtents().size() != shape.size())
    return std::nullopt;

  Concatenation found;
  while (found.axis < shape.size() &&
         scatters[0].getExtents()[found.axis] == shape[found.axis])
    ++found.axis;
  if (found.axis == shape.size())
    return std::nullopt;
  Dim end;
  for (prim::ScatterOp scatter : llvm::reverse(scatters)) {
    prim::LoadOp load = copiedBy(scatter);
    Dims index = scatter.getLoopIndices(), sizes = shape;
    if (!load || index.size() != shape.size() || load.getIndex() != index)
      return std::nullopt;
    sizes[found.axis] = scatter.getExtents()[found.axis];
    index[found.axis] += std::exchange(end, end + sizes[found.axis]);
    if (prim::shapeOf(load.getSource()) != sizes ||
        scatter.getExtents() != ArrayRef<Dim>(sizes) ||
        cast<prim::StoreOp>(scatter.getBlock().back()).getBoundExprs() != index)
      return std::nullopt;
    found.sources.push_back(load.getSource());
  }
  return end == shape[found.axis] ? std::optional(found) : std::nullopt;
}

Dims Part::indexAt(ArrayRef<Dim> position) const {
  return llvm::map_to_vector<4>(axes, [&](const Axis &axis) {
    return axis.offset + (axis.follows ? position[*axis.follows] : 0);
  });
}

Dims Part::positionOf(ArrayRef<Dim> index) const {
  Dims position = start;
  for (auto [axis, each] : llvm::zip_equal(axes, index))
    if (axis.follows)
      position[*axis.follows] = each - axis.offset;
  return position;
}

bool Part::isAllOfSource() const {
  Dims shape = prim::shapeOf(source), left = extents;
  for (auto [axis, size] : llvm::zip_equal(axes, shape))
    if (size != (axis.follows ? std::exchange(left[*axis.follows], 1) : 1))
      return false;
  return product(left) == 1;
}

bool Part::isInPlace() const {
  if (axes.size() != start.size() || indexAt(start) != start)
    return false;
  return llvm::all_of(llvm::seq(axes.size()), [&](size_t i) {
    std::optional<size_t> follows = axes[i].follows;
    return follows == i ||
           (extents[i] == 1 && (!follows || extents[*follows] == 1));
  });
}

Parts::Parts(Value whole) {
  Dims shape = prim::shapeOf(whole);
  Part all{Dims(shape.size()), shape, whole};
  for (size_t axis : llvm::seq(shape.size()))
    all.axes.push_back({0, axis});
  add(all);
}

void Parts::add(const Part &part) {
  if (--fuel > 0) {
    for (auto through : {throughView, throughReshape})
      if (std::optional<Part> inner = through(part))
        return add(*inner);
    if (auto pieces = throughConcatenation(part)) {
      joins.push_back(part);
      for (const Part &piece : *pieces)
        add(piece);
      return;
    }
  }
  leaves.push_back(part);
}

} // namespace kiln::transforms
