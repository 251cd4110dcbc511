#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Image/Codecs.h"
#include "lib/Execution/HostCalls/Wav.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Formats/Unicode.h"
#include "lib/Model/Formats/proto/summary.pb.h"

#include <cfloat>
#include <cmath>
#include <set>

namespace kiln::host {
namespace {

using proto::Summary;

Summary::Value &addValue(Summary &summary, const std::string &tag) {
  Summary::Value &value = *summary.add_value();
  value.set_tag(tag);
  return value;
}

void addScalars(const Call &call, Summary &summary) {
  for (int64_t i = 0;
       const std::string &tag : call.input(0).values<std::string>())
    addValue(summary, tag)
        .set_simple_value(
            static_cast<float>(call.input(1).values<double>()[i++]));
}

/// Each bucket is a tenth wider than the last, away from zero.
std::vector<double> bucketLimits() {
  std::vector<double> limits{-DBL_MAX, 0, DBL_MAX};
  double limit = 1e-12;
  while (limit < 1e20) {
    limits.insert(limits.end(), {limit, -limit});
    limit *= 1.1;
  }
  std::ranges::sort(limits);
  return limits;
}

void addHistogram(const Call &call, Summary &summary) {
  static const std::vector<double> limits = bucketLimits();
  std::vector<double> counts(limits.size());
  Summary::Histogram &histogram =
      *addValue(summary, call.scalar<std::string>(0)).mutable_histo();
  histogram.set_min(DBL_MAX);
  histogram.set_max(-DBL_MAX);
  histogram.set_num(static_cast<double>(call.input(1).size()));
  for (double x : call.input(1).values<double>()) {
    if (!std::isfinite(x))
      fail("the histogram ", formats::quote(call.scalar<std::string>(0)),
           " is given NaN or infinity");
    ++counts[std::upper_bound(limits.begin(), limits.end() - 1, x) -
             limits.begin()];
    histogram.set_min(std::min(histogram.min(), x));
    histogram.set_max(std::max(histogram.max(), x));
    histogram.set_sum(histogram.sum() + x);
    histogram.set_sum_squares(histogram.sum_squares() + x * x);
  }
  // A run of empty buckets is written as one.
  for (size_t i = 0; i < counts.size(); ++i)
    if (counts[i] > 0 || i + 1 == counts.size() || counts[i + 1] > 0) {
      histogram.add_bucket_limit(limits[i]);
      histogram.add_bucket(counts[i]);
    }
}

/// Calls `fill(value, row)` for the first rows of input 1.
template <typename T, typename Fill>
void addRows(const Call &call, Summary &summary, const char *kind,
             const char *limitName, Fill fill) {
  int64_t limit = integerIn(call, limitName, 1),
          count = call.input(1).shape()[0];
  for (int64_t i = 0; i < std::min(limit, count); ++i) {
    int64_t size = call.input(1).size() / count;
    fill(addValue(summary, call.scalar<std::string>(0) + "/" + kind +
                               (limit > 1 ? "/" + std::to_string(i) : "")),
         call.input(1).values<T>().subspan(i * size, size));
  }
}

/// Zero is black or, if some sample is negative, grey. A pixel that is not
/// finite is `bad`.
std::vector<uint8_t> toBytes(std::span<const float> samples,
                             std::span<const uint8_t> bad) {
  auto isFinite = [&](size_t i) {
    return std::ranges::all_of(samples.subspan(i - i % bad.size(), bad.size()),
                               [](float x) { return std::isfinite(x); });
  };
  float largest = 0;
  bool hasNegative = false;
  for (size_t i = 0; i < samples.size(); ++i)
    if (isFinite(i)) {
      largest = std::max(largest, std::abs(samples[i]));
      hasNegative |= samples[i] < 0;
    }
  float scale = largest < 1e-6F ? 0 : (hasNegative ? 127 : 255) / largest;
  std::vector<uint8_t> bytes(samples.size());
  for (size_t i = 0; i < samples.size(); ++i)
    bytes[i] =
        isFinite(i)
            ? static_cast<uint8_t>(samples[i] * scale + (hasNegative ? 128 : 0))
            : bad[i % bad.size()];
  return bytes;
}

void addImages(const Call &call, Summary &summary) {
  Shape shape(call.input(1).shape().begin() + 1, call.input(1).shape().end());
  Tensor bad = call.attributes.has("bad_color")
                   ? call.attributes.get<Tensor>("bad_color")
                   : vectorOf<uint8_t>({255, 0, 0, 255});
  if (shape[2] == 2 || shape[2] > std::min<int64_t>(bad.size(), 4) ||
      elementCount(shape) == 0)
    fail("an image cannot have shape ", toString(shape));
  auto fill = [&](Summary::Value &value, std::span<const uint8_t> pixels) {
    Summary::Image &image = *value.mutable_image();
    image.set_height(shape[0]);
    image.set_width(shape[1]);
    image.set_colorspace(shape[2]);
    image.set_encoded_image_string(
        encodePng(pixels.data(), DType::UInt8, shape, -1));
  };
  if (call.input(1).dtype() == DType::UInt8)
    return addRows<uint8_t>(call, summary, "image", "max_images", fill);
  addRows<float>(
      call, summary, "image", "max_images",
      [&](Summary::Value &value, auto samples) {
        fill(value, toBytes(samples, bad.values<uint8_t>().first(shape[2])));
      });
}

void addSounds(const Call &call, Summary &summary) {
  Shape shape = call.input(1).shape();
  float rate = call.scalar<float>(2);
  if (shape.size() < 2 || shape.size() > 3 || !(rate > 0 && rate < 0x1p31F))
    fail("audio cannot have shape ", toString(shape), " at ", rate, " Hz");
  shape.resize(3, 1);
  addRows<float>(call, summary, "audio", "max_outputs",
                 [&](Summary::Value &value, auto samples) {
                   Summary::Audio &audio = *value.mutable_audio();
                   audio.set_sample_rate(rate);
                   audio.set_num_channels(shape[2]);
                   audio.set_length_frames(shape[1]);
                   audio.set_content_type("audio/wav");
                   audio.set_encoded_audio_string(encodeWav(
                       {Tensor::of<float>({shape[1], shape[2]},
                                          {samples.begin(), samples.end()}),
                        std::max<int32_t>(std::lrint(rate), 1)}));
                 });
}

void addTensor(const Call &call, Summary &summary) {
  Summary::Value &value = addValue(summary, call.scalar<std::string>(0));
  value.set_tensor(formats::toProto(call.input(1)).SerializeAsString());
  value.set_metadata(call.scalar<std::string>(2));
}

void addAll(const Call &call, Summary &summary) {
  for (const Tensor &input : call.inputs)
    for (const std::string &bytes : input.values<std::string>())
      if (!summary.MergeFromString(bytes))
        fail("an input is not a serialised Summary");
  std::set<std::string_view> tags;
  for (const Summary::Value &value : summary.value())
    if (!value.tag().empty() && !tags.insert(value.tag()).second)
      fail("the tag ", formats::quote(value.tag()), " is used twice");
}

} // namespace

void addSummaryCalls(Registry &registry) {
  for (auto [name, add] : {std::pair("ScalarSummary", &addScalars),
                           {"HistogramSummary", addHistogram},
                           {"ImageSummary", addImages},
                           {"AudioSummaryV2", addSounds},
                           {"TensorSummaryV2", addTensor},
                           {"MergeSummary", addAll}})
    registry[name] = [add](const Call &call) {
      Summary summary;
      add(call, summary);
      return Tensors{scalarOf(summary.SerializeAsString())};
    };
}

} // namespace kiln::host
