// The lowerings have checked the ranks and the attributes.

#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Fourier.h"

#include <bit>
#include <numbers>

namespace kiln::host {
namespace {

enum class Direction { Forward, Inverse };

/// How one axis is transformed. Of a real signal's spectrum, only the first
/// half is stored.
struct AxisPlan {
  int64_t length, read, written;
};

/// Transforms each line of `values` along an axis of that `size`, whose
/// neighbours are `stride` apart.
std::vector<Complex> transformAxis(const std::vector<Complex> &values,
                                   int64_t size, int64_t stride,
                                   const AxisPlan &plan,
                                   FourierTransform &transform,
                                   Direction direction) {
  int64_t blocks = std::ssize(values) / (size * stride);
  std::vector<Complex> result(blocks * plan.written * stride),
      line(plan.length);
  for (int64_t block = 0; block < blocks; ++block)
    for (int64_t lane = 0; lane < stride; ++lane) {
      for (int64_t k = 0; k < plan.length; ++k)
        line[k] = k < plan.read ? values[(block * size + k) * stride + lane]
                                : std::conj(line[plan.length - k]);
      if (direction == Direction::Forward)
        transform.forward(line);
      else
        transform.inverse(line);
      for (int64_t k = 0; k < plan.written; ++k)
        result[(block * plan.written + k) * stride + lane] = line[k];
    }
  return result;
}

std::vector<AxisPlan> planAxes(const Call &call, const Shape &sizes,
                               Direction direction) {
  bool isReal = call.inputs.size() > 1;
  std::vector<AxisPlan> plans;
  for (int64_t length : isReal ? integersOf(call.input(1)) : sizes)
    plans.push_back({length, length, length});
  if (AxisPlan &last = plans.back(); isReal && last.length > 0)
    (direction == Direction::Forward ? last.written : last.read) =
        last.length / 2 + 1;
  for (size_t axis = 0; axis < plans.size(); ++axis)
    if (sizes[axis] != 0 && sizes[axis] < plans[axis].read)
      fail("an fft_length of ", plans[axis].length, " needs ", plans[axis].read,
           " elements, but there are ", sizes[axis]);
  return plans;
}

Tensors transform(const Call &call, size_t rank, Direction direction) {
  const Tensor &input = call.input(0);
  Shape sizes(input.shape().end() - rank, input.shape().end());
  std::vector<AxisPlan> plans = planAxes(call, sizes, direction);
  Shape shape = input.shape();
  std::ranges::transform(plans, shape.end() - rank, &AxisPlan::written);
  Tensor result(call.resultTypes[0], shape);
  if (input.size() == 0 || result.size() == 0)
    return {result};

  std::vector<FourierTransform> transforms;
  transforms.reserve(rank);
  for (const AxisPlan &plan : plans)
    transforms.emplace_back(plan.length);
  int64_t itemSize = elementCount(sizes);
  for (int64_t item = 0; item < input.size() / itemSize; ++item) {
    std::vector<Complex> values(itemSize);
    widen<Complex>(input, item * itemSize, values);
    // The last axis comes last: only then is half a spectrum a symmetric one.
    for (size_t axis = 0; axis < rank; ++axis)
      values =
          transformAxis(values, sizes[axis],
                        elementCount({sizes.begin() + axis + 1, sizes.end()}),
                        plans[axis], transforms[axis], direction);
    narrow<Complex>(values, result, item * std::ssize(values));
  }
  return {result};
}

std::vector<double> periodicHann(int64_t length) {
  std::vector<double> window(length);
  for (int64_t k = 0; k < length; ++k)
    window[k] = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * k / length);
  return window;
}

Tensors audioSpectrogram(const Call &call) {
  std::span<const float> samples = call.input(0).values<float>();
  int64_t count = call.input(0).shape()[0], channels = call.input(0).shape()[1];
  int64_t width = call.attributes.integer("window_size"),
          stride = call.attributes.integer("stride");
  bool squared = call.attributes.flag("magnitude_squared");
  int64_t frames = count < width ? 0 : (count - width) / stride + 1;
  int64_t length = std::bit_ceil<uint64_t>(width), bins = length / 2 + 1;
  Tensor result(DType::Float32, {channels, frames, bins});
  if (result.size() == 0)
    return {result};

  FourierTransform fourier(length);
  std::vector<double> window = periodicHann(width);
  auto out = result.mutableValues<float>().begin();
  for (int64_t channel = 0; channel < channels; ++channel)
    for (int64_t frame = 0; frame < frames; ++frame) {
      std::vector<Complex> line(length);
      for (int64_t k = 0; k < width; ++k)
        line[k] =
            window[k] * samples[(frame * stride + k) * channels + channel];
      fourier.forward(line);
      for (const Complex &bin : std::span(line).first(bins))
        *out++ = squared ? std::norm(bin) : std::abs(bin);
    }
  return {result};
}

} // namespace

void addSpectralCalls(Registry &registry) {
  for (size_t rank : {1, 2, 3}) {
    std::string name = rank == 1 ? "FFT" : "FFT" + std::to_string(rank) + "D";
    registry[name] = registry["R" + name] = [=](const Call &call) {
      return transform(call, rank, Direction::Forward);
    };
    registry["I" + name] = registry["IR" + name] = [=](const Call &call) {
      return transform(call, rank, Direction::Inverse);
    };
  }
  registry["AudioSpectrogram"] = audioSpectrogram;
}

} // namespace kiln::host
