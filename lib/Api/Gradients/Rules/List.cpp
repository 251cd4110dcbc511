// The gradient of a list is a tensor with a row for each item. It may have more
// rows, so that a loop which has grown the list need not shrink that.

#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::gradients {
namespace {

/// For an op that has put `items` at `positions`, a vector.
Gradients unset(const Backward &b, const Output &positions, size_t items) {
  Output taken = b.ops.Gather(b.grad(), positions);
  Gradients gradients(b.inputs.size());
  gradients[0] = b.ops.TensorScatterUpdate(
      b.grad(), b.ops.ExpandDims(positions, 1), b.ops.ZerosLike(taken));
  gradients[items] = taken;
  return gradients;
}

Gradients unsetOne(const Backward &b, const Output &position, size_t item) {
  Gradients gradients = unset(b, b.ops.ExpandDims(position, 0), item);
  gradients[item] = b.ops.EnsureShape(
      b.ops.Squeeze(*gradients[item], {.squeeze_dims = Shape{0}}),
      b.input(item).shape());
  return gradients;
}

} // namespace

Output rowsFor(const Output &list, const Output &gradient) {
  return gradient[Range{0, Ops(gradient).TensorListLength(list)}];
}

void addListRules(Rules &rules) {
  rules["TensorListStack"] =
      byInput([](const Backward &b) { return b.grad(); });
  rules["TensorListFromTensor"] = byInput([](const Backward &b) {
    Output count = shapeOf(b.input(0)).before(1).scalar(b.ops);
    return b.ops.EnsureShape(b.grad()[Range{0, count}], b.input(0).shape());
  });
  rules["TensorListSetItem"] = [](const Backward &b) {
    return unsetOne(b, b.input(1), 2);
  };
  rules["TensorListPushBack"] = [](const Backward &b) {
    return unsetOne(b, b.ops.TensorListLength(b.input(0)), 1);
  };
  rules["TensorListScatterIntoExistingList"] = [](const Backward &b) {
    return unset(b, b.input(2), 1);
  };
  rules["TensorListScatterV2"] = byInput(
      [](const Backward &b) { return b.ops.Gather(b.grad(), b.input(1)); });
  rules["TensorListConcatV2"] = byInput([](const Backward &b) {
    Integers count = Integers::of(b.ops.TensorListLength(b.input(0)));
    return reshape(b.ops, b.grad(), {count, -1, shapeOf(b.output()).from(1)});
  });
}

} // namespace kiln::gradients
