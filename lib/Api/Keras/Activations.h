// The activations that a config names.

#pragma once

#include "kiln/Operators.h"
#include "lib/Api/Keras/Source.h"

namespace kiln::keras {

/// The name in `config`, which is "linear" if that is null.
std::string activationIn(const Config &config);
bool isActivation(const std::string &name);
Output activate(const std::string &name, const Output &x, Version version);

Output gelu(const Output &x, bool isApproximate);
Output elu(const Output &x, double alpha);

} // namespace kiln::keras
