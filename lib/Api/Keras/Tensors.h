// What many layers do to tensors.

#pragma once

#include "kiln/Function.h"

namespace kiln::keras {

Output cast(const Output &x, DType dtype);
/// `x`, in at least float32.
Output widened(const Output &x);
/// A scalar with the dtype of `x`.
Output scalarLike(const Output &x, double number);

/// As far as they are known. It throws unless the rank is.
Shape knownSizes(const Output &x);
int64_t rankOf(const Output &x);
/// It throws unless `x` has `rank`.
void expectRank(const Output &x, int64_t rank);
/// `axis`, counted from the front. It throws if there is none.
int64_t axisOf(const Output &x, int64_t axis);
/// Of several, sorted.
Shape axesOf(const Output &x, Shape axes);
/// It throws unless the size is known.
int64_t knownSize(const Output &x, int64_t axis);
/// Scalars of int32, which are constants where they are known.
Outputs sizesOf(const Output &x);
Output size(const Output &like, int64_t number);

Output reshape(const Output &x, const Outputs &sizes);
Output moveAxis(const Output &x, int64_t from, int64_t to);
Output sliceAlong(const Output &x, int64_t axis, const Range &range);
/// Repeats each element along `axis`.
Output repeat(const Output &x, int64_t times, int64_t axis);
/// Shapes `weight`, which has the sizes of `x` along `axes`, to broadcast
/// there.
Output along(const Output &weight, const Output &x, const Shape &axes);
/// `mask`, with axes of 1 at its end until it has the rank of `x`.
Output spread(Output mask, const Output &x);
/// `x` where `mask` holds, and `otherwise` elsewhere.
Output where(const Output &mask, const Output &x, double otherwise);

Output softmax(const Output &x, const Shape &axes);
Output l2Normalize(const Output &x, const Shape &axes, double epsilon);
/// Zeroes a share `rate` of `x`, and scales the rest. `noise` is the shape of
/// the choice, which is broadcast.
Output dropout(const Output &x, double rate, const Outputs &noise);
/// Resizes images as `tf.image.resize` does, into float32 unless the method is
/// "nearest".
Output resize(const Output &images, const Output &size,
              const std::string &method, bool antialias = false);

} // namespace kiln::keras
