// Uniform and normal samples are functions of their index, so they are maps and
// fuse like any other. Samplers that reject are host calls.

#include "dialects/tf/RandomOps.h"
#include "lib/Compiler/Lowering/Shared/HostOp.h"
#include "lib/Compiler/Lowering/Shared/Variables.h"
#include "lib/Compiler/Lowering/Shared/Window.h"
#include "runtime/Philox.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;

namespace kiln::lowering {
namespace {

using Block = philox::Block<Scalar>;

/// TensorFlow's numbers for its algorithms.
constexpr int64_t kPhilox = 1, kAutoSelect = 3;

/// A key and a counter, as uint64 vectors of one and two elements.
struct Stream {
  Tensor key, counter;
};

Type wordType(TensorBuilder &b) {
  return b.builder.getIntegerType(64, /*isSigned=*/false);
}

Tensor scalarTensor(TensorBuilder &b, const Dim &value) {
  return b.fromDims({value}, {}, b.builder.getI64Type());
}

Block blockAt(TensorBuilder &b, const Stream &stream, const Dim &number) {
  Scalar start = stream.counter(Dim(0));
  Scalar low = start + b.scalar(number, start.dtype());
  return philox::block(stream.key(Dim(0)), low,
                       stream.counter(Dim(1)) +
                           convert(low < start, start.dtype()));
}

/// The stream of a stateless op: its seed, encrypted under a fixed key.
Stream scramble(TensorBuilder &b, Value value) {
  Tensor seed = b.get(value);
  b.requireSameShape(seed.shape(), {2}, "the seed must have shape [2], not ",
                     seed.shape());
  Type word = wordType(b);
  Tensor mixed = b.map({2}, word, [&](Index i) {
    Scalar key = b.number(0x02461e29, word) << 32 | 0x3ec8f720;
    Block x = philox::block(key, convert(seed(Dim(0)), word),
                            convert(seed(Dim(1)), word));
    return select(b.scalar(i[0], word) == 0, x[1] << 32 | x[0],
                  x[3] << 32 | x[2]);
  });
  return {b.slice(mixed, Dim(0), {1}), b.map({2}, word, [&](Index i) {
            return mixed.padded(i, i[0] - 1, numberAttr(word, 0));
          })};
}

void requirePhilox(TensorBuilder &b, Value value) {
  Dim algorithm = b.dim(b.get(value, 0, "alg"), "alg");
  b.require(-isNonZero(algorithm - kPhilox) *
                isNonZero(algorithm - kAutoSelect),
            "algorithm ", algorithm, " is not supported; use Philox");
}

/// The op's stream. A stateful op's next run starts `blocks` further on.
template <typename Op>
Stream streamOf(TensorBuilder &b, Op op, const Dim &blocks) {
  if constexpr (requires { op.getSeed2(); }) {
    auto state =
        b.callHost("ReserveRandom", scalarTensor(b, blocks),
                   {{{1}, wordType(b)}, {{2}, wordType(b)}},
                   {{"node", b.builder.getStringAttr(privateName(op))}});
    return {state[0], state[1]};
  } else if constexpr (requires { op.getSeed(); }) {
    return scramble(b, op.getSeed());
  } else {
    requirePhilox(b, op.getAlg());
    Stream stream{b.get(op.getKey(), 1, "the key"),
                  b.get(op.getCounter(), 1, "the counter")};
    b.requireEqual(stream.key.dim(0), 1, "the key must have one element");
    b.require(stream.counter.dim(0) - 2, "the counter must have two elements");
    return stream;
  }
}

template <typename Op> Dims shapeOf(TensorBuilder &b, Op op) {
  return b.sizes(b.get(op.getShape(), 1, "the shape"));
}

/// One sample's place in its block. A 64-bit sample takes two words.
class Slot {
public:
  Slot(TensorBuilder &b, const Stream &stream, const Dim &index, Type dtype)
      : wide(dtype.getIntOrFloatBitWidth() == 64), dtype(computeTypeOf(dtype)),
        fractionBits(isa<FloatType>(dtype)
                         ? cast<FloatType>(dtype).getFPMantissaWidth() - 1
                         : 0),
        words(blockAt(b, stream, floorDiv(index, wide ? 2 : 4))),
        position(b.scalar(mod(index, wide ? 2 : 4), wordType(b))) {}

  Scalar bits() const {
    auto [low, high] = pairAt(position);
    return wide ? high << 32 | low : low;
  }

  Scalar uniform() const { return fraction(position, fractionBits); }

  /// By the Box-Muller transform, which makes neighbours from two uniforms.
  Scalar normal() const {
    unsigned bits = wide ? 52 : 23;
    Scalar sample =
        maximum(fraction(position & 2, bits), philox::kLeastRadiusSample);
    Type f64 = position.builder().getF64Type();
    Scalar angle = convert(2 * std::numbers::pi *
                               convert(fraction(position | 1, bits), f64),
                           dtype);
    return (-2 * log(sample)).apply<math::SqrtOp>() *
           select((position & 1) == 0, angle.apply<math::SinOp>(),
                  angle.apply<math::CosOp>());
  }

private:
  /// The first and the last word of a sample.
  std::pair<Scalar, Scalar> pairAt(const Scalar &place) const {
    Scalar even = (place & 1) == 0;
    if (wide)
      return {select(even, words[0], words[2]),
              select(even, words[1], words[3])};
    Scalar word = select((place & 2) == 0, select(even, words[0], words[1]),
                         select(even, words[2], words[3]));
    return {word, word};
  }

  Scalar fraction(const Scalar &place, unsigned bits) const {
    auto [first, last] = pairAt(place);
    double scale = std::ldexp(1.0, static_cast<int>(bits));
    Scalar kept = (wide ? first << 32 | last : first) & (scale - 1);
    Type integer = place.builder().getIntegerType(wide ? 64 : 32);
    return convert(convert(kept, integer), dtype) * (1 / scale);
  }

  bool wide;
  Type dtype;
  unsigned fractionBits;
  Block words;
  Scalar position;
};

template <typename Op>
Tensor sampleByIndex(TensorBuilder &b, Op op, const Dims &shape,
                     function_ref<Scalar(const Slot &)> sample) {
  Type dtype = dtypeOf(op);
  if (dtype.isInteger() && dtype.getIntOrFloatBitWidth() < 32)
    b.fail("random integers cannot be ", dtype);
  Dim count = product(shape);
  Stream stream = streamOf(b, op, count * philox::kBlocksPerElement);
  return b.reshape(
      b.map({count}, dtype,
            [&](Index i) { return sample(Slot(b, stream, i[0], dtype)); }),
      shape);
}

template <typename Op> Tensor lowerUniformInt(TensorBuilder &b, Op op) {
  Tensor low = b.get(op.getMinval(), 0, "minval");
  Tensor high = b.get(op.getMaxval(), 0, "maxval");
  Type bitsType =
      b.builder.getIntegerType(low.dtype().getIntOrFloatBitWidth(), false);
  return sampleByIndex(b, op, shapeOf(b, op), [&](const Slot &slot) {
    Scalar bits = convert(slot.bits(), bitsType);
    Scalar range = convert(high() - low(), bitsType);
    Scalar offset = bits - bits / range * range;
    return b.check(low() < high(), low() + convert(offset, low.dtype()),
                   Message("minval ", b.indexFrom(low()),
                           " must be less than maxval ", b.indexFrom(high())));
  });
}

template <typename Op> Tensor lowerTruncatedNormal(TensorBuilder &b, Op op) {
  Dims shape = shapeOf(b, op);
  Dim count = product(shape);
  Stream stream = streamOf(b, op, count * philox::kBlocksPerElement);
  Tensor samples = b.callHost(
      "TruncatedNormal", {stream.key, stream.counter, scalarTensor(b, count)},
      {{{count}, computeTypeOf(dtypeOf(op))}})[0];
  return b.cast(b.reshape(samples, shape), dtypeOf(op));
}

/// Samples of the op's shape for each parameter, in float64.
template <typename Op>
Tensor sampleEach(TensorBuilder &b, Op op, StringRef callee) {
  Type f64 = b.builder.getF64Type();
  Dims shape = shapeOf(b, op);
  Tensor parameters = b.cast(b.get(op->getOperand(1)), f64);
  Dim count = product(shape);
  Stream stream =
      streamOf(b, op, count * parameters.size() * philox::kBlocksPerElement);
  Tensor samples = b.callHost(
      callee, {stream.key, stream.counter, scalarTensor(b, count), parameters},
      {{{count, parameters.size()}, f64}})[0];
  return b.reshape(samples, chain({shape, parameters.shape()}));
}

/// A count that the dtype cannot hold becomes its greatest finite value.
Tensor lowerPoisson(TensorBuilder &b, tf::RandomPoissonV2Op op) {
  Tensor counts = sampleEach(b, op, "RandomPoisson");
  Type dtype = dtypeOf(op);
  return b.map(counts.shape(), dtype, [&](Index i) {
    if (auto real = dyn_cast<FloatType>(dtype))
      return minimum(
          counts(i),
          APFloat::getLargest(real.getFloatSemantics()).convertToDouble());
    Scalar greatest(
        b.builder,
        arith::ConstantOp::create(b.builder, b.identity(Combiner::Min, dtype)),
        dtype);
    return select(counts(i) < convert(greatest, counts.dtype()),
                  convert(counts(i), dtype), greatest);
  });
}

template <typename Op> Tensor lowerShuffle(TensorBuilder &b, Op op) {
  Tensor value = b.get(op.getValue());
  if (!value.rank())
    return value;
  const Dim &rows = value.dim(0);
  Stream stream =
      streamOf(b, op, floorDiv(rows + 2, 4) * isNonZero(value.size()));
  Tensor order = b.callHost("RandomPermutation",
                            {stream.key, stream.counter, scalarTensor(b, rows)},
                            {{{rows}, b.builder.getI64Type()}})[0];
  return b.gather(value, order, 0, 0);
}

template <typename Op> Tensor lowerMultinomial(TensorBuilder &b, Op op) {
  Tensor logits = b.get(op.getLogits(), 2, "the logits");
  Dim count = b.sizes(b.get(op.getNumSamples(), 0, "num_samples")).front();
  Dim reserved = logits.dim(0) * ceilDiv(count, 4) * 8;
  Stream stream = streamOf(b, op, reserved * philox::kBlocksPerElement);
  Tensor classes =
      b.callHost("Multinomial",
                 {stream.key, stream.counter, scalarTensor(b, count),
                  b.cast(logits, b.builder.getF64Type())},
                 {{{logits.dim(0), count}, b.builder.getI64Type()}})[0];
  return b.cast(classes, dtypeOf(op));
}

Tensor lowerReadAndSkip(TensorBuilder &b, tf::RngReadAndSkipOp op) {
  constexpr int64_t kStateSize = 3;
  requirePhilox(b, op.getAlg());
  Tensor delta = b.get(op.getDelta(), 0, "delta"), before;
  Type word = wordType(b);
  updateVariable(b, op.getResource(), dtypeOf(op), [&](const Tensor &state) {
    if (state.rank() != 1)
      b.fail("the state must be a vector, not of shape ", state.shape());
    b.require(state.dim(0) - kStateSize, "the state must have ", kStateSize,
              " elements, not ", state.dim(0));
    before = b.slice(state, Dim(0), {kStateSize});
    return b.map(state.shape(), state.dtype(), [&](Index i) {
      Scalar blocks = delta() * philox::kBlocksPerElement;
      Scalar carry =
          convert(convert(state(Dim(0)), word) + blocks < blocks, word);
      Scalar place = b.scalar(i[0], word);
      return convert(state(i), word) +
             select(place == 0, blocks, select(place == 1, carry, 0));
    });
  });
  return before;
}

Tensor algorithm(TensorBuilder &b) {
  return b.full({}, b.builder.getI32Type(), kPhilox);
}

template <typename... Ops>
void addSampler(Lowerings &lowerings, Scalar (Slot::*sample)() const) {
  lowerings.add<Ops...>([sample](TensorBuilder &b, auto op) {
    return sampleByIndex(b, op, shapeOf(b, op), std::mem_fn(sample));
  });
}

} // namespace

void addRandomLowerings(Lowerings &lowerings) {
  using namespace tf;
  addSampler<RandomUniformOp, StatelessRandomUniformOp,
             StatelessRandomUniformV2Op>(lowerings, &Slot::uniform);
  addSampler<RandomStandardNormalOp, StatelessRandomNormalOp,
             StatelessRandomNormalV2Op>(lowerings, &Slot::normal);
  addSampler<StatelessRandomUniformFullIntOp,
             StatelessRandomUniformFullIntV2Op>(lowerings, &Slot::bits);
  lowerings.add<RandomUniformIntOp, StatelessRandomUniformIntOp,
                StatelessRandomUniformIntV2Op>(
      [](TensorBuilder &b, auto op) { return lowerUniformInt(b, op); });
  lowerings.add<TruncatedNormalOp, StatelessTruncatedNormalOp,
                StatelessTruncatedNormalV2Op>(
      [](TensorBuilder &b, auto op) { return lowerTruncatedNormal(b, op); });
  lowerings.add<RandomGammaOp>([](TensorBuilder &b, RandomGammaOp op) {
    return b.cast(sampleEach(b, op, "RandomGamma"), lowering::dtypeOf(op));
  });
  lowerings.add<RandomPoissonV2Op>(lowerPoisson);
  lowerings.add<RngReadAndSkipOp>(lowerReadAndSkip);
  lowerings.add<RandomShuffleOp, StatelessShuffleOp>(
      [](TensorBuilder &b, auto op) { return lowerShuffle(b, op); });
  lowerings.add<MultinomialOp, StatelessMultinomialOp>(
      [](TensorBuilder &b, auto op) { return lowerMultinomial(b, op); });
  lowerings.add<StatelessRandomGetAlgOp>(
      [](TensorBuilder &b, auto) { return algorithm(b); });
  lowerings
      .add<StatelessRandomGetKeyCounterOp, StatelessRandomGetKeyCounterAlgOp>(
          [](TensorBuilder &b, auto op) {
            Stream stream = scramble(b, op.getSeed());
            return std::array{stream.key, stream.counter, algorithm(b)};
          });
}

} // namespace kiln::lowering
