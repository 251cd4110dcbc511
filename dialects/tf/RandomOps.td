// Random numbers. With a seed, each op gives the stream of TensorFlow's CPU
// kernel.

include "dialects/tf/TFBase.td"

def Sampled : Of<"dtype", Floats, "float32">;
def Drawn : Of<"dtype", Floats>;
def SampledInt : Of<"dtype", Ints, "uint64">;
def SampledClass : IndexOf<"output_dtype", "int64">;
def Seed : Of<"Tseed", Ints, "int64">;

// Each node has a stream of its own, which moves on with every run.
class TF_Stateful<string name, string brief, dag inputs, Of t>
  : TF_Op<name, brief, !con(inputs, (ins IntOr<0>:$seed, IntOr<0>:$seed2)),
          (outs t:$output), []>, Fact_Random, Fact_OwnState;

defvar Shaped = (ins IndexOf<"T">:$shape);
def RandomUniformOp : TF_Stateful<"RandomUniform", "Uniform in [0, 1)", Shaped,
  Drawn>;
def RandomStandardNormalOp : TF_Stateful<"RandomStandardNormal",
  "Normal, with mean 0 and variance 1", Shaped, Drawn>;
def TruncatedNormalOp : TF_Stateful<"TruncatedNormal",
  "Standard normal, within (-2, 2)", Shaped, Drawn>;
def RandomUniformIntOp : TF_Stateful<"RandomUniformInt",
  "Uniform integers in [minval, maxval)",
  !con(Shaped, (ins IndexOf<"Tout">:$minval, IndexOf<"Tout">:$maxval)),
  IndexOf<"Tout">>;
def RandomGammaOp : TF_Stateful<"RandomGamma", "Gamma, for each alpha",
  (ins IndexOf<"S">:$shape, FloatT:$alpha), FloatT>;
def RandomPoissonV2Op : TF_Stateful<"RandomPoissonV2",
  "Poisson, for each rate",
  (ins IndexOf<"S">:$shape, Of<"R", Reals, "float64">:$rate),
  Of<"dtype", Reals, "int64">>;
def RandomShuffleOp : TF_Stateful<"RandomShuffle", "The rows, in random order",
  (ins AnyT:$value), AnyT>;
def MultinomialOp : TF_Stateful<"Multinomial",
  "Classes, drawn by the softmax of each row",
  (ins RealT:$logits, Int32Tensor:$num_samples), SampledClass>;

class TF_Seeded<string name, string like, Of t, dag more = (ins)>
  : TF_Op<name, "`" # like # "`, as a function of its seed",
          !con(Shaped, (ins Seed:$seed), more), (outs t:$output)>;

defvar Bounds = (ins SampledInt:$minval, SampledInt:$maxval);
def StatelessRandomUniformOp
  : TF_Seeded<"StatelessRandomUniform", "RandomUniform", Sampled>;
def StatelessRandomNormalOp
  : TF_Seeded<"StatelessRandomNormal", "RandomStandardNormal", Sampled>;
def StatelessTruncatedNormalOp
  : TF_Seeded<"StatelessTruncatedNormal", "TruncatedNormal", Sampled>;
def StatelessRandomUniformIntOp : TF_Seeded<"StatelessRandomUniformInt",
  "RandomUniformInt", SampledInt, Bounds>;
def StatelessRandomUniformFullIntOp : TF_Op<"StatelessRandomUniformFullInt",
  "Uniform over all of an integer dtype, as a function of its seed",
  !con(Shaped, (ins Seed:$seed)), (outs SampledInt:$output)>;
def StatelessMultinomialOp : TF_Op<"StatelessMultinomial",
  "`Multinomial`, as a function of its seed",
  (ins RealT:$logits, Int32Tensor:$num_samples, Seed:$seed),
  (outs SampledClass:$output)>;

defvar Keyed = (ins UInt64Tensor:$key, UInt64Tensor:$counter, Int32Tensor:$alg);
class TF_Keyed<string like, Of t, dag more = (ins)>
  : TF_Op<like # "V2", "`" # like # "`, from a key and a counter",
          !con((ins IndexOf<"Tshape">:$shape), Keyed, more), (outs t:$output)>;

def StatelessRandomUniformV2Op : TF_Keyed<"StatelessRandomUniform", Sampled>;
def StatelessRandomNormalV2Op : TF_Keyed<"StatelessRandomNormal", Sampled>;
def StatelessTruncatedNormalV2Op
  : TF_Keyed<"StatelessTruncatedNormal", Sampled>;
def StatelessRandomUniformIntV2Op
  : TF_Keyed<"StatelessRandomUniformInt", SampledInt, Bounds>;
def StatelessRandomUniformFullIntV2Op
  : TF_Keyed<"StatelessRandomUniformFullInt", SampledInt>;
def StatelessShuffleOp : TF_Op<"StatelessShuffle",
  "`RandomShuffle`, from a key and a counter",
  !con((ins AnyT:$value), Keyed), (outs AnyT:$output)>;

def RngReadAndSkipOp : TF_Op<"RngReadAndSkip",
  "The counter and key in a variable, which moves on past `delta` samples",
  (ins ResourceTensor:$resource, Int32Tensor:$alg, UInt64Tensor:$delta),
  (outs Int64Tensor:$value), []>;

def StatelessRandomGetAlgOp : TF_Op<"StatelessRandomGetAlg",
  "The number that stands for Philox", (ins), (outs Int32Tensor:$alg)>;
def StatelessRandomGetKeyCounterOp : TF_Op<"StatelessRandomGetKeyCounter",
  "Scrambles a seed into a key and a counter", (ins Seed:$seed),
  (outs UInt64Tensor:$key, UInt64Tensor:$counter)>;
def StatelessRandomGetKeyCounterAlgOp : TF_Op<"StatelessRandomGetKeyCounterAlg",
  "`StatelessRandomGetKeyCounter` and `StatelessRandomGetAlg`", (ins Seed:$seed),
  (outs UInt64Tensor:$key, UInt64Tensor:$counter, Int32Tensor:$alg)>;

def : HostCalls<[TruncatedNormalOp, RandomGammaOp, RandomPoissonV2Op,
                 RandomShuffleOp, MultinomialOp, StatelessTruncatedNormalOp,
                 StatelessMultinomialOp, StatelessTruncatedNormalV2Op,
                 StatelessShuffleOp]>;
