// Ops that shift or scale each channel.

#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::gradients {
namespace {

/// Moves between a vector with a value for each channel and the images of a
/// batch normalisation. All results have the dtype of the statistics.
class Channels {
public:
  Channels(const Backward &b, const Output &images, const Output &statistic)
      : ops(b.ops), images(images), dtype(*statistic.dtype()),
        format(b.attr<std::string>("data_format", "NHWC")),
        others(range(Integers(std::ssize(format))).without(format.find('C'))) {}

  Output widen(const Output &x) const { return cast(ops, x, dtype); }
  Output narrow(const Output &x) const { return cast(ops, x, *images.dtype()); }
  /// Shapes a vector to broadcast against the images.
  Output spread(const Output &vector) const {
    return reshape(ops, widen(vector),
                   {-1, repeat(1, format.size() - 1 - format.find('C'))});
  }
  Output sum(const Output &x) const { return ops.Sum(x, others.vector(ops)); }
  /// The number of elements in a channel.
  Integers count() const { return shapeOf(images)[others].product(); }
  Output share(const Output &x) const { return divideByCount(ops, x, count()); }

private:
  const Ops &ops;
  Output images;
  DType dtype;
  std::string format;
  Integers others;
};

bool isTraining(const Backward &b) { return b.attr("is_training", true); }

Output inverseDeviation(const Backward &b, const Output &variance) {
  return b.ops.Rsqrt(variance + b.attr("epsilon", 0.0001f));
}

void accumulate(Gradient &total, const Output &more) {
  total = total ? *total + more : more;
}

/// For the images, the scale and the offset, from the first output alone.
Gradients throughNormalized(const Backward &b) {
  Output dy = b.grad(), x = b.input(0), scale = b.input(1);
  // The later versions of the gradient op take only a float32 scale.
  bool isSingle = scale.dtype() == DType::Float32;
  if (!isSingle) {
    dy = cast(b.ops, dy, *scale.dtype());
    x = cast(b.ops, x, *scale.dtype());
  }
  std::vector<Output> inputs{dy, x, scale};
  for (int statistic : {3, 4})
    inputs.push_back(isTraining(b) ? b.output(statistic) : b.input(statistic));
  std::string version =
      isSingle ? b.op.type().substr(std::string_view("FusedBatchNorm").size())
               : "";
  if (version == "V3")
    inputs.push_back(b.output(5));
  Operation op = buildLike(b, "FusedBatchNormGrad" + version, inputs,
                           {"epsilon", "data_format", "is_training"});
  return {cast(b.ops, op.output(0), *b.input(0).dtype()), op.output(1),
          op.output(2)};
}

/// In inference, the statistics are inputs, and the op passes them on twice.
void addGivenStatistics(const Backward &b, Gradients &gradients) {
  if (b.upstream[0] && (b.wants(3) || b.wants(4))) {
    Output inverse = inverseDeviation(b, b.input(4));
    Output slope = -b.input(1) * inverse;
    gradients[3] = slope * *gradients[2];
    gradients[4] = 0.5 * slope * inverse * *gradients[1];
  }
  for (int output : {1, 2, 3, 4})
    if (int input = 4 - output % 2; b.upstream[output] && b.wants(input))
      accumulate(gradients[input], b.grad(output));
}

/// In training, outputs 3 and 4 are measured, and a second derivative passes
/// through them. As in TensorFlow, no gradient passes through outputs 1 and 2.
void addMeasuredStatistics(const Backward &b, Gradients &gradients) {
  if (!b.wants(0) || (!b.upstream[3] && !b.upstream[4]))
    return;
  Channels channels(b, b.input(0), b.input(1));
  Output mean = channels.share(b.grad(3)), variance = channels.share(b.grad(4));
  Output centred = channels.widen(b.input(0)) - channels.spread(b.output(3));
  accumulate(gradients[0],
             channels.narrow(channels.spread(mean) +
                             channels.spread(2 * variance) * centred));
}

Gradients batchNorm(const Backward &b) {
  Gradients gradients = b.upstream[0] ? throughNormalized(b) : Gradients();
  gradients.resize(5);
  (isTraining(b) ? addMeasuredStatistics : addGivenStatistics)(b, gradients);
  return gradients;
}

// With n = (x - mean) * inverse, the op gives dScale = sum(dy * n),
// dOffset = sum(dy) and dx = scale * inverse * rest. `rest` is dy, and in
// training dy - (dOffset + n * dScale) / count.
Gradients batchNormGradient(const Backward &b) {
  Channels channels(b, b.input(1), b.input(3));
  Output dy = channels.widen(b.input(0)), scale = channels.widen(b.input(2));
  Output inverse = inverseDeviation(b, b.input(4));
  Output n = (channels.widen(b.input(1)) - channels.spread(b.input(3))) *
             channels.spread(inverse);

  Output forDx = channels.widen(b.grad(0)), forDScale = b.grad(1),
         forDOffset = b.grad(2);
  Output rest = dy, forRest = forDx * channels.spread(scale * inverse);
  Gradient forN;
  if (isTraining(b)) {
    Output slope = channels.spread(channels.share(b.output(1)));
    rest = dy - channels.spread(channels.share(b.output(2))) - n * slope;
    forDScale = forDScale - channels.share(channels.sum(forRest * n));
    forDOffset = forDOffset - channels.share(channels.sum(forRest));
    forN = -forRest * slope;
  }
  accumulate(forN, channels.spread(forDScale) * dy);
  Output forScale = channels.sum(forDx * rest) * inverse;
  return {channels.narrow(forRest + channels.spread(forDScale) * n +
                          channels.spread(forDOffset)),
          channels.narrow(*forN * channels.spread(inverse)),
          cast(b.ops, forScale, *b.input(2).dtype()),
          -inverse * channels.sum(*forN),
          -0.5 * inverse * inverse *
              (forScale * scale + channels.sum(*forN * n))};
}

} // namespace

void addNormalizationRules(Rules &rules) {
  rules["BiasAdd"] = rules["BiasAddV1"] =
      byInput([](const Backward &b) { return b.grad(); },
              [](const Backward &b) {
                return applyLike(b, "BiasAddGrad", {b.grad()}, {"data_format"});
              });
  rules["BiasAddGrad"] = byInput([](const Backward &b) {
    return applyLike(b, "BiasAdd", {b.ops.ZerosLike(b.input(0)), b.grad()},
                     {"data_format"});
  });
  for (std::string version : {"", "V2", "V3"}) {
    rules["FusedBatchNorm" + version] = batchNorm;
    rules["FusedBatchNormGrad" + version] = batchNormGradient;
  }
  rules["LRN"] = byInput([](const Backward &b) {
    return applyLike(b, "LRNGrad", {b.grad(), b.input(0), b.output()},
                     {"depth_radius", "bias", "alpha", "beta"});
  });
}

} // namespace kiln::gradients
