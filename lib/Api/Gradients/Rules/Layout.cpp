// Ops that reshape, rearrange, join, cut or pad whole tensors.

#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::gradients {
namespace {

Output restoreShape(const Backward &b) {
  return reshape(b.ops, b.grad(), shapeOf(b.input(0)));
}

Output transpose(const Backward &b) {
  Integers axes = range(rankOf(b.input(0)));
  return applyLike(
      b, b.op.type(),
      {b.grad(), axes.with(Integers::of(b.input(1)), axes).vector(b.ops)}, {});
}

/// Splits each axis into the copy and the position within it.
Output tile(const Backward &b) {
  Output pairs = columns(b.ops, Integers::of(b.input(1)), shapeOf(b.input(0)));
  return b.ops.Sum(reshape(b.ops, b.grad(), Integers::of(pairs)),
                   (range(rankOf(b.input(0))) * 2).vector(b.ops));
}

Output unpad(const Backward &b) {
  Integers before = Integers::of(b.input(1))[range(rankOf(b.input(0))) * 2];
  return b.ops.Slice(b.grad(), before.vector(b.ops),
                     shapeOf(b.input(0)).vector(b.ops));
}

Output slice(const Backward &b) {
  Integers before = Integers::of(b.input(1));
  return b.ops.Pad(b.grad(),
                   columns(b.ops, before,
                           shapeOf(b.input(0)) - before - shapeOf(b.output())));
}

/// The gradients of `parts`, which were joined along `axis`.
std::vector<Output> unjoin(const Backward &b, std::span<const Output> parts,
                           const Output &axis) {
  Integers along = Integers::of(axis);
  std::vector<Integers> sizes;
  for (const Output &part : parts)
    sizes.push_back(shapeOf(part)[along]);
  return b.ops.SplitV(b.grad(), Integers::join(sizes).vector(b.ops),
                      along.scalar(b.ops), std::ssize(parts));
}

Gradients concat(const Backward &b) {
  bool isAxisFirst = b.op.type() == "Concat";
  Gradients gradients(isAxisFirst);
  for (const Output &part :
       unjoin(b, b.inputs.subspan(isAxisFirst, b.inputs.size() - 1),
              isAxisFirst ? b.inputs.front() : b.inputs.back()))
    gradients.emplace_back(part);
  return gradients;
}

Output rejoin(const Backward &b, const Output &axis) {
  return b.upstream.size() == 1 ? b.grad()
                                : b.ops.ConcatV2(allGradients(b), axis);
}

void addShapes(Rules &rules) {
  rules["Reshape"] = rules["Squeeze"] = rules["ExpandDims"] =
      byInput(restoreShape);
  rules["BroadcastTo"] = byInput([](const Backward &b) {
    return unbroadcast(b.ops, b.grad(), b.input(0), b.output().shape());
  });
  rules["Fill"] = byInput(nullptr, [](const Backward &b) {
    return reshape(b.ops,
                   b.ops.Sum(b.grad(), range(rankOf(b.output())).vector(b.ops)),
                   shapeOf(b.input(1)));
  });
  rules["Tile"] = byInput(tile);
}

void addRearrangements(Rules &rules) {
  rules["Transpose"] = rules["ConjugateTranspose"] = byInput(transpose);
  rules["Roll"] = byInput([](const Backward &b) {
    return b.ops.Roll(b.grad(), -b.input(1), b.input(2));
  });
  for (const char *type : {"Reverse", "ReverseV2", "ReverseSequence"})
    addAdjoints(rules, type, type, {"seq_dim", "batch_dim"});
  addAdjoints(rules, "SpaceToBatchND", "BatchToSpaceND");
  addAdjoints(rules, "SpaceToBatch", "BatchToSpace", {"block_size"});
  addAdjoints(rules, "SpaceToDepth", "DepthToSpace",
              {"block_size", "data_format"});
}

void addJoins(Rules &rules) {
  rules["Concat"] = rules["ConcatV2"] = concat;
  rules["Split"] =
      byInput(nullptr, [](const Backward &b) { return rejoin(b, b.input(0)); });
  rules["SplitV"] =
      byInput([](const Backward &b) { return rejoin(b, b.input(2)); });
  rules["Pack"] = [](const Backward &b) {
    std::vector<Output> parts = b.ops.Unpack(
        b.grad(), std::ssize(b.inputs), {.axis = b.attr<int64_t>("axis", 0)});
    return Gradients(parts.begin(), parts.end());
  };
  rules["Unpack"] = byInput([](const Backward &b) {
    return b.ops.Pack(allGradients(b), {.axis = b.attr<int64_t>("axis", 0)});
  });
}

/// Applies an op to the strided slice that inputs 1 to 3 describe.
Output onSlice(const Backward &b, const char *type, const Output &whole,
               const Gradient &part = {}) {
  std::vector<Output> inputs{whole, b.input(1), b.input(2), b.input(3)};
  if (part)
    inputs.push_back(*part);
  return applyLike(b, type, inputs,
                   {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask",
                    "shrink_axis_mask"});
}

void addSlices(Rules &rules) {
  rules["Pad"] = rules["PadV2"] = byInput(unpad);
  addAdjoints(rules, "MirrorPad", "MirrorPadGrad", {"mode"});
  rules["Slice"] = byInput(slice);
  rules["StridedSlice"] = byInput([](const Backward &b) {
    return onSlice(b, "StridedSliceGrad",
                   shapeOf(b.input(0)).vector(b.ops, *b.input(1).dtype()),
                   b.grad());
  });
  rules["StridedSliceGrad"] =
      byInput(nullptr, nullptr, nullptr, nullptr, [](const Backward &b) {
        return onSlice(b, "StridedSlice", b.grad());
      });
  rules["TensorStridedSliceUpdate"] = byInput(
      [](const Backward &b) {
        return onSlice(b, "TensorStridedSliceUpdate", b.grad(),
                       b.ops.ZerosLike(b.input(4)));
      },
      nullptr, nullptr, nullptr,
      [](const Backward &b) {
        return sumToShape(b.ops, onSlice(b, "StridedSlice", b.grad()),
                          shapeOf(b.input(4)));
      });
}

} // namespace

void addLayoutRules(Rules &rules) {
  addShapes(rules);
  addRearrangements(rules);
  addJoins(rules);
  addSlices(rules);
}

} // namespace kiln::gradients
