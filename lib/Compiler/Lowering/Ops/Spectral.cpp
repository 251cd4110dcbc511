#include "dialects/tf/SpectralOps.h"
#include "lib/Compiler/Lowering/Shared/HostOp.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

Tensors lowerFFT(TensorBuilder &b, Operation *op, int64_t rank) {
  return callNamesake(
      b, op, getWithMinRank(b, op->getOperand(0), rank, "the input").shape());
}

Tensors lowerRealFFT(TensorBuilder &b, Operation *op, int64_t rank) {
  Tensor input = getWithMinRank(b, op->getOperand(0), rank, "the input");
  Tensor length = b.get(op->getOperand(1), 1, "fft_length");
  b.requireEqual(length.dim(0), rank, "fft_length must have ", rank,
                 " elements, not ", length.dim(0));
  Dims sizes = b.sizes(b.reshape(length, {rank}));
  if (isa<ComplexType>(dtypeOf(op->getResult(0))))
    sizes.back() = floorDiv(sizes.back(), 2) + isNonZero(sizes.back());
  return callNamesake(b, op, replaceTail(input.shape(), rank, sizes));
}

template <typename Forward, typename Inverse, typename RealForward,
          typename RealInverse>
void addTransforms(Lowerings &lowerings, int64_t rank) {
  lowerings.add<Forward, Inverse>(
      [=](TensorBuilder &b, Operation *op) { return lowerFFT(b, op, rank); });
  lowerings.add<RealForward, RealInverse>([=](TensorBuilder &b, Operation *op) {
    return lowerRealFFT(b, op, rank);
  });
}

Tensors lowerAudioSpectrogram(TensorBuilder &b, tf::AudioSpectrogramOp op) {
  Tensor input = b.get(op.getInput(), 2, "the input");
  int64_t window = op.getWindowSize(), stride = op.getStride();
  if (window < 2 || window > 1 << 30)
    b.fail("window_size ", window, " is outside [2, 2^30]");
  if (stride < 1)
    b.fail("stride ", stride, " is not positive");
  Dim frames = ceilDiv(max(input.dim(0) - window + 1, 0), stride);
  int64_t bins = llvm::PowerOf2Ceil(window) / 2 + 1;
  return callNamesake(b, op, Dims{input.dim(1), frames, bins});
}

} // namespace

void addSpectralLowerings(Lowerings &lowerings) {
  addTransforms<tf::FFTOp, tf::IFFTOp, tf::RFFTOp, tf::IRFFTOp>(lowerings, 1);
  addTransforms<tf::FFT2DOp, tf::IFFT2DOp, tf::RFFT2DOp, tf::IRFFT2DOp>(
      lowerings, 2);
  addTransforms<tf::FFT3DOp, tf::IFFT3DOp, tf::RFFT3DOp, tf::IRFFT3DOp>(
      lowerings, 3);
  lowerings.add<tf::AudioSpectrogramOp>(lowerAudioSpectrogram);
  lowerings.add<tf::MfccOp>([](TensorBuilder &b, tf::MfccOp op) {
    Tensor input = b.get(op.getSpectrogram(), 3, "the spectrogram");
    return callNamesake(
        b, op,
        replaceTail(input.shape(), 1, max(op.getDctCoefficientCount(), 0)));
  });
}

} // namespace kiln::lowering
