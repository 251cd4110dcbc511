// The elementwise functions that kernels cannot compute.

#include "lib/Execution/HostCalls/HostCalls.h"

#include <cerf.h>
#include <unsupported/Eigen/SpecialFunctions>

#include <numbers>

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

double dawsonOf(const double &x) { return dawson(x); }

/// As in TensorFlow, it is NaN for negative numbers and infinity, and it
/// overflows with exp(x).
double expint(const double &x) {
  if (x < 0 || !std::isfinite(x))
    return NAN;
  return std::isinf(std::exp(x)) ? HUGE_VAL : std::expint(x);
}

/// C(x) + i S(x).
std::complex<double> fresnel(double x) {
  using std::numbers::pi;
  using Complex = std::complex<double>;
  Complex turn(0, pi / 2 * x * x), sum;
  // Near zero, the formula below would lose the digits of S.
  if (std::abs(x) < 1) {
    Complex term = x;
    for (int k = 0; k < 24; ++k) {
      sum += term / (2.0 * k + 1);
      term *= turn / (k + 1.0);
    }
    return sum;
  }
  double along = std::sqrt(pi) / 2 * std::abs(x);
  if (std::isfinite(turn.imag()))
    sum = std::exp(turn) *
          Complex(re_w_of_z(along, along), im_w_of_z(along, along));
  return Complex(0.5, 0.5) * (1.0 - sum) *
         (std::isnan(x) ? x : std::copysign(1.0, x));
}

double fresnelCos(const double &x) { return fresnel(x).real(); }
double fresnelSin(const double &x) { return fresnel(x).imag(); }

/// The identities bring the argument of the dilogarithm's series within a half.
double spence(const double &x) {
  constexpr double kAtZero = std::numbers::pi * std::numbers::pi / 6;
  if (x <= 0 || !std::isfinite(x))
    return x == 0 ? kAtZero : NAN;
  if (x > 1)
    return -spence(1 / x) - std::log(x) * std::log(x) / 2;
  double z = std::min(x, 1 - x), sum = 0;
  for (int k = 50; k > 0; --k)
    sum = (sum + 1.0 / (k * k)) * z;
  return x < 0.5 ? kAtZero - std::log(x) * std::log1p(-x) - sum : sum;
}

} // namespace

void addMathCalls(Registry &registry) {
  registry["AddStrings"] = elementwise(concatenate);
  registry["Igamma"] = elementwise(igamma);
  registry["Igammac"] = elementwise(igammac);
  registry["Polygamma"] = elementwise(polygamma);
  registry["Zeta"] = elementwise(zeta);
  registry["Betainc"] = elementwise(Eigen::numext::betainc<double>);
  registry["BesselJ0"] = elementwise(Eigen::numext::bessel_j0<double>);
  registry["BesselJ1"] = elementwise(Eigen::numext::bessel_j1<double>);
  registry["BesselY0"] = elementwise(Eigen::numext::bessel_y0<double>);
  registry["BesselY1"] = elementwise(Eigen::numext::bessel_y1<double>);
  registry["BesselK0"] = elementwise(Eigen::numext::bessel_k0<double>);
  registry["BesselK1"] = elementwise(Eigen::numext::bessel_k1<double>);
  registry["BesselK0e"] = elementwise(Eigen::numext::bessel_k0e<double>);
  registry["BesselK1e"] = elementwise(Eigen::numext::bessel_k1e<double>);
  registry["Dawsn"] = elementwise(dawsonOf);
  registry["Expint"] = elementwise(expint);
  registry["FresnelCos"] = elementwise(fresnelCos);
  registry["FresnelSin"] = elementwise(fresnelSin);
  registry["Spence"] = elementwise(spence);
}

} // namespace kiln::host
