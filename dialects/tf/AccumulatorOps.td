// Conditional accumulators, which gather gradients from several runs. A handle
// is a resource or, in the older family, the strings [container, name].

include "dialects/tf/TFBase.td"

defvar Gradient = Of<"dtype", Floats>;

class TF_AccumulatorOp<string prefix, string name, string brief, dag inputs,
                       dag outputs>
  : TF_Op<prefix # name, brief, inputs, outputs, []>, PlainForm<name>,
    Fact_HostState;

multiclass TF_Accumulator<string prefix, Of handle> {
  def prefix#ConditionalAccumulatorOp : TF_AccumulatorOp<prefix,
    "ConditionalAccumulator",
    "A handle to an accumulator of gradients",
    (ins TypeAttr:$dtype, ShapeAttr:$shape, StringOr<"">:$container,
         StringOr<"">:$shared_name,
         OneOfOr<["MEAN", "SUM"], "MEAN">:$reduction_type),
    (outs handle:$handle)>, Fact_OwnState;

  def prefix#AccumulatorApplyGradientOp : TF_AccumulatorOp<prefix,
    "AccumulatorApplyGradient",
    "Adds a gradient, unless it is stale",
    (ins handle:$handle, Int64Tensor:$local_step, Gradient:$gradient), (outs)>;

  def prefix#AccumulatorTakeGradientOp : TF_AccumulatorOp<prefix,
    "AccumulatorTakeGradient",
    "Waits for enough gradients, and takes their mean or sum",
    (ins handle:$handle, Int32Tensor:$num_required), (outs Gradient:$average)>, Fact_Blocks {
    let limits = "Needs a declared rank, or an earlier gradient";
  }

  def prefix#AccumulatorNumAccumulatedOp : TF_AccumulatorOp<prefix,
    "AccumulatorNumAccumulated",
    "The number of gradients held",
    (ins handle:$handle), (outs Int32Tensor:$num_accumulated)>;

  def prefix#AccumulatorSetGlobalStepOp : TF_AccumulatorOp<prefix,
    "AccumulatorSetGlobalStep",
    "Sets the step before which gradients are stale",
    (ins handle:$handle, Int64Tensor:$new_global_step), (outs)>;
}

defm "" : TF_Accumulator<"", StringTensor>;
defm "" : TF_Accumulator<"Resource", ResourceTensor>;

def : HostCalls<>;
