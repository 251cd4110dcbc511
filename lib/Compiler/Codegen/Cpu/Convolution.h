// A 3x3 convolution of stride one. It is found by its index expressions, so the
// gradient of an input counts too.

#pragma once

#include "dialects/prim/Prim.h"
#include "lib/Compiler/Codegen/Cpu/WinogradTransform.h"

namespace kiln::codegen {

struct Convolution {
  static constexpr int64_t kTaps = WinogradTransform::kTaps;

  struct Loop {
    Dim index, extent = 1;
  };

  static std::optional<Convolution> match(prim::LoopsOp stage);

  /// The tap that reads a position of the window.
  int64_t tapAt(int side, int64_t position) const {
    return isFlipped[side] ? kTaps - 1 - position : position;
  }
  /// Loads an element of the padded input. It is zero beyond the last window,
  /// where Winograd's tiles may overhang the image.
  mlir::Value pixel(mlir::ImplicitLocOpBuilder &builder, const Dim &image,
                    const Dim &y, const Dim &x, const Dim &channel);
  /// An element of the filter, by its taps, depth and column.
  mlir::Value weight(mlir::ImplicitLocOpBuilder &builder, const Dims &index);

  prim::LoopsOp stage;
  prim::ReduceOp reduce;
  prim::LoadOp input, filter;
  Loop batch, depth, column;
  std::array<Loop, 2> places, taps;
  /// Whether a later tap reads an earlier element.
  std::array<bool, 2> isFlipped{};
};

} // namespace kiln::codegen
