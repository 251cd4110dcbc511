#pragma once

#include "kiln/TensorSpec.h"
#include "lib/Api/Keras/Layer.h"

#include <deque>

namespace kiln::keras {

/// A model that has been read: its layers, and their weights' values.
class Network {
public:
  /// As for `readSource`. It refuses, all at once, the layers that cannot be
  /// run. Errors name the file.
  Network(std::string path, const std::string &weights);
  Network(const Network &) = delete;
  Network &operator=(const Network &) = delete;

  const std::string path;
  Version version() const { return source.version; }
  const Layer &model() const { return layers.front(); }
  /// Named after their layers. A dictionary of them is in the order of its
  /// keys.
  const std::vector<TensorSpec> &inputs() const { return inputSpecs; }
  /// Names the tensors that the model gives, of which there are `count`.
  std::vector<std::string> outputNames(size_t count) const;

  /// Lets go of the weights' values.
  void dropValues();

private:
  class Builder;

  Source source;
  std::deque<Layer> layers;
  std::deque<Weight> weights;
  std::vector<TensorSpec> inputSpecs;
};

} // namespace kiln::keras
