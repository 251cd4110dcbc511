// Layers that slide a window over one, two or three axes.

#pragma once

#include "lib/Api/Keras/Call.h"

namespace kiln::keras {

/// Where a layer has its channels. Layers compute with them last.
class Layout {
public:
  explicit Layout(const Config &config);

  bool channelsFirst;
  /// `batch` is the number of axes before the channels, where they are first.
  Output enter(const Output &x, int batch = 1) const;
  Output leave(const Output &x, int batch = 1) const;
};

struct Window {
  /// With the layer's strides, dilation and padding.
  Window(const Config &config, size_t rank);
  /// One that keeps sizes.
  explicit Window(size_t rank) : strides(rank, 1), dilations(rank, 1) {}

  Shape strides, dilations;
  /// "SAME", "VALID" or "CAUSAL".
  std::string padding = "SAME";

  size_t rank() const { return strides.size(); }
  /// `values`, as the attribute of an op of two or three dimensions.
  Shape padded(Shape values) const;
  /// Applies `op` to `x`, which gets a height of 1 if it has no height.
  Output planar(const Output &x,
                llvm::function_ref<Output(const Output &)> op) const;

  Output convolve(const Output &x, const Output &kernel,
                  bool isDepthwise = false) const;
};

/// Adds "NAME1D", "NAME2D" and "NAME3D", up to `highest`, as `kind` but for
/// what they apply. `suffix` ends each name.
void addByRank(Kinds &kinds, const std::string &name, size_t highest,
               const std::function<Value(Call &, size_t rank)> &apply,
               Kind kind = {}, const std::string &suffix = "");

} // namespace kiln::keras
