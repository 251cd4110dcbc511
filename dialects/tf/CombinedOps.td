// Ops of older graphs that do the work of several others.

include "dialects/tf/TFBase.td"

defvar MirroredConvolution = (ins Int32Tensor:$paddings, FloatT:$filter,
  OneOf<["REFLECT", "SYMMETRIC"]>:$mode, IntList:$strides,
  OneOf<["SAME", "VALID"]>:$padding);

// Each image of a batch is used. TensorFlow's kernels may repeat the first.
def FusedPadConv2DOp : TF_Op<"FusedPadConv2D", "`MirrorPad` and `Conv2D`",
  !con((ins FloatT:$input), MirroredConvolution), (outs FloatT:$output)>;
def FusedResizeAndPadConv2DOp : TF_Op<"FusedResizeAndPadConv2D",
  "`ResizeBilinear`, `MirrorPad` and `Conv2D`",
  !con((ins FloatT:$input, Int32Tensor:$size), MirroredConvolution,
       (ins Flag<>:$resize_align_corners)),
  (outs FloatT:$output)>;

defvar GlobalMoments = (ins FloatT:$t, FloatT:$m, FloatT:$v);
defvar GlobalOptions = (ins F32Attr:$variance_epsilon, BoolAttr:$scale_after_normalization);

def BatchNormWithGlobalNormalizationOp : TF_Op<"BatchNormWithGlobalNormalization",
  "Normalises the last axis by a given mean and variance",
  !con(GlobalMoments, (ins FloatT:$beta, FloatT:$gamma), GlobalOptions),
  (outs FloatT:$result)>;
def BatchNormWithGlobalNormalizationGradOp : TF_Op<"BatchNormWithGlobalNormalizationGrad",
  "The gradient of `BatchNormWithGlobalNormalization`",
  !con(GlobalMoments, (ins FloatT:$gamma, FloatT:$backprop), GlobalOptions),
  (outs FloatT:$dx, FloatT:$dm, FloatT:$dv, FloatT:$db, FloatT:$dg)>;
