// Convolution, pooling and other ops that slide a window, with their gradients.

include "dialects/tf/TFBase.td"

def Padding : OneOf<["SAME", "VALID"]>;
def PaddingOrExplicit : OneOf<["SAME", "VALID", "EXPLICIT"]>;
defvar ExplicitPaddings = (ins IntListOr<"">:$explicit_paddings);

class TF_Convolution<string name, string brief, dag inputs, int rank = 4>
  : TF_Op<name, brief,
          !con(inputs,
               (ins IntList:$strides,
                    !if(!eq(rank, 4), PaddingOrExplicit, Padding):$padding),
               !if(!eq(rank, 4), ExplicitPaddings, (ins)),
               (ins !if(!eq(rank, 4), Layout2D, Layout3D):$data_format,
                    IntListOr<!if(!eq(rank, 4), "{1, 1, 1, 1}",
                                  "{1, 1, 1, 1, 1}")>:$dilations)),
          (outs RealT:$output)>;

defvar Convolved = (ins RealT:$input, RealT:$filter);
def Conv2DOp : TF_Convolution<"Conv2D",
  "2-D convolution; a filter with fewer channels than the input makes groups",
  Convolved>,
  Ignores<["use_cudnn_on_gpu: bool = true"]>;
def Conv3DOp : TF_Convolution<"Conv3D", "3-D convolution", Convolved, 5>;
def DepthwiseConv2dNativeOp : TF_Convolution<"DepthwiseConv2dNative",
  "2-D convolution of each channel on its own", Convolved>;

def ConvOp : TF_Op<"Conv", "Convolution with any number of batch dimensions",
  (ins RealT:$input, RealT:$filter, IntList:$strides, PaddingOrExplicit:$padding,
       IntListOr<"">:$explicit_paddings,
       OneOfOr<["CHANNELS_LAST", "CHANNELS_FIRST"], "CHANNELS_LAST">:$data_format,
       IntListOr<"">:$dilations, IntOr<1>:$batch_dims, IntOr<1>:$groups),
  (outs RealT:$output)>;

class TF_InputGradient<string name, string of, Of sizes, int rank = 4>
  : TF_Convolution<name, "The gradient of `" # of # "` for its input",
      (ins sizes:$input_sizes, RealT:$filter, RealT:$out_backprop), rank>;
class TF_FilterGradient<string name, string of, int rank = 4>
  : TF_Convolution<name, "The gradient of `" # of # "` for its filter",
      (ins RealT:$input, Int32Tensor:$filter_sizes, RealT:$out_backprop), rank>;

def Conv2DBackpropInputOp
  : TF_InputGradient<"Conv2DBackpropInput", "Conv2D", Int32Tensor>,
  Ignores<["use_cudnn_on_gpu: bool = true"]>;
def Conv3DBackpropInputV2Op
  : TF_InputGradient<"Conv3DBackpropInputV2", "Conv3D", IndexOf<"Tshape">, 5>;
def DepthwiseConv2dNativeBackpropInputOp : TF_InputGradient<
  "DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNative", Int32Tensor>;
def Conv2DBackpropFilterOp : TF_FilterGradient<"Conv2DBackpropFilter", "Conv2D">,
  Ignores<["use_cudnn_on_gpu: bool = true"]>;
def Conv3DBackpropFilterV2Op
  : TF_FilterGradient<"Conv3DBackpropFilterV2", "Conv3D", 5>;
def DepthwiseConv2dNativeBackpropFilterOp : TF_FilterGradient<
  "DepthwiseConv2dNativeBackpropFilter", "DepthwiseConv2dNative">;

class TF_Pool<string name, string brief, dag inputs, Of t, string format,
              dag more = (ins)>
  : TF_Op<name, brief,
          !con(inputs,
               (ins IntList:$ksize, IntList:$strides,
                    !if(!empty(more), Padding, PaddingOrExplicit):$padding),
               more,
               (ins !if(!eq(format, "NHWC"), Layout2D, Layout3D):$data_format)),
          (outs t:$output)>;

def PooledT : Of<"T", Reals, "float32">;
def PooledInput : Of<"TInput", Floats, "float32">;

def MaxPoolOp : TF_Pool<"MaxPool", "The greatest of each 2-D window",
  (ins PooledT:$input), PooledT, "NHWC", ExplicitPaddings>;
def MaxPool3DOp : TF_Pool<"MaxPool3D", "The greatest of each 3-D window",
  (ins FloatT:$input), FloatT, "NDHWC">;
def AvgPoolOp : TF_Pool<"AvgPool",
  "The mean of each 2-D window, not counting padding",
  (ins FloatT:$value), FloatT, "NHWC">;
def AvgPool3DOp : TF_Pool<"AvgPool3D",
  "The mean of each 3-D window, not counting padding",
  (ins FloatT:$input), FloatT, "NDHWC">;

def MaxPoolGradOp : TF_Pool<"MaxPoolGrad",
  "The gradient of `MaxPool`; the first of equal elements gets it",
  (ins PooledT:$orig_input, PooledT:$orig_output, PooledT:$grad), PooledT,
  "NHWC", ExplicitPaddings>;
def MaxPool3DGradOp : TF_Pool<"MaxPool3DGrad",
  "The gradient of `MaxPool3D`; each of equal elements gets it",
  (ins PooledInput:$orig_input, PooledInput:$orig_output, PooledT:$grad),
  PooledT, "NDHWC">;
def AvgPoolGradOp : TF_Pool<"AvgPoolGrad", "The gradient of `AvgPool`",
  (ins Int32Tensor:$orig_input_shape, FloatT:$grad), FloatT, "NHWC">;
def AvgPool3DGradOp : TF_Pool<"AvgPool3DGrad", "The gradient of `AvgPool3D`",
  (ins Int32Tensor:$orig_input_shape, FloatT:$grad), FloatT, "NDHWC">;

class TF_PoolV2<string name, string of, dag inputs>
  : TF_Op<name, "`" # of # "`, with the window and strides as inputs",
          !con(inputs, (ins Int32Tensor:$ksize, Int32Tensor:$strides,
                            Padding:$padding, Layout2D:$data_format)),
          (outs PooledT:$output)>;

def MaxPoolV2Op : TF_PoolV2<"MaxPoolV2", "MaxPool", (ins PooledT:$input)>;
def MaxPoolGradV2Op : TF_PoolV2<"MaxPoolGradV2", "MaxPoolGrad",
  (ins PooledT:$orig_input, PooledT:$orig_output, PooledT:$grad)>;

def Argmax : IndexOf<"Targmax", "int64">;

def MaxPoolWithArgmaxOp : TF_Op<"MaxPoolWithArgmax",
  "`MaxPool`, and the offset of each greatest element",
  (ins RealT:$input, IntList:$ksize, IntList:$strides, Padding:$padding,
       Flag<>:$include_batch_in_index),
  (outs RealT:$output, Argmax:$argmax)>;

def MaxPoolGradWithArgmaxOp : TF_Op<"MaxPoolGradWithArgmax",
  "The gradient of `MaxPoolWithArgmax`",
  (ins RealT:$input, RealT:$grad, Argmax:$argmax, IntList:$ksize,
       IntList:$strides, Padding:$padding, Flag<>:$include_batch_in_index),
  (outs RealT:$output)>;

def Dilation2DOp : TF_Op<"Dilation2D",
  "The greatest sum of a pixel and a filter's tap in each window",
  (ins RealT:$input, RealT:$filter, IntList:$strides, IntList:$rates,
       Padding:$padding),
  (outs RealT:$output)>;

foreach of = ["Input", "Filter"] in
  def Dilation2DBackprop#of#Op : TF_Op<"Dilation2DBackprop" # of,
    "The gradient of `Dilation2D` for its " # !tolower(of),
    (ins RealT:$input, RealT:$filter, RealT:$out_backprop, IntList:$strides,
         IntList:$rates, Padding:$padding),
    !dag(outs, [RealT], [!if(!eq(of, "Input"), "in_backprop", "filter_backprop")])>;

defvar Bounds = (ins Int64Tensor:$row_pooling_sequence, Int64Tensor:$col_pooling_sequence,
                     Flag<>:$overlapping);

foreach of = ["Avg", "Max"] in {
  def Fractional#of#PoolOp : TF_Op<"Fractional" # of # "Pool",
    "`" # of # "Pool`, over windows of random sizes",
    (ins RealT:$value, FloatList:$pooling_ratio, Flag<>:$pseudo_random, Flag<>:$overlapping,
         Flag<>:$deterministic, IntOr<0>:$seed, IntOr<0>:$seed2),
    (outs RealT:$output, Int64Tensor:$row_pooling_sequence,
          Int64Tensor:$col_pooling_sequence), []>, Fact_Random;
  def Fractional#of#PoolGradOp : TF_Op<"Fractional" # of # "PoolGrad",
    "The gradient of `Fractional" # of # "Pool`",
    !con(!if(!eq(of, "Avg"), (ins Int64Tensor:$orig_input_tensor_shape),
             (ins RealT:$orig_input, RealT:$orig_output)),
         (ins RealT:$out_backprop), Bounds),
    (outs RealT:$output)>;
}

def ExtractImagePatchesOp : TF_Op<"ExtractImagePatches",
  "Each 2-D window, laid out along the channels",
  (ins AnyT:$images, IntList:$ksizes, IntList:$strides, IntList:$rates,
       Padding:$padding),
  (outs AnyT:$patches)>;

def ExtractVolumePatchesOp : TF_Op<"ExtractVolumePatches",
  "Each 3-D window, laid out along the channels",
  (ins RealT:$input, IntList:$ksizes, IntList:$strides, Padding:$padding),
  (outs RealT:$patches)>;
