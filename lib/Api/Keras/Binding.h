#pragma once

#include "lib/Api/Keras/Layer.h"

namespace kiln::keras {

/// Gives each weight of `model` its value, from a file in either of Keras's
/// layouts. It throws unless every layer finds exactly as many as it has.
void bindWeights(const Layer &model, const Hdf5 &file);

} // namespace kiln::keras
