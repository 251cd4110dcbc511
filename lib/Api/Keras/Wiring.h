// How the layers of a Sequential or a functional model are joined.

#pragma once

#include "kiln/TensorSpec.h"
#include "lib/Api/Keras/Call.h"

namespace kiln::keras {

/// The layers that a model's config lists.
Config layersIn(const Config &config);

/// It throws unless `model` is a model that says what it takes.
std::vector<TensorSpec> inputsOf(const Layer &model);
/// The name of the layer that gives each output of a functional model, or that
/// of a Sequential's last.
std::vector<std::string> outputLayersOf(const Layer &model);

Value applySequential(Call &call);
Value applyFunctional(Call &call);

} // namespace kiln::keras
