#include "dialects/tf/LayoutOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// The amounts by which a tensor is padded.
struct Padding {
  Padding(TensorBuilder &b, const Tensor &input, Value paddings) {
    Tensor amounts = b.get(paddings);
    b.requireSameShape(amounts.shape(), {input.rank(), 2}, "paddings of shape ",
                       amounts.shape(), " do not fit shape ", input.shape());
    Dims pairs = b.dims(b.reshape(amounts, {input.rank() * 2}));
    b.require(pairs, "paddings ", pairs, " cannot be negative");
    for (int64_t axis = 0; axis < input.rank(); ++axis) {
      before.push_back(b.toSize(pairs[2 * axis]));
      after.push_back(b.toSize(pairs[2 * axis + 1]));
      shape.push_back(before.back() + input.dim(axis) + after.back());
    }
  }

  Dims before, after, shape;
};

/// Pads with `value`, or with zeros if that is null.
Tensor pad(TensorBuilder &b, const Tensor &input, Value paddings,
           const Tensor &value) {
  Padding padding(b, input, paddings);
  return b.map(padding.shape, input.dtype(), [&](Index index) {
    Dims source, conditions;
    for (auto [position, before, size] :
         llvm::zip(index, padding.before, input.shape())) {
      source.push_back(position - before);
      conditions.append({source.back(), size - 1 - source.back()});
    }
    return value
               ? elementOr(input, source, conditions, value())
               : input.padded(source, conditions, numberAttr(input.dtype(), 0));
  });
}

/// One if the edge is left out of its reflection, and otherwise zero.
int64_t skippedIn(StringRef mode) { return mode == "REFLECT"; }

void requireReflection(TensorBuilder &b, const Dim &size, const Dim &before,
                       const Dim &after, int64_t skipped) {
  b.require(size - skipped - max(before, after), "an axis of size ", size,
            " cannot be padded by ", before, " and ", after);
}

Tensor lowerMirrorPad(TensorBuilder &b, tf::MirrorPadOp op) {
  Tensor input = b.get(op.getInput());
  int64_t skipped = skippedIn(op.getMode());
  Padding padding(b, input, op.getPaddings());
  for (auto [before, after, size] :
       llvm::zip(padding.before, padding.after, input.shape()))
    requireReflection(b, size, before, after, skipped);
  return b.map(padding.shape, input.dtype(), [&](Index index) {
    Dims source;
    for (auto [position, before, size] :
         llvm::zip(index, padding.before, input.shape())) {
      Dim x = position - before;
      source.push_back(
          min(max(x, skipped - 1 - x), 2 * size - 1 - skipped - x));
    }
    return input(source);
  });
}

/// Takes the padding off one axis, and adds it to the elements that it mirrors.
Tensor foldPadding(TensorBuilder &b, const Tensor &x, int64_t axis,
                   const Dim &before, const Dim &after, int64_t skipped) {
  Dim size = x.dim(axis) - before - after;
  requireReflection(b, size, before, after, skipped);
  Dims shape = x.shape();
  shape[axis] = b.toSize(size);
  return b.map(shape, x.dtype(), [&](Index index) {
    auto within = [&](const Dim &offset, const Dim &start, const Dim &length) {
      Dims source(index);
      source[axis] = start + offset;
      return x.padded(source, {offset, length - 1 - offset},
                      numberAttr(x.dtype(), 0));
    };
    const Dim &i = index[axis];
    return within(i, before, size) +
           within(before - 1 + skipped - i, 0, before) +
           within(size - 1 - skipped - i, before + size, after);
  });
}

Tensor lowerMirrorPadGrad(TensorBuilder &b, tf::MirrorPadGradOp op) {
  Tensor x = b.widen(b.get(op.getInput()));
  int64_t skipped = skippedIn(op.getMode());
  Padding padding(b, x, op.getPaddings());
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    if (padding.before[axis] != 0 || padding.after[axis] != 0)
      x = foldPadding(b, x, axis, padding.before[axis], padding.after[axis],
                      skipped);
  return b.cast(x, dtypeOf(op));
}

} // namespace

void addPaddingLowerings(Lowerings &lowerings) {
  lowerings.add<tf::MirrorPadOp>(lowerMirrorPad);
  lowerings.add<tf::PadOp>([](TensorBuilder &b, tf::PadOp op) {
    return pad(b, b.get(op.getInput()), op.getPaddings(), {});
  });
  lowerings.add<tf::PadV2Op>([](TensorBuilder &b, tf::PadV2Op op) {
    return pad(b, b.get(op.getInput()), op.getPaddings(),
               b.get(op.getConstantValues(), 0, "the value"));
  });
  lowerings.add<tf::MirrorPadGradOp>(lowerMirrorPadGrad);
}

} // namespace kiln::lowering
