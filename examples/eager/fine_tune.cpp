// Loads a model that reads digits, adds a head that tells odd from even, trains
// the two together, and saves them. fine_tune.py does the same.

#include "DigitClassifier.h"

#include <cstdio>
#include <iostream>

using namespace digits;

int main(int argc, char **argv) try {
  if (argc != 4) {
    std::cerr << "usage: fine-tune-example MODEL DIGITS.npz FOLDER\n";
    return 2;
  }
  EagerSession session = EagerSession::create();
  Ops ops(session);
  LoadedModel reader(session, argv[1]);
  Examples train = Examples::read(ops, argv[2], "train");

  Variable head(ops.Const(Tensor(DType::Float32, {10, 2})));
  auto logits = [&](const Output &images) {
    return matmul(reader({{"image", images}}).at("probabilities"), head);
  };
  std::vector<Variable> weights = reader.trainableVariables();
  weights.push_back(head);

  SGD optimizer(session, kDescent);
  auto step = function(session, [&](const Output &x, const Output &y) {
    auto loss = [&] {
      Output each =
          ops.SparseSoftmaxCrossEntropyWithLogits(logits(x), y % 2).loss;
      return ops.Mean(each, ops.constant(0));
    };
    return optimizer.minimize(loss, weights);
  });
  for (int number = 0; number < train.batchCount(); ++number) {
    auto [images, labels] = train.batch(number);
    std::printf("loss %.5f\n", step(images, labels).item<float>());
  }

  auto classify = function(session, [&](const Output &images) {
    return ops.Softmax(logits(images));
  });
  SavedSignature serving(
      classify.trace({{"image", DType::Float32, Shape{-1, 8, 8, 1}}}),
      {"even_odd"});
  saveModel(argv[3], {{"serving_default", serving}});
} catch (const Error &error) {
  std::cerr << "error: " << error.what() << "\n";
  return 1;
}
