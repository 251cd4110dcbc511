#include "lib/Execution/HostCalls/Arguments.h"

namespace kiln::host {
namespace {

template <typename T> Tensors decodeGreedily(const Call &call) {
  const Shape &shape = call.input(0).shape();
  int64_t steps = shape[0], batch = shape[1], classes = shape[2];
  if (steps == 0 || classes == 0)
    fail("inputs of shape ", toString(shape), " have no steps or no classes");
  int64_t blank =
      (integerIn(call, "blank_index", -classes, classes - 1) + classes) %
      classes;
  bool merges = call.attributes.flag("merge_repeated");

  std::vector<int64_t> labels, splits{0};
  std::vector<T> costs(batch);
  for (int64_t item = 0; item < batch; ++item) {
    int64_t length = call.input(1).values<int32_t>()[item], previous = -1;
    if (length > steps)
      failWith(Code::FailedPrecondition, "sequence ", item, " has length ",
               length, ", but there are ", steps, " steps");
    for (int64_t step = 0; step < length; ++step) {
      auto logits = call.input(0).values<T>().subspan(
          (step * batch + item) * classes, classes);
      int64_t best = std::ranges::max_element(logits) - logits.begin();
      costs[item] -= logits[best];
      if (best != blank && !(merges && best == previous))
        labels.push_back(best);
      previous = best;
    }
    splits.push_back(std::ssize(labels));
  }
  Tensors results = sparseRows(splits, vectorOf(labels));
  results.push_back(Tensor::of({batch, 1}, costs));
  return results;
}

} // namespace

void addCtcCalls(Registry &registry) {
  registry["CTCGreedyDecoder"] = [](const Call &call) {
    return call.input(0).dtype() == DType::Float32
               ? decodeGreedily<float>(call)
               : decodeGreedily<double>(call);
  };
}

} // namespace kiln::host
