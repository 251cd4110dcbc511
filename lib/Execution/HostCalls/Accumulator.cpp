#include "lib/Execution/HostCalls/Accumulator.h"

#include "kiln/Error.h"
#include "lib/Model/Formats/Elements.h"
#include "runtime/Shapes.h"

#include <utility>

namespace kiln::host {
namespace {

/// Replaces each element of a real tensor by `function(element, position)`.
template <typename Function> void transform(Tensor &tensor, Function function) {
  formats::visitDType(tensor.dtype(), [&]<typename T>() {
    if constexpr (formats::Real<T>)
      for (size_t i = 0; T &each : tensor.mutableValues<T>())
        each = formats::fromDouble<T>(function(each, i++));
  });
}

void add(Tensor &sum, const Tensor &gradient) {
  transform(sum, [data = gradient.data()]<typename T>(T x, size_t i) {
    return formats::toDouble(x) +
           formats::toDouble(static_cast<const T *>(data)[i]);
  });
}

Error mismatch(const std::string &what, const std::string &held,
               const std::string &given) {
  return {Code::InvalidArgument, "the accumulator holds gradients of " + what +
                                     " " + held + ", not " + given};
}

void requireShape(const Shape &pattern, const Shape &shape) {
  if (!runtime::admits(pattern, shape))
    throw mismatch("shape", toString(pattern), toString(shape));
}

} // namespace

Accumulator::Accumulator(DType dtype, std::optional<Shape> shape,
                         Reduction reduction)
    : type(dtype), declaredShape(std::move(shape)), reduction(reduction) {
  if (declaredShape)
    lastRank = declaredShape->size();
}

void Accumulator::requireDType(DType given) const {
  if (given != type)
    throw mismatch("dtype", std::string(nameOf(type)),
                   std::string(nameOf(given)));
}

void Accumulator::apply(int64_t localStep, const Tensor &gradient) {
  requireDType(gradient.dtype());
  std::lock_guard lock(mutex);
  if (localStep < globalStep)
    return;
  if (numGradients == INT32_MAX)
    throw Error(Code::ResourceExhausted, "the accumulator is full");
  if (numGradients) {
    requireShape(sum.shape(), gradient.shape());
    add(sum, gradient);
  } else {
    if (declaredShape)
      requireShape(*declaredShape, gradient.shape());
    sum = gradient;
    lastRank = gradient.rank();
  }
  ++numGradients;
  changed.notify_all();
}

Tensor Accumulator::take(int32_t required, DType dtype,
                         const std::optional<Shape> &shape,
                         const runtime::RunContext &run) {
  requireDType(dtype);
  if (required <= 0)
    throw Error(Code::InvalidArgument, "num_required must be positive, not " +
                                           std::to_string(required));
  std::unique_lock lock(mutex);
  auto turn = waiting.insert(waiting.end(), required);
  auto leave = [&](void *) {
    waiting.erase(turn);
    changed.notify_all();
  };
  std::unique_ptr<void, decltype(leave)> leaveAtExit(this, leave);
  run.wait(changed, lock,
           [&] { return turn == waiting.begin() && numGradients >= *turn; });

  if (shape && !runtime::admits(*shape, sum.shape()))
    throw mismatch("shape", toString(sum.shape()), toString(*shape));
  if (reduction == Reduction::Mean && numGradients > 1)
    transform(sum, [count = numGradients](auto x, size_t) {
      return formats::toDouble(x) / count;
    });
  numGradients = 0;
  globalStep += globalStep < INT64_MAX;
  return std::exchange(sum, {});
}

int32_t Accumulator::count() const {
  std::lock_guard lock(mutex);
  return numGradients;
}

void Accumulator::setGlobalStep(int64_t step) {
  std::lock_guard lock(mutex);
  globalStep = step;
}

std::optional<size_t> Accumulator::rank() const {
  std::lock_guard lock(mutex);
  return lastRank;
}

std::shared_ptr<Accumulator>
findAccumulator(runtime::ResourceManager &resources, std::string_view container,
                std::string_view name,
                const std::function<std::shared_ptr<Accumulator>()> &create) {
  std::string key = runtime::resourceName(container, name);
  if (auto held = resources.find<Accumulator>(key))
    return held;

  static std::mutex sharedMutex;
  static std::map<std::string, std::weak_ptr<Accumulator>> shared;
  std::lock_guard lock(sharedMutex);
  std::erase_if(shared, [](const auto &each) { return each.second.expired(); });
  bool isShared = !name.starts_with('_');
  std::shared_ptr<Accumulator> found = isShared ? shared[key].lock() : nullptr;
  if (!found && !create)
    return nullptr;
  found = resources.lookupOrCreate<Accumulator>(
      key, [&] { return found ? found : create(); });
  if (isShared)
    shared[key] = found;
  return found;
}

} // namespace kiln::host
