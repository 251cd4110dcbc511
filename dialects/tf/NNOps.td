// Activations, losses and normalisation, with their gradients.

include "dialects/tf/TFBase.td"

def AnyLayout : OneOfOr<["NHWC", "NCHW", "NDHWC", "NCDHW"], "NHWC">;

def SingleT : Of<"T", Floats, "float32">;

class TF_Activation<string name, string brief, Of t, dag attributes = (ins)>
  : TF_Op<name, brief, !con((ins t:$features), attributes),
          (outs t:$activations)>;

def ReluOp : TF_Activation<"Relu", "max(x, 0)", RealT>;
def Relu6Op : TF_Activation<"Relu6", "min(max(x, 0), 6)", RealT>;
def LeakyReluOp : TF_Activation<"LeakyRelu", "x, or alpha * x below zero", SingleT,
  (ins FloatOr<"0.2f">:$alpha)>;
def EluOp : TF_Activation<"Elu", "x, or exp(x) - 1 below zero", FloatT>;
def SeluOp : TF_Activation<"Selu", "The self-normalising form of `Elu`", FloatT>;
def SoftplusOp : TF_Activation<"Softplus", "log(1 + exp(x))", FloatT>;
def SoftsignOp : TF_Activation<"Softsign", "x / (1 + |x|)", FloatT>;

class TF_ActivationGradient<string of, Of t, dag rest = (ins t:$features)>
  : TF_Op<of # "Grad", "The gradient of `" # of # "`",
          !con((ins t:$gradients), rest), (outs t:$backprops)>;

def ReluGradOp : TF_ActivationGradient<"Relu", RealT>;
def Relu6GradOp : TF_ActivationGradient<"Relu6", RealT>;
def LeakyReluGradOp : TF_ActivationGradient<"LeakyRelu", SingleT,
  (ins SingleT:$features, FloatOr<"0.2f">:$alpha)>;
def EluGradOp : TF_ActivationGradient<"Elu", FloatT, (ins FloatT:$outputs)>;
def SeluGradOp : TF_ActivationGradient<"Selu", FloatT, (ins FloatT:$outputs)>;
def SoftplusGradOp : TF_ActivationGradient<"Softplus", FloatT>;
def SoftsignGradOp : TF_ActivationGradient<"Softsign", FloatT>;

def SoftmaxOp : TF_Op<"Softmax", "exp(x) / sum(exp(x)) along the last axis",
  (ins FloatT:$logits), (outs FloatT:$softmax)>;

def LogSoftmaxOp : TF_Op<"LogSoftmax", "The logarithm of `Softmax`",
  (ins FloatT:$logits), (outs FloatT:$logsoftmax)>;

class TF_CrossEntropy<string name, string brief, Of labels>
  : TF_Op<name, brief, (ins FloatT:$features, labels:$labels),
          (outs FloatT:$loss, FloatT:$backprop)>;

def SoftmaxCrossEntropyWithLogitsOp : TF_CrossEntropy<
  "SoftmaxCrossEntropyWithLogits",
  "The cross entropy of each row's softmax, and its gradient", FloatT>;
def SparseSoftmaxCrossEntropyWithLogitsOp : TF_CrossEntropy<
  "SparseSoftmaxCrossEntropyWithLogits",
  "`SoftmaxCrossEntropyWithLogits`, for one class in each row",
  IndexOf<"Tlabels", "int64">>;

def L2LossOp : TF_Op<"L2Loss", "Half the sum of squares",
  (ins FloatT:$t), (outs FloatT:$output)>;

def Target : IndexOf<"T">;
class TF_InTopK<string name, dag k> : TF_Op<name,
  "Whether each target is among the k greatest of its row",
  !con((ins FloatTensor:$predictions, Target:$targets), k),
  (outs BoolTensor:$precision)>;

def InTopKOp : TF_InTopK<"InTopK", (ins I64Attr:$k)>;
def InTopKV2Op : TF_InTopK<"InTopKV2", (ins Target:$k)>;

def BiasAddOp : TF_Op<"BiasAdd", "Adds a value to each channel",
  (ins NumberT:$value, NumberT:$bias, Layout2D:$data_format),
  (outs NumberT:$output)>;

def BiasAddV1Op : TF_Op<"BiasAddV1", "`BiasAdd`, with channels last",
  (ins NumberT:$value, NumberT:$bias), (outs NumberT:$output)>;

def BiasAddGradOp : TF_Op<"BiasAddGrad", "The sum of each channel",
  (ins NumberT:$out_backprop, Layout2D:$data_format),
  (outs NumberT:$output)>;

class TF_LRN<string name, string brief, dag inputs> : TF_Op<name, brief,
  !con(inputs, (ins IntOr<5>:$depth_radius, FloatOr<"1.0f">:$bias,
                    FloatOr<"1.0f">:$alpha, FloatOr<"0.5f">:$beta)),
  (outs SingleT:$output)>;

def LRNOp : TF_LRN<"LRN", "Normalises by the squares of neighbouring channels",
  (ins SingleT:$input)>;
def LRNGradOp : TF_LRN<"LRNGrad", "The gradient of `LRN`",
  (ins SingleT:$input_grads, SingleT:$input_image, SingleT:$output_image)>;

class TF_BatchNorm<string name, Of u, dag more = (outs)> : TF_Op<name,
  "Normalises each channel, by given or by measured statistics",
  (ins FloatT:$x, u:$scale, u:$offset, u:$mean, u:$variance,
       FloatOr<"0.0001f">:$epsilon, FloatOr<"1.0f">:$exponential_avg_factor,
       AnyLayout:$data_format, Flag<"true">:$is_training),
  !con((outs FloatT:$y, u:$batch_mean, u:$batch_variance, u:$reserve_space_1,
             u:$reserve_space_2), more)>;

def FloatU : Of<"U", Floats>;
def FusedBatchNormOp : TF_BatchNorm<"FusedBatchNorm", FloatT>;
def FusedBatchNormV2Op : TF_BatchNorm<"FusedBatchNormV2", FloatU>;
def FusedBatchNormV3Op : TF_BatchNorm<"FusedBatchNormV3", FloatU,
  (outs FloatU:$reserve_space_3)>;

class TF_BatchNormGradient<string name, Of scale, Of u, dag more, dag unused>
  : TF_Op<name, "The gradient of batch normalisation",
    !con((ins FloatT:$y_backprop, FloatT:$x, scale:$scale, u:$reserve_space_1,
              u:$reserve_space_2), more,
         (ins FloatOr<"0.0001f">:$epsilon, AnyLayout:$data_format,
              Flag<"true">:$is_training)),
    !con((outs FloatT:$x_backprop, u:$scale_backprop, u:$offset_backprop),
         unused)>;

def FusedBatchNormGradOp : TF_BatchNormGradient<"FusedBatchNormGrad", FloatT,
  FloatT, (ins), (outs FloatT:$reserve_space_3, FloatT:$reserve_space_4)>;
def FusedBatchNormGradV2Op : TF_BatchNormGradient<"FusedBatchNormGradV2",
  FloatTensor, FloatU, (ins),
  (outs FloatU:$reserve_space_3, FloatU:$reserve_space_4)>;
def FusedBatchNormGradV3Op : TF_BatchNormGradient<"FusedBatchNormGradV3",
  FloatTensor, FloatU, (ins FloatU:$reserve_space_3),
  (outs FloatU:$reserve_space_4, FloatU:$reserve_space_5)>;
