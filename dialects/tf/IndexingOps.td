// Ops that take parts of a tensor.

include "dialects/tf/TFBase.td"

def SliceIndex : Of<"Index", Ints>;

def SliceOp : TF_Op<"Slice", "A block; a size of -1 reaches the end",
  (ins AnyT:$input, SliceIndex:$begin, SliceIndex:$size), (outs AnyT:$output)>,
  Fact_AcceptsAnyInteger;

class TF_StridedSlice<string name, string brief, dag whole, dag part = (ins)>
  : TF_Op<name, brief,
          !con(whole,
               (ins SliceIndex:$begin, SliceIndex:$end, SliceIndex:$strides),
               part,
               (ins IntOr<0>:$begin_mask, IntOr<0>:$end_mask,
                    IntOr<0>:$ellipsis_mask, IntOr<0>:$new_axis_mask,
                    IntOr<0>:$shrink_axis_mask)),
          (outs AnyT:$output)>;

def StridedSliceOp : TF_StridedSlice<"StridedSlice", "NumPy's basic indexing",
  (ins AnyT:$input)>, Fact_AcceptsAnyInteger;
def StridedSliceGradOp : TF_StridedSlice<"StridedSliceGrad",
  "Zeros, with `dy` in a strided slice", (ins SliceIndex:$shape), (ins AnyT:$dy)>;
def TensorStridedSliceUpdateOp : TF_StridedSlice<"TensorStridedSliceUpdate",
  "Replaces a strided slice", (ins AnyT:$input), (ins AnyT:$value)>;

def SplitOp : TF_Op<"Split", "Cuts an axis into equal parts",
  (ins Int32Tensor:$split_dim, AnyT:$value),
  (outs Many<AnyT, "num_split">:$output)>;

def SplitVOp : TF_Op<"SplitV", "Cuts an axis into parts; one size may be -1",
  (ins AnyT:$value, Of<"Tlen", Ints, "int64">:$size_splits,
       Int32Tensor:$split_dim),
  (outs Many<AnyT, "num_split">:$output)>;

def UnpackOp : TF_Op<"Unpack", "Each slice along an axis",
  (ins AnyT:$value, IntOr<0>:$axis), (outs Many<AnyT, "num">:$output)>;

def GatherOp : TF_Op<"Gather", "Rows, by index",
  (ins Of<"Tparams">:$params, Of<"Tindices", Ints>:$indices),
  (outs Of<"Tparams">:$output)>,
  Ignores<["validate_indices: bool = true"]>;

def GatherV2Op : TF_Op<"GatherV2", "Slices along an axis, by index",
  (ins Of<"Tparams">:$params, Of<"Tindices", Ints>:$indices,
       Of<"Taxis", Indices>:$axis, IntOr<0>:$batch_dims),
  (outs Of<"Tparams">:$output)>;

def OneHotOp : TF_Op<"OneHot", "`on_value` at each index along a new axis",
  (ins Of<"TI", Ints, "int64">:$indices, Int32Tensor:$depth, AnyT:$on_value,
       AnyT:$off_value, IntOr<-1>:$axis),
  (outs AnyT:$output)>;
