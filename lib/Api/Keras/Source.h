// Finds a Keras model's description and weights in the files that hold them.

#pragma once

#include "lib/Api/Keras/Config.h"
#include "lib/Api/Keras/Hdf5.h"

namespace kiln::keras {

/// Of the Keras that saved a model. Its layers do what they did there.
using Version = std::pair<int, int>;
constexpr Version kKeras3{3, 0};

struct Source {
  llvm::json::Value description = nullptr;
  Version version = kKeras3;
  Hdf5 weights;
};

/// `weights`, unless it is empty, is a file to take them from. Errors give only
/// the cause.
Source readSource(const std::string &path, const std::string &weights);

} // namespace kiln::keras
