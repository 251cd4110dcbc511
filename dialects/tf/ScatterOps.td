// Ops that move slices to or from the places that a tensor of indices names.

include "dialects/tf/TFBase.td"

def NdIndices : Of<"Tindices", Ints>;

def GatherNdOp : TF_Op<"GatherNd", "Slices, by their leading coordinates",
  (ins Of<"Tparams">:$params, NdIndices:$indices,
       BadIndicesPolicy:$bad_indices_policy),
  (outs Of<"Tparams">:$output)>;

def ScatterNdOp : TF_Op<"ScatterNd", "Adds slices into a tensor of zeros",
  (ins NdIndices:$indices, AnyT:$updates, NdIndices:$shape,
       BadIndicesPolicy:$bad_indices_policy),
  (outs AnyT:$output)>;

def ScatterNdNonAliasingAddOp : TF_Op<"ScatterNdNonAliasingAdd",
  "Adds to some slices",
  (ins AnyT:$input, NdIndices:$indices, AnyT:$updates,
       BadIndicesPolicy:$bad_indices_policy),
  (outs AnyT:$output)>;

class TF_TensorScatter<string name, string brief>
  : TF_Op<"TensorScatter" # name, brief,
          (ins AnyT:$tensor, NdIndices:$indices, AnyT:$updates,
               BadIndicesPolicy:$bad_indices_policy),
          (outs AnyT:$output)>;

def TensorScatterUpdateOp : TF_TensorScatter<"Update", "Replaces some slices">;
def TensorScatterAddOp : TF_TensorScatter<"Add", "Adds to some slices">;
def TensorScatterSubOp : TF_TensorScatter<"Sub", "Subtracts from some slices">;
def TensorScatterMaxOp : TF_TensorScatter<"Max", "Raises some slices"> {
  let limits = "No complex numbers";
}
def TensorScatterMinOp : TF_TensorScatter<"Min", "Lowers some slices"> {
  let limits = "No complex numbers";
}

def DynamicPartitionOp : TF_Op<"DynamicPartition",
  "Deals slices out to the outputs that `partitions` names",
  (ins AnyT:$data, Int32Tensor:$partitions),
  (outs Many<AnyT, "num_partitions">:$outputs)>;

class TF_Stitch<string name, string brief> : TF_Op<name, brief,
  (ins Many<Int32Tensor>:$indices, Many<AnyT>:$data), (outs AnyT:$merged),
  [Stateless, SameVariadicOperandSize]>;

def DynamicStitchOp : TF_Stitch<"DynamicStitch",
  "Interleaves the slices of several tensors; the last for an index wins">;
def ParallelDynamicStitchOp : TF_Stitch<"ParallelDynamicStitch",
  "`DynamicStitch`, for indices that are all different">;

def InvertPermutationOp : TF_Unary<"InvertPermutation",
  "The position of each value", IndexOf<"T">>;

def UnravelIndexOp : TF_Op<"UnravelIndex", "The coordinates of flat indices",
  (ins Tidx:$indices, Tidx:$dims), (outs Tidx:$output)>;

def : HostCalls<[DynamicPartitionOp]>;
