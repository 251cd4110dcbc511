#pragma once

#include "kiln/Tensor.h"

namespace kiln::host {

constexpr std::string_view kWhiteSpace = " \t\n\v\f\r";

std::string_view stripWhiteSpace(std::string_view text);

/// Sets an element of `tensor` from text, as TensorFlow reads it: a string is
/// copied, and a number may have white space around it. Throws if the text is
/// not a number that fits.
void parseElement(std::string_view text, Tensor &tensor, int64_t index);

} // namespace kiln::host
