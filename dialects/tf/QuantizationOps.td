// Ops that round real numbers as quantisation would, and ops on quantised integers,
// which come with the least and the greatest number that they can stand for.

include "dialects/tf/TFBase.td"

def RoundMode : OneOfOr<["HALF_TO_EVEN", "HALF_UP"], "HALF_TO_EVEN">;
def RangeMode : OneOfOr<["MIN_COMBINED", "MIN_FIRST", "SCALED"], "MIN_COMBINED">;

class TF_FakeQuant<string name, string brief, dag inputs, dag outputs>
  : TF_Op<name, brief,
          !con(inputs, (ins IntOr<8>:$num_bits, Flag<>:$narrow_range)), outputs>;

defvar Fixedly = (ins FloatTensor:$inputs, FloatOr<"-6.0f">:$min,
                      FloatOr<"6.0f">:$max);
defvar Variably = (ins FloatTensor:$inputs, FloatTensor:$min, FloatTensor:$max);

def FakeQuantWithMinMaxArgsOp : TF_FakeQuant<"FakeQuantWithMinMaxArgs",
  "Rounds to even steps that include zero, from about min to about max",
  Fixedly, (outs FloatTensor:$outputs)>;
def FakeQuantWithMinMaxVarsOp : TF_FakeQuant<"FakeQuantWithMinMaxVars",
  "`FakeQuantWithMinMaxArgs`, with the range as inputs",
  Variably, (outs FloatTensor:$outputs)>;
def FakeQuantWithMinMaxVarsPerChannelOp
  : TF_FakeQuant<"FakeQuantWithMinMaxVarsPerChannel",
    "`FakeQuantWithMinMaxVars`, with a range for each channel",
    Variably, (outs FloatTensor:$outputs)>;

class TF_FakeQuantGradient<string of, dag inputs, dag outputs>
  : TF_FakeQuant<of # "Gradient", "The straight-through gradient of `" # of # "`",
                 !con((ins FloatTensor:$gradients), inputs), outputs>;

defvar ThreeGradients = (outs FloatTensor:$backprops_wrt_input,
                              FloatTensor:$backprop_wrt_min,
                              FloatTensor:$backprop_wrt_max);

def FakeQuantWithMinMaxArgsGradientOp : TF_FakeQuantGradient<
  "FakeQuantWithMinMaxArgs", Fixedly, (outs FloatTensor:$backprops)>;
def FakeQuantWithMinMaxVarsGradientOp : TF_FakeQuantGradient<
  "FakeQuantWithMinMaxVars", Variably, ThreeGradients>;
def FakeQuantWithMinMaxVarsPerChannelGradientOp : TF_FakeQuantGradient<
  "FakeQuantWithMinMaxVarsPerChannel", Variably, ThreeGradients>;

class TF_QuantizeAndDequantize<string name> : TF_Op<name,
  "Rounds to multiples of a step, which a given or measured range decides",
  (ins FloatT:$input, FloatT:$input_min, FloatT:$input_max,
       Flag<"true">:$signed_input, IntOr<8>:$num_bits, Flag<>:$range_given,
       RoundMode:$round_mode, Flag<>:$narrow_range,
       IntOr<-1>:$axis),
  (outs FloatT:$output)>;

def QuantizeAndDequantizeV2Op
  : TF_QuantizeAndDequantize<"QuantizeAndDequantizeV2">;
def QuantizeAndDequantizeV4Op
  : TF_QuantizeAndDequantize<"QuantizeAndDequantizeV4">;

def DequantizeOp : TF_Op<"Dequantize",
  "The real numbers that quantised integers stand for",
  (ins IntT:$input, FloatTensor:$min_range, FloatTensor:$max_range,
       RangeMode:$mode, Flag<>:$narrow_range, IntOr<-1>:$axis),
  (outs Of<"dtype", Floats, "float32">:$output)>;

defvar WithRange = (outs FloatTensor:$output_min, FloatTensor:$output_max);

def QuantizeV2Op : TF_Op<"QuantizeV2", "The reverse of `Dequantize`",
  (ins FloatTensor:$input, FloatTensor:$min_range, FloatTensor:$max_range, RangeMode:$mode,
       OneOfOr<["HALF_AWAY_FROM_ZERO", "HALF_TO_EVEN"], "HALF_AWAY_FROM_ZERO">:$round_mode,
       Flag<>:$narrow_range, IntOr<-1>:$axis, FloatOr<"0.01f">:$ensure_minimum_range),
  !con((outs IntT:$output), WithRange)>;

class Bytes<string attr, string dflt = ""> : Of<attr, UI8, dflt>;
class Sums<string attr, string dflt = ""> : Of<attr, I32, dflt>;
defvar Accumulated = (ins Sums<"Tinput">:$input, FloatTensor:$input_min, FloatTensor:$input_max);

def RequantizationRangeOp : TF_Op<"RequantizationRange", "The range that is used",
  Accumulated, WithRange>;
def RequantizeOp : TF_Op<"Requantize", "The same numbers, as bytes of another range",
  !con(Accumulated, (ins FloatTensor:$requested_output_min, FloatTensor:$requested_output_max)),
  !con((outs Bytes<"out_type">:$output), WithRange)>;
def QuantizeDownAndShrinkRangeOp : TF_Op<"QuantizeDownAndShrinkRange",
  "`Requantize` to the `RequantizationRange`", Accumulated,
  !con((outs Bytes<"out_type">:$output), WithRange)>;

def QuantizedMatMulOp : TF_Op<"QuantizedMatMul", "`MatMul` of quantised bytes",
  (ins Bytes<"T1">:$a, Bytes<"T2">:$b, FloatTensor:$min_a, FloatTensor:$max_a,
       FloatTensor:$min_b, FloatTensor:$max_b, Flag<>:$transpose_a, Flag<>:$transpose_b),
  (outs Sums<"Toutput", "int32">:$out, FloatTensor:$min_out, FloatTensor:$max_out)>,
  Ignores<["Toutput: type = DT_QINT32", "Tactivation: type = DT_QUINT8"]>;
def QuantizedConv2DOp : TF_Op<"QuantizedConv2D", "`Conv2D` of quantised bytes",
  (ins Bytes<"Tinput">:$input, Bytes<"Tfilter">:$filter, FloatTensor:$min_input,
       FloatTensor:$max_input, FloatTensor:$min_filter, FloatTensor:$max_filter,
       IntList:$strides, OneOf<["SAME", "VALID"]>:$padding,
       IntListOr<"{1, 1, 1, 1}">:$dilations),
  (outs Sums<"out_type", "int32">:$output, FloatTensor:$min_output, FloatTensor:$max_output)>,
  Ignores<["out_type: type = DT_QINT32"]>;
def QuantizedBiasAddOp : TF_Op<"QuantizedBiasAdd", "`BiasAdd` of quantised bytes",
  (ins Bytes<"T1">:$input, Bytes<"T2">:$bias, FloatTensor:$min_input, FloatTensor:$max_input,
       FloatTensor:$min_bias, FloatTensor:$max_bias),
  (outs Sums<"out_type">:$output, FloatTensor:$min_out, FloatTensor:$max_out)>;

foreach of = ["Relu", "Relu6"] in
  def Quantized#of#Op : TF_Op<"Quantized" # of, "`" # of # "` of quantised integers",
    (ins Of<"Tinput", Ints>:$features, FloatTensor:$min_features, FloatTensor:$max_features),
    (outs Of<"out_type", Ints, "uint8">:$activations, FloatTensor:$min_activations,
          FloatTensor:$max_activations)>,
    Ignores<["out_type: type = DT_QUINT8"]>;

foreach of = ["AvgPool", "MaxPool"] in
  def Quantized#of#Op : TF_Op<"Quantized" # of, "`" # of # "` of quantised bytes",
    (ins Bytes<"T">:$input, FloatTensor:$min_input, FloatTensor:$max_input, IntList:$ksize,
         IntList:$strides, OneOf<["SAME", "VALID"]>:$padding),
    (outs Bytes<"T">:$output, FloatTensor:$min_output, FloatTensor:$max_output)>;

def QuantizedReshapeOp : TF_Op<"QuantizedReshape", "`Reshape` of quantised integers",
  (ins IntT:$tensor, IndexOf<"Tshape">:$shape, FloatTensor:$input_min, FloatTensor:$input_max),
  !con((outs IntT:$output), WithRange)>;
def QuantizedConcatOp : TF_Op<"QuantizedConcat", "`Concat`, in a range that holds all the inputs'",
  (ins Int32Tensor:$concat_dim, Many<IntT>:$values, Many<FloatTensor>:$input_mins,
       Many<FloatTensor>:$input_maxes),
  !con((outs IntT:$output), WithRange), [Stateless, SameVariadicOperandSize]>;
