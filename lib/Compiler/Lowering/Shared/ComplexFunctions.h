// Elementary functions of complex numbers, with the branch cuts of C.

#pragma once

#include "lib/Compiler/Lowering/Scalar.h"

namespace kiln::lowering::complex {

/// `modulus` and `argument` return real numbers.
Scalar modulus(const Scalar &z);
Scalar argument(const Scalar &z);

Scalar sqrt(const Scalar &z);
Scalar exp(const Scalar &z);
Scalar expm1(const Scalar &z);
Scalar log(const Scalar &z);
Scalar log1p(const Scalar &z);
Scalar pow(const Scalar &base, const Scalar &exponent);

Scalar sin(const Scalar &z);
Scalar cos(const Scalar &z);
Scalar tan(const Scalar &z);
Scalar sinh(const Scalar &z);
Scalar cosh(const Scalar &z);
Scalar tanh(const Scalar &z);

Scalar asin(const Scalar &z);
Scalar acos(const Scalar &z);
Scalar atan(const Scalar &z);
Scalar asinh(const Scalar &z);
Scalar acosh(const Scalar &z);
Scalar atanh(const Scalar &z);

} // namespace kiln::lowering::complex
