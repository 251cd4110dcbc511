// The state of random ops, and the samplers that reject or that go in order.
// A sampler's first inputs are a key and a counter.

#include "lib/Execution/HostCalls/HostCalls.h"
#include "lib/Execution/HostCalls/RandomStream.h"

#include <mutex>
#include <numeric>
#include <random>
#include <unistd.h>
#include <utility>

namespace kiln::host {
namespace {

/// Where the next run of each stateful node starts.
class Generators {
public:
  RandomStream reserve(const std::string &node, uint64_t seed, uint64_t seed2,
                       uint64_t blocks) {
    std::scoped_lock lock(mutex);
    // Without seeds, the child of a fork must not repeat its parent's numbers.
    if (pid_t now = getpid(); std::exchange(process, now) != now)
      std::erase_if(streams, [](const auto &entry) {
        return !std::get<1>(entry.first) && !std::get<2>(entry.first);
      });
    auto [entry, isNew] =
        streams.try_emplace({node, seed, seed2}, seed, 0, seed2);
    RandomStream &next = entry->second;
    if (isNew && !seed && !seed2) {
      std::random_device device;
      std::uniform_int_distribution<uint64_t> any;
      next = {any(device), 0, any(device)};
    }
    return std::exchange(next, next.skip(blocks));
  }

private:
  std::mutex mutex;
  pid_t process = getpid();
  std::map<std::tuple<std::string, uint64_t, uint64_t>, RandomStream> streams;
};

std::vector<Tensor> reserve(const Call &call) {
  RandomStream start =
      call.environment.resources
          .lookupOrCreate<Generators>(
              kRandomStreams, [] { return std::make_shared<Generators>(); })
          ->reserve(call.attributes.text("node"),
                    call.attributes.integer("seed"),
                    call.attributes.integer("seed2"), call.scalar<int64_t>(0));
  return {Tensor::of<uint64_t>({1}, {start.key}),
          Tensor::of<uint64_t>({2}, {start.low, start.high})};
}

RandomStream streamOf(const Call &call) {
  std::span counter = call.input(1).values<uint64_t>();
  if (counter.size() < 2)
    throw Error(Code::InvalidArgument, "the counter must have two elements");
  return {call.scalar<uint64_t>(0), counter[0], counter[1]};
}

/// Each group of outputs, as many as fill a block, has a stream of its own.
template <typename Real> Tensor truncatedNormal(const Call &call) {
  constexpr int64_t kGroup = 16 / sizeof(Real);
  RandomStream start = streamOf(call);
  Tensor result(dtypeOf<Real>(), {call.scalar<int64_t>(2)});
  std::span samples = result.mutableValues<Real>();
  for (int64_t i = 0; i < result.size();) {
    RandomStream stream = start.skip(i * philox::kBlocksPerElement / 4);
    for (int64_t end = std::min(i + kGroup, result.size()); i < end;)
      for (Real sample : stream.normalPair<Real>())
        if (i < end && std::abs(sample) < 2)
          samples[i++] = sample;
  }
  return result;
}

/// TensorFlow's gamma and Poisson samplers take the samples of a block from
/// last to first, and keep separate blocks for the two distributions.
class Draws {
public:
  explicit Draws(const RandomStream &stream) : stream(stream) {}

  double uniform() {
    if (uniforms.empty())
      uniforms = {stream.uniform<double>(), stream.uniform<double>()};
    return pop(uniforms);
  }
  double normal() {
    if (normals.empty()) {
      auto [first, second] = stream.normalPair<double>();
      normals = {first, second};
    }
    return pop(normals);
  }

private:
  static double pop(std::vector<double> &samples) {
    double last = samples.back();
    samples.pop_back();
    return last;
  }

  RandomStream stream;
  std::vector<double> uniforms, normals;
};

/// Marsaglia and Tsang, "A simple method for generating gamma variables".
double gamma(Draws &draws, double alpha) {
  if (std::abs(alpha - 1) < std::numeric_limits<double>::epsilon())
    return -std::log(1 - draws.uniform());
  double d = alpha + (alpha < 1 ? 2.0 / 3 : -1.0 / 3);
  double c = 1.0 / 3 / std::sqrt(d);
  while (true) {
    double x = draws.normal(), root = 1 + c * x;
    if (root <= 0)
      continue;
    double v = root * root * root, u = draws.uniform(), square = x * x;
    if (u < 1 - 0.0331 * square * square ||
        std::log(u) < 0.5 * square + d * (1 - v + std::log(v)))
      return d * v * (alpha < 1 ? std::pow(draws.uniform(), 1 / alpha) : 1);
  }
}

/// Hörmann, "The transformed rejection method for generating Poisson random
/// variables".
double largePoisson(Draws &draws, double rate) {
  double b = 0.931 + 2.53 * std::sqrt(rate), a = -0.059 + 0.02483 * b;
  double hat = 1.1239 + 1.1328 / (b - 3.4);
  while (true) {
    double u = draws.uniform() - 0.5, v = draws.uniform();
    double margin = 0.5 - std::abs(u);
    double k = std::floor((2 * a / margin + b) * u + rate + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2))
      return k;
    if (k < 0 || (margin < 0.013 && v > margin))
      continue;
    int sign = 0;
    if (std::log(v * hat / (a / (margin * margin) + b)) <=
        -rate + k * std::log(rate) - lgamma_r(k + 1, &sign))
      return k;
  }
}

double poisson(Draws &draws, double rate) {
  constexpr double kLargeRate = 10;
  if (rate >= kLargeRate || std::isnan(rate))
    return std::isfinite(rate) ? largePoisson(draws, rate) : rate;
  double count = 0, limit = std::exp(-rate);
  for (double product = draws.uniform(); product > limit; ++count)
    product *= draws.uniform();
  return count;
}

/// A [count, parameters] matrix of samples.
Tensor sampleEach(const Call &call, double (*sample)(Draws &, double)) {
  RandomStream start = streamOf(call);
  int64_t count = call.scalar<int64_t>(2);
  std::span parameters = call.input(3).values<double>();
  int64_t width = std::ssize(parameters);
  Tensor result(DType::Float64, {count, width});
  std::span samples = result.mutableValues<double>();
  for (int64_t i = 0; i < result.size(); ++i) {
    Draws draws(start.skip(i * philox::kBlocksPerElement));
    samples[i % count * width + i / count] =
        sample(draws, parameters[i / count]);
  }
  return result;
}

Tensor permutation(const Call &call) {
  RandomStream stream = streamOf(call);
  Tensor result(DType::Int64, {call.scalar<int64_t>(2)});
  std::span order = result.mutableValues<int64_t>();
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = 0; i + 1 < order.size(); ++i)
    std::swap(order[i], order[i + stream.word() % (order.size() - i)]);
  return result;
}

/// Logits that are not finite have no weight.
std::vector<double> cumulativeWeights(std::span<const double> logits) {
  double greatest = std::numeric_limits<double>::lowest(), total = 0;
  for (double logit : logits)
    if (std::isfinite(logit))
      greatest = std::max(greatest, logit);
  std::vector<double> sums;
  sums.reserve(logits.size());
  for (double logit : logits)
    sums.push_back(total +=
                   std::isfinite(logit) ? std::exp(logit - greatest) : 0);
  return sums;
}

Tensor multinomial(const Call &call) {
  RandomStream stream = streamOf(call);
  int64_t count = call.scalar<int64_t>(2);
  const Tensor &logits = call.input(3);
  if (logits.rank() != 2 || logits.shape()[1] == 0)
    throw Error(Code::InvalidArgument, "there must be at least one class");
  int64_t rows = logits.shape()[0], classes = logits.shape()[1];
  Tensor result(DType::Int64, {rows, count});
  std::span samples = result.mutableValues<int64_t>();
  for (int64_t row = 0; row < rows; ++row) {
    std::vector sums = cumulativeWeights(
        logits.values<double>().subspan(row * classes, classes));
    for (int64_t &sample : samples.subspan(row * count, count)) {
      double target = stream.uniform<double>() * sums.back();
      sample = std::ranges::upper_bound(sums, target) - sums.begin();
    }
  }
  return result;
}

} // namespace

void addRandomCalls(Registry &registry) {
  registry["ReserveRandom"] = reserve;
  registry["TruncatedNormal"] = [](const Call &call) {
    return std::vector{call.resultTypes[0] == DType::Float64
                           ? truncatedNormal<double>(call)
                           : truncatedNormal<float>(call)};
  };
  registry["RandomGamma"] = [](const Call &call) {
    return std::vector{sampleEach(call, gamma)};
  };
  registry["RandomPoisson"] = [](const Call &call) {
    return std::vector{sampleEach(call, poisson)};
  };
  registry["RandomPermutation"] = [](const Call &call) {
    return std::vector{permutation(call)};
  };
  registry["Multinomial"] = [](const Call &call) {
    return std::vector{multinomial(call)};
  };
}

} // namespace kiln::host
