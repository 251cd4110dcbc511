// Ops that round real numbers as quantisation would, and `Dequantize`.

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
