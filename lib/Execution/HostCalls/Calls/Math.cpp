// The elementwise functions that kernels cannot compute.

#include "lib/Execution/HostCalls/HostCalls.h"

#include <unsupported/Eigen/SpecialFunctions>

namespace kiln::host {
namespace {

/// Applies `function` to the elements of inputs that have one shape.
template <typename T, typename... Others>
Function elementwise(T (*function)(const T &, const Others &...)) {
  return [=](const Call &call) {
    Tensor result(dtypeOf<T>(), call.input(0).shape());
    std::array<std::span<const T>, 1 + sizeof...(Others)> inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (call.input(i).shape() != result.shape())
        throw Error(Code::InvalidArgument, "the inputs differ in shape");
      inputs[i] = call.input(i).values<T>();
    }
    for (size_t i = 0; T &element : result.mutableValues<T>()) {
      element =
          std::apply([&](auto... x) { return function(x[i]...); }, inputs);
      ++i;
    }
    return std::vector{result};
  };
}

std::string concatenate(const std::string &x, const std::string &y) {
  return x + y;
}

double zeta(const double &x, const double &q) {
  // At a pole, only an even power has one sign on both sides.
  if (x > 1 && q <= 0 && q == std::floor(q))
    return std::fmod(x, 2) == 0 ? HUGE_VAL : NAN;
  if (x > 1 && q > 0 && (std::isinf(x) || std::isinf(q)))
    return std::pow(q, -x);
  return Eigen::numext::zeta(x, q);
}

double polygamma(const double &n, const double &x) {
  if (!(n > 0) || n != std::floor(n))
    return Eigen::numext::polygamma(n, x);
  return std::pow(-1, n + 1) * std::tgamma(n + 1) * zeta(n + 1, x);
}

double igamma(const double &a, const double &x) {
  if (a == HUGE_VAL && x >= 0)
    return 0;
  return x == HUGE_VAL && a > 0 ? 1 : Eigen::numext::igamma(a, x);
}

double igammac(const double &a, const double &x) {
  return a == HUGE_VAL && x >= 0 && x != a ? 1 : Eigen::numext::igammac(a, x);
}

} // namespace

void addMathCalls(Registry &registry) {
  registry["AddStrings"] = elementwise(concatenate);
  registry["Igamma"] = elementwise(igamma);
  registry["Igammac"] = elementwise(igammac);
  registry["Polygamma"] = elementwise(polygamma);
  registry["Zeta"] = elementwise(zeta);
  registry["Betainc"] = elementwise(Eigen::numext::betainc<double>);
}

} // namespace kiln::host
