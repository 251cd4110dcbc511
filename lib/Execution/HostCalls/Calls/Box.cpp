// Non-max suppression, which is greedy and so sequential.

#include "lib/Execution/HostCalls/HostCalls.h"

#include <cmath>
#include <queue>

namespace kiln::host {
namespace {

struct Candidate {
  /// The best has the highest score, and then the lowest index.
  bool operator<(const Candidate &other) const {
    return score == other.score ? index > other.index : score < other.score;
  }

  int32_t index = 0;
  float score = 0;
  /// How many of the picked boxes have already had their effect on the score.
  size_t compared = 0;
};

struct Limits {
  int32_t count = 0;
  float overlap = 0, score = 0;
  /// If positive, an overlap lowers the score rather than rules the box out.
  float sigma = 0;
};

using Overlap = std::function<float(int32_t, int32_t)>;

[[noreturn]] void fail(const std::string &cause) {
  throw Error(Code::InvalidArgument, cause);
}

/// Corners may come in either order.
float intersectionOverUnion(const float *a, const float *b) {
  float areaOfA = 1, areaOfB = 1, shared = 1;
  for (int axis : {0, 1}) {
    auto [lowA, highA] = std::minmax(a[axis], a[axis + 2]);
    auto [lowB, highB] = std::minmax(b[axis], b[axis + 2]);
    areaOfA *= highA - lowA;
    areaOfB *= highB - lowB;
    shared *= std::max(std::min(highA, highB) - std::max(lowA, lowB), 0.0f);
  }
  return areaOfA <= 0 || areaOfB <= 0 ? 0
                                      : shared / (areaOfA + areaOfB - shared);
}

/// Applies the boxes that were picked since the candidate was last at the
/// front, and returns whether it is still in the running.
bool survives(Candidate &candidate, std::span<const Candidate> picked,
              const Limits &limits, const Overlap &overlapOf) {
  for (size_t i = picked.size(); i-- > candidate.compared;) {
    float overlap = overlapOf(candidate.index, picked[i].index);
    if (limits.sigma > 0)
      candidate.score *= std::exp(-0.5f / limits.sigma * overlap * overlap);
    else if (overlap > limits.overlap)
      return false;
    if (!(candidate.score > limits.score))
      return false;
  }
  candidate.compared = picked.size();
  return true;
}

std::vector<Candidate> pick(std::span<const float> scores, const Limits &limits,
                            const Overlap &overlapOf) {
  std::priority_queue<Candidate> queue;
  for (int32_t i = 0; i < std::ssize(scores); ++i)
    if (scores[i] > limits.score)
      queue.push({i, scores[i]});
  std::vector<Candidate> picked;
  while (std::ssize(picked) < limits.count && !queue.empty()) {
    Candidate next = queue.top();
    queue.pop();
    float before = next.score;
    if (!survives(next, picked, limits, overlapOf))
      continue;
    if (next.score == before)
      picked.push_back(next);
    else
      queue.push(next);
  }
  return picked;
}

void checkIouThreshold(float threshold) {
  if (!(threshold >= 0 && threshold <= 1))
    fail("iou_threshold must be in [0, 1]");
}

/// The first input must have a row of `width` for each score.
std::vector<Tensor> suppress(const Call &call, int64_t width,
                             const Overlap &overlapOf) {
  const Tensor &table = call.input(0), &scores = call.input(1);
  if (scores.rank() != 1 || table.shape() != Shape{scores.size(), width})
    fail("scores of shape " + toString(scores.shape()) +
         " do not suit boxes or overlaps of shape " + toString(table.shape()));
  Limits limits{call.scalar<int32_t>(2), call.scalar<float>(3),
                call.scalar<float>(4), call.scalar<float>(5)};
  if (limits.count < 0)
    fail("max_output_size cannot be negative");
  if (!(limits.sigma >= 0))
    fail("soft_nms_sigma cannot be negative");
  std::vector<int32_t> indices;
  std::vector<float> finalScores;
  for (const Candidate &each :
       pick(scores.values<float>(), limits, overlapOf)) {
    indices.push_back(each.index);
    finalScores.push_back(each.score);
  }
  Shape shape{std::ssize(indices)};
  return {Tensor::of(shape, indices), Tensor::of(shape, finalScores)};
}

std::vector<Tensor> suppressBoxes(const Call &call) {
  checkIouThreshold(call.scalar<float>(3));
  const float *boxes = call.input(0).values<float>().data();
  return suppress(call, 4, [&](int64_t i, int64_t j) {
    return intersectionOverUnion(boxes + 4 * i, boxes + 4 * j);
  });
}

std::vector<Tensor> suppressOverlaps(const Call &call) {
  std::span overlaps = call.input(0).values<float>();
  int64_t count = call.input(1).size();
  return suppress(call, count, [&](int64_t i, int64_t j) {
    return overlaps[i * count + j];
  });
}

struct Detection {
  const float *box;
  float score;
  int64_t label;
};

/// What each class of one image picks, best first. The boxes have the shape
/// [batch, count, 1 or classes, 4], and the scores [batch, count, classes].
std::vector<Detection> detect(const Tensor &boxes, const Tensor &scores,
                              int64_t image, const Limits &limits) {
  int64_t count = scores.shape()[1], classes = scores.shape()[2];
  int64_t kinds = boxes.shape()[2];
  std::vector<Detection> detections;
  std::vector<float> column(count);
  for (int64_t label = 0; label < classes; ++label) {
    for (int64_t i = 0; i < count; ++i)
      column[i] = scores.values<float>()[(image * count + i) * classes + label];
    auto box = [&](int64_t i) {
      return &boxes.values<float>()[4 * ((image * count + i) * kinds +
                                         label % kinds)];
    };
    auto overlapOf = [&](int64_t i, int64_t j) {
      return intersectionOverUnion(box(i), box(j));
    };
    for (const Candidate &each : pick(column, limits, overlapOf))
      detections.push_back({box(each.index), each.score, label});
  }
  std::ranges::sort(detections, {}, [](const Detection &each) {
    return std::tuple(-each.score, each.label, each.box);
  });
  return detections;
}

std::vector<Tensor> suppressCombined(const Call &call) {
  const Tensor &boxes = call.input(0), &scores = call.input(1);
  const Shape &shape = scores.shape();
  if (shape.size() != 3 ||
      (boxes.shape() != Shape{shape[0], shape[1], 1, 4} &&
       boxes.shape() != Shape{shape[0], shape[1], shape[2], 4}))
    fail("scores of shape " + toString(shape) + " do not suit boxes of shape " +
         toString(boxes.shape()));
  Limits limits{call.scalar<int32_t>(2), call.scalar<float>(4),
                call.scalar<float>(5)};
  checkIouThreshold(limits.overlap);
  bool clip = call.attributes.flag("clip_boxes");
  int64_t batch = shape[0], total = call.scalar<int32_t>(3);
  Tensor corners(DType::Float32, {batch, total, 4});
  Tensor best(DType::Float32, {batch, total});
  Tensor labels(DType::Float32, {batch, total}), counts(DType::Int32, {batch});
  for (int64_t image = 0; image < batch; ++image) {
    std::vector detections = detect(boxes, scores, image, limits);
    int64_t count = std::min(std::ssize(detections), total);
    counts.mutableValues<int32_t>()[image] = static_cast<int32_t>(count);
    for (int64_t i = 0, slot = image * total; i < count; ++i, ++slot) {
      const auto &[box, score, label] = detections[i];
      best.mutableValues<float>()[slot] = score;
      labels.mutableValues<float>()[slot] = static_cast<float>(label);
      std::transform(
          box, box + 4, &corners.mutableValues<float>()[4 * slot],
          [&](float x) { return clip ? std::clamp(x, 0.0f, 1.0f) : x; });
    }
  }
  return {corners, best, labels, counts};
}

} // namespace

void addBoxCalls(Registry &registry) {
  registry["NonMaxSuppression"] = suppressBoxes;
  registry["NonMaxSuppressionWithOverlaps"] = suppressOverlaps;
  registry["CombinedNonMaxSuppression"] = suppressCombined;
}

} // namespace kiln::host
