#pragma once

#include "lib/Compiler/Lowering/Shared/Window.h"
#include "lib/Compiler/Lowering/StableHlo/Node.h"

namespace kiln::lowering::hlo {

/// How a window moves over some axes.
class Slides {
public:
  /// Each has a number for every axis, and `padding` has two.
  Slides(const Node &n, Index sizes, Index taps, Index strides, Index dilations,
         Index padding) {
    n.expect(taps.size() == sizes.size() && strides.size() == sizes.size() &&
             dilations.size() == sizes.size() &&
             padding.size() == 2 * sizes.size());
    for (size_t i = 0; i < sizes.size(); ++i) {
      Slide slide{.inputSize = sizes[i],
                  .taps = taps[i],
                  .padBefore = padding[2 * i],
                  .stride = n.b.constant(strides[i], "a stride"),
                  .dilation = n.b.constant(dilations[i], "a dilation"),
                  .padded = !isNonNegative(-padding[2 * i]) ||
                            !isNonNegative(-padding[2 * i + 1])};
      n.expect(slide.stride > 0 && slide.dilation > 0);
      n.expectSizes(slide.taps);
      Dim room =
          sizes[i] + padding[2 * i] + padding[2 * i + 1] - max(slide.span(), 0);
      slide.outputSize =
          n.b.toSize(floorDiv(max(room + slide.stride, 0), slide.stride));
      axes.push_back(slide);
    }
  }

  Dims outputSizes() const {
    return llvm::map_to_vector<4>(axes, std::mem_fn(&Slide::outputSize));
  }
  Dims taps() const {
    return llvm::map_to_vector<4>(axes, std::mem_fn(&Slide::taps));
  }

  /// The position under a tap, and what must not be negative for it to exist.
  std::pair<Dims, Dims> locate(Index output, Index tap) const {
    Dims position, bounds;
    for (auto [slide, o, t] : llvm::zip(axes, output, tap)) {
      position.push_back(slide.position(o, t));
      if (slide.padded)
        bounds.append({position.back(), slide.inputSize - 1 - position.back()});
    }
    return {position, bounds};
  }

  llvm::SmallVector<Slide> axes;
};

/// `tensor`, with its elements `steps` apart and `value` between them.
inline Tensor dilate(const Tensor &tensor, const Tensor &value, Dims steps) {
  for (Dim &step : steps)
    step += -1;
  return pad(tensor, value, Dims(steps.size()), Dims(steps.size()), steps);
}

} // namespace kiln::lowering::hlo
