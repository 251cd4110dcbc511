#include "runtime/Shapes.h"

#include "kiln/Error.h"

namespace kiln::runtime {

void checkFeed(const TensorSpec &spec, const Tensor &tensor) {
  auto refuse = [&](const char *what, std::string_view given,
                    std::string_view declared) {
    throw Error(Code::InvalidArgument, "input '" + spec.name + "' has " + what +
                                           " " + std::string(given) +
                                           ", but the model takes " +
                                           std::string(declared));
  };
  if (tensor.dtype() != spec.dtype)
    refuse("dtype", nameOf(tensor.dtype()), nameOf(*spec.dtype));
  if (spec.shape && !admits(*spec.shape, tensor.shape()))
    refuse("shape", toString(tensor.shape()), toString(*spec.shape));
}

} // namespace kiln::runtime
