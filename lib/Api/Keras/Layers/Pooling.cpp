#include "lib/Api/Keras/Tensors.h"
#include "lib/Api/Keras/Windows.h"

#include <numeric>

namespace kiln::keras {
namespace {

template <bool kIsMax> Value pool(Call &call, size_t rank) {
  const Ops &ops = call.ops;
  Layout layout(call.config);
  Window window(call.config, rank);
  Shape extent = window.padded(call.config["pool_size"].sizes(rank)),
        strides = window.padded(window.strides);
  return layout.leave(
      window.planar(layout.enter(call.input()), [&](const Output &x) {
        if (rank == 3)
          return kIsMax ? ops.MaxPool3D(x, extent, strides, window.padding)
                        : ops.AvgPool3D(x, extent, strides, window.padding);
        return kIsMax ? ops.MaxPool(x, extent, strides, window.padding)
                      : ops.AvgPool(x, extent, strides, window.padding);
      }));
}

template <bool kIsMax> Value poolGlobally(Call &call, size_t rank) {
  const Ops &ops = call.ops;
  bool channelsFirst = Layout(call.config).channelsFirst,
       keeps = call.config["keepdims"].flag();
  Output x = call.input();
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), channelsFirst ? 2 : 1);
  if (kIsMax)
    return ops.Max(x, axes, {.keep_dims = keeps});
  if (rank > 1 || !call.mask())
    return ops.Mean(x, axes, {.keep_dims = keeps});
  Output counts = ops.ExpandDims(*call.mask(), channelsFirst ? 1 : 2);
  return ops.Sum(where(counts, x, 0), axes, {.keep_dims = keeps}) /
         ops.Sum(cast(counts, *x.dtype()), axes, {.keep_dims = keeps});
}

} // namespace

void addPoolingLayers(Kinds &kinds) {
  addByRank(kinds, "MaxPooling", 3, pool<true>);
  addByRank(kinds, "AveragePooling", 3, pool<false>);
  addByRank(kinds, "GlobalMaxPooling", 3, poolGlobally<true>);
  addByRank(kinds, "GlobalAveragePooling", 3, poolGlobally<false>);
}

} // namespace kiln::keras
