// Activations and losses.

#include "dialects/tf/NNOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

constexpr double kSeluScale = 1.0507009873554804934;
constexpr double kSeluAlpha = 1.6732632423543772848;

Scalar relu(const Scalar &x) { return select(x < 0, 0, x); }

Scalar relu6(const Scalar &x) {
  Scalar positive = relu(x);
  return select(positive > 6, 6, positive);
}

Scalar elu(const Scalar &x) {
  return select(x < 0, x.apply<math::ExpM1Op>(), x);
}

Scalar selu(const Scalar &x) {
  return kSeluScale * select(x < 0, kSeluAlpha * elu(x), x);
}

Scalar softplus(const Scalar &x) {
  return relu(x) + exp(-abs(x)).apply<math::Log1pOp>();
}

Tensor lowerLeakyRelu(TensorBuilder &b, tf::LeakyReluOp op) {
  double alpha = op.getAlpha().convertToDouble();
  return b.elementwise([&](Scalar x) { return select(x > 0, x, alpha * x); },
                       b.get(op.getFeatures()));
}

/// The logits, less the greatest of their row.
Tensor shiftLogits(TensorBuilder &b, const Tensor &given) {
  Tensor logits = b.widen(given);
  if (!logits.rank())
    b.fail("the logits cannot be a scalar");
  return logits - b.reduce(Combiner::Max, logits, -1, KeepDims);
}

Tensor lowerSoftmax(TensorBuilder &b, tf::SoftmaxOp op) {
  Tensor weights = b.exp(shiftLogits(b, b.get(op.getLogits())));
  Tensor total = b.reduce(Combiner::Sum, weights, -1, KeepDims);
  Tensor scale = b.elementwise([](Scalar x) { return 1 / x; }, total);
  return b.cast(weights * scale, dtypeOf(op));
}

Tensor lowerLogSoftmax(TensorBuilder &b, tf::LogSoftmaxOp op) {
  Tensor shifted = shiftLogits(b, b.get(op.getLogits()));
  Tensor total = b.reduce(Combiner::Sum, b.exp(shifted), -1, KeepDims);
  return b.cast(shifted - b.log(total), dtypeOf(op));
}

/// The loss of each row, and its gradient. `sparse` labels are zero or one.
SmallVector<Tensor> crossEntropy(TensorBuilder &b, const Tensor &logits,
                                 const Tensor &labels, bool sparse) {
  Tensor shifted = shiftLogits(b, logits), weights = b.exp(shifted);
  Tensor total = b.reduce(Combiner::Sum, weights, -1, KeepDims);
  Tensor losses = b.elementwise(
      [&](Scalar label, Scalar surprise) {
        // A class that is not the label may have a logit of minus infinity.
        return sparse ? select(label == 0, 0, surprise) : label * surprise;
      },
      labels, b.log(total) - shifted);
  return {b.cast(b.reduce(Combiner::Sum, losses, -1, DropDims), logits.dtype()),
          b.cast(weights / total - labels, logits.dtype())};
}

SmallVector<Tensor> lowerCrossEntropy(TensorBuilder &b,
                                      tf::SoftmaxCrossEntropyWithLogitsOp op) {
  Tensor logits = b.get(op.getFeatures()), labels = b.get(op.getLabels());
  Dims shape = b.broadcastShapes(logits.shape(), labels.shape());
  if (shape.size() != 2)
    b.fail("the logits and labels must make a matrix, not shape ", shape);
  return crossEntropy(b, b.broadcast(logits, shape),
                      b.widen(b.broadcast(labels, shape)), /*sparse=*/false);
}

/// A vector with a class for each row of `scores`.
Tensor classOfEachRow(TensorBuilder &b, Value value, StringRef role,
                      const Tensor &scores) {
  Tensor classes = b.get(value, 1, role);
  b.requireEqual(classes.dim(0), scores.dim(0), "there are ", classes.dim(0),
                 " of ", role, ", for scores of shape ", scores.shape());
  return b.cast(classes, b.builder.getI64Type());
}

SmallVector<Tensor>
lowerSparseCrossEntropy(TensorBuilder &b,
                        tf::SparseSoftmaxCrossEntropyWithLogitsOp op) {
  Tensor logits = b.get(op.getFeatures(), 2, "the logits");
  Tensor labels = classOfEachRow(b, op.getLabels(), "the labels", logits);
  b.require(logits.dim(1) - 1, "there must be at least one class");
  Type dtype = computeTypeOf(logits.dtype());
  Tensor oneHot = b.map(logits.shape(), dtype, [&](Index i) {
    Scalar label = labels(i[0]);
    label = b.check(
        (label >= 0) & (label < b.scalar(logits.dim(1), label.dtype())), label,
        Message("label ", b.indexFrom(label), " at position ", i[0],
                " is outside [0, ", logits.dim(1), ")"));
    return label == b.scalar(i[1], label.dtype());
  });
  return crossEntropy(b, logits, oneHot, /*sparse=*/true);
}

Tensor lowerL2Loss(TensorBuilder &b, tf::L2LossOp op) {
  Tensor x = b.get(op.getT());
  x = b.reshape(x, {x.size()});
  return b.map({}, x.dtype(), [&](Index) {
    return b.reduce(Combiner::Sum, x.shape(), [&](Index i) {
      Scalar element = x(i);
      return element * element * 0.5;
    });
  });
}

/// A row with a score that is not finite, or with no such target, gives false.
template <typename Op>
Tensor lowerInTopK(TensorBuilder &b, Op op, const Dim &k) {
  Tensor scores = b.get(op.getPredictions(), 2, "the predictions");
  Tensor targets = classOfEachRow(b, op.getTargets(), "the targets", scores);
  Type i64 = targets.dtype();
  const Dim &classes = scores.dim(1);
  Tensor own = b.map({scores.dim(0)}, scores.dtype(), [&](Index i) {
    Dim target = b.indexFrom(targets(i));
    return scores.padded({i[0], target}, {target, classes - 1 - target},
                         numberAttr(scores.dtype(), HUGE_VAL));
  });
  return b.map(own.shape(), b.builder.getI1Type(), [&](Index i) {
    Scalar better = b.reduce(Combiner::Sum, {classes}, [&](Index j) {
      Scalar score = scores({i[0], j[0]});
      return select(abs(score) < HUGE_VAL, convert(score > own(i), i64),
                    b.scalar(classes + 1, i64));
    });
    return (abs(own(i)) < HUGE_VAL) & (better < b.scalar(min(k, classes), i64));
  });
}

/// `function` takes a gradient, and the feature or output that it belongs to.
template <typename Function>
Tensor activationGradient(TensorBuilder &b, Operation *op, Function function) {
  Tensor dy = b.get(op->getOperand(0)), x = b.get(op->getOperand(1));
  Dims shape = b.requireSameShape(dy.shape(), x.shape(), "the gradients have ",
                                  "shape ", dy.shape(), ", not ", x.shape());
  return b.map(shape, x.dtype(),
               [&](Index i) { return function(dy(i), x(i)); });
}

template <typename Op, typename Function>
void addGradient(Lowerings &lowerings, Function function) {
  lowerings.add<Op>([=](TensorBuilder &b, Op op) {
    return activationGradient(b, op, function);
  });
}

Tensor lowerLeakyReluGrad(TensorBuilder &b, tf::LeakyReluGradOp op) {
  double alpha = op.getAlpha().convertToDouble();
  return activationGradient(b, op, [&](Scalar dy, Scalar x) {
    return select(x > 0, dy, alpha * dy);
  });
}

void addActivationGradients(Lowerings &lowerings) {
  addGradient<tf::ReluGradOp>(lowerings, [](Scalar dy, Scalar x) {
    return dy * convert(x > 0, x.dtype());
  });
  addGradient<tf::Relu6GradOp>(lowerings, [](Scalar dy, Scalar x) {
    return dy * convert((x > 0) & (x < 6), x.dtype());
  });
  addGradient<tf::EluGradOp>(lowerings, [](Scalar dy, Scalar y) {
    return select(y < 0, (y + 1) * dy, dy);
  });
  addGradient<tf::SeluGradOp>(lowerings, [](Scalar dy, Scalar y) {
    return dy * select(y < 0, y + kSeluScale * kSeluAlpha, kSeluScale);
  });
  addGradient<tf::SoftplusGradOp>(
      lowerings, [](Scalar dy, Scalar x) { return dy / (exp(-x) + 1); });
  addGradient<tf::SoftsignGradOp>(lowerings, [](Scalar dy, Scalar x) {
    return dy / ((abs(x) + 1) * (abs(x) + 1));
  });
  lowerings.add<tf::LeakyReluGradOp>(lowerLeakyReluGrad);
}

} // namespace

void addNNLowerings(Lowerings &lowerings) {
  lowerings.addElementwise<tf::ReluOp>(relu);
  lowerings.addElementwise<tf::Relu6Op>(relu6);
  lowerings.addElementwise<tf::EluOp>(elu);
  lowerings.addElementwise<tf::SeluOp>(selu);
  lowerings.addElementwise<tf::SoftplusOp>(softplus);
  lowerings.addElementwise<tf::SoftsignOp>(
      [](Scalar x) { return x / (1 + abs(x)); });
  lowerings.add<tf::LeakyReluOp>(lowerLeakyRelu);
  lowerings.add<tf::SoftmaxOp>(lowerSoftmax);
  lowerings.add<tf::LogSoftmaxOp>(lowerLogSoftmax);
  lowerings.add<tf::SoftmaxCrossEntropyWithLogitsOp>(lowerCrossEntropy);
  lowerings.add<tf::SparseSoftmaxCrossEntropyWithLogitsOp>(
      lowerSparseCrossEntropy);
  lowerings.add<tf::L2LossOp>(lowerL2Loss);
  lowerings.add<tf::InTopKOp>([](TensorBuilder &b, tf::InTopKOp op) {
    return lowerInTopK(b, op, static_cast<int64_t>(op.getK()));
  });
  lowerings.add<tf::InTopKV2Op>([](TensorBuilder &b, tf::InTopKV2Op op) {
    return lowerInTopK(b, op, b.dim(b.get(op.getK(), 0, "k"), "k"));
  });
  addActivationGradients(lowerings);
}

} // namespace kiln::lowering
