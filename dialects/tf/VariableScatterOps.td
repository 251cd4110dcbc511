// Updates of part of a variable, each for a reference and for a resource.

include "dialects/tf/TFBase.td"

defvar ScatterIndices = Of<"Tindices", Indices>;

multiclass TF_RowScatter<string brief, Type elements, string locking = "false"> {
  defvar T = Of<"T", elements>;
  def NAME#Op : TF_Op<NAME, brief,
    (ins T:$ref, ScatterIndices:$indices, T:$updates, Flag<locking>:$use_locking),
    (outs T:$output_ref), []>,
    WritesReference<"Resource"#NAME>, Fact_GivesReference;
  def Resource#NAME#Op : TF_Op<"Resource"#NAME, brief,
    (ins ResourceTensor:$resource, ScatterIndices:$indices,
         Of<"dtype", elements>:$updates), (outs), []>, Fact_WritesVariable;
}

defm ScatterUpdate : TF_RowScatter<"Replaces rows of a variable", AnyType, "true">;
defm ScatterAdd : TF_RowScatter<"Adds to rows of a variable", Numbers>;
defm ScatterSub : TF_RowScatter<"Subtracts from rows of a variable", Numbers>;
defm ScatterMul : TF_RowScatter<"Multiplies rows of a variable", Numbers>;
defm ScatterDiv : TF_RowScatter<"Divides rows of a variable", Numbers>;
defm ScatterMin : TF_RowScatter<"Lowers rows of a variable to the updates", Reals>;
defm ScatterMax : TF_RowScatter<"Raises rows of a variable to the updates", Reals>;

multiclass TF_SliceScatter<string brief, string locking = "false"> {
  def NAME#Op : TF_Op<NAME, brief,
    (ins AnyT:$ref, ScatterIndices:$indices, AnyT:$updates,
         Flag<locking>:$use_locking, BadIndicesPolicy:$bad_indices_policy),
    (outs AnyT:$output_ref), []>,
    WritesReference<"Resource"#NAME>, Fact_GivesReference;
  def Resource#NAME#Op : TF_Op<"Resource"#NAME, brief,
    (ins ResourceTensor:$ref, ScatterIndices:$indices, AnyT:$updates,
         Flag<"true">:$use_locking, BadIndicesPolicy:$bad_indices_policy),
    (outs), []>, Fact_WritesVariable;
}

defm ScatterNdUpdate : TF_SliceScatter<"Replaces slices of a variable", "true">;
defm ScatterNdAdd : TF_SliceScatter<"Adds to slices of a variable">;
defm ScatterNdSub : TF_SliceScatter<"Subtracts from slices of a variable">;
defm ScatterNdMin : TF_SliceScatter<"Lowers slices of a variable to the updates">;
defm ScatterNdMax : TF_SliceScatter<"Raises slices of a variable to the updates">;

defvar SliceBound = Of<"Index", Indices>;

class TF_SliceAssignment<string name, dag variable, dag outputs>
  : TF_Op<name, "Assigns to a strided slice of a variable",
          !con(variable,
               (ins SliceBound:$begin, SliceBound:$end, SliceBound:$strides,
                    AnyT:$value, IntOr<0>:$begin_mask, IntOr<0>:$end_mask,
                    IntOr<0>:$ellipsis_mask, IntOr<0>:$new_axis_mask,
                    IntOr<0>:$shrink_axis_mask)),
          outputs, []>;

def StridedSliceAssignOp : TF_SliceAssignment<"StridedSliceAssign",
  (ins AnyT:$ref), (outs AnyT:$output_ref)>,
  WritesReference<"ResourceStridedSliceAssign">, Fact_GivesReference;
def ResourceStridedSliceAssignOp : TF_SliceAssignment<
  "ResourceStridedSliceAssign", (ins ResourceTensor:$ref), (outs)>,
  Fact_WritesVariable;
