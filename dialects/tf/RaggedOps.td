// Ragged tensors: flat values, and for each ragged dimension the offsets at
// which its rows start and end.

include "dialects/tf/TFBase.td"

def Tsplits : IndexOf<"Tsplits", "int64">;

def RaggedRangeT : Of<"T", Reals, "int32">;
def RaggedRangeOp : TF_Op<"RaggedRange", "One `Range` in each row",
  (ins RaggedRangeT:$starts, RaggedRangeT:$limits, RaggedRangeT:$deltas),
  (outs Tsplits:$rt_nested_splits, RaggedRangeT:$rt_dense_values)>;

def RaggedGatherOp : TF_Op<"RaggedGather", "Rows, by index",
  (ins Many<Tsplits, "PARAMS_RAGGED_RANK">:$params_nested_splits,
       Of<"Tvalues">:$params_dense_values, IndexOf<"Tindices">:$indices),
  (outs ManyOrNone<Tsplits, "OUTPUT_RAGGED_RANK">:$output_nested_splits,
        Of<"Tvalues">:$output_dense_values)>;

def RaggedTensorToSparseOp : TF_Op<"RaggedTensorToSparse", "The sparse form",
  (ins Many<Tsplits, "RAGGED_RANK">:$rt_nested_splits, AnyT:$rt_dense_values),
  (outs Int64Tensor:$sparse_indices, AnyT:$sparse_values,
        Int64Tensor:$sparse_dense_shape)>;

def RaggedTensorToTensorOp : TF_Op<"RaggedTensorToTensor",
  "The dense form, padded or cut to a shape",
  (ins IndexOf<"Tshape">:$shape, AnyT:$values, AnyT:$default_value,
       Many<IndexOf<"Tindex">, "num_row_partition_tensors">:$row_partition_tensors,
       StringList:$row_partition_types),
  (outs AnyT:$result)>;

def RaggedTensorToVariantOp : TF_Op<"RaggedTensorToVariant",
  "The tensor as one variant, or as a vector with one for each row",
  (ins ManyOrNone<Tsplits, "RAGGED_RANK">:$rt_nested_splits,
       Of<"Tvalues">:$rt_dense_values, BoolAttr:$batched_input),
  (outs VariantTensor:$encoded_ragged)>;

def RaggedTensorFromVariantOp : TF_Op<"RaggedTensorFromVariant",
  "The reverse of `RaggedTensorToVariant`",
  (ins VariantTensor:$encoded_ragged, I64Attr:$input_ragged_rank),
  (outs ManyOrNone<Tsplits, "output_ragged_rank">:$output_nested_splits,
        Of<"Tvalues">:$output_dense_values)> {
  let limits = "A scalar or a vector of variants";
}

def RaggedBincountOp : TF_Op<"RaggedBincount", "`Bincount` of each row",
  (ins Int64Tensor:$splits, Tidx:$values, Tidx:$size, RealT:$weights,
       Flag<>:$binary_output),
  (outs RealT:$output)>;
