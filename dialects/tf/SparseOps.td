// Sparse tensors: a matrix of coordinates, a vector of values, and a shape.

include "dialects/tf/TFBase.td"

def Coordinates : IndexOf<"Tindices", "int64">;

def SparseToDenseOp : TF_Op<"SparseToDense", "The dense form",
  (ins Coordinates:$sparse_indices, Coordinates:$output_shape,
       AnyT:$sparse_values, AnyT:$default_value, Flag<"true">:$validate_indices),
  (outs AnyT:$dense)>;

def SparseReorderOp : TF_Op<"SparseReorder", "Sorts entries into row-major order",
  (ins Int64Tensor:$input_indices, AnyT:$input_values, Int64Tensor:$input_shape),
  (outs Int64Tensor:$output_indices, AnyT:$output_values)>;

def SparseReshapeOp : TF_Op<"SparseReshape", "The coordinates in another shape",
  (ins Int64Tensor:$input_indices, Int64Tensor:$input_shape,
       Int64Tensor:$new_shape),
  (outs Int64Tensor:$output_indices, Int64Tensor:$output_shape)>;

def SparseFillEmptyRowsOp : TF_Op<"SparseFillEmptyRows",
  "Gives one entry to each row that has none",
  (ins Int64Tensor:$indices, AnyT:$values, Int64Tensor:$dense_shape,
       AnyT:$default_value),
  (outs Int64Tensor:$output_indices, AnyT:$output_values,
        BoolTensor:$empty_row_indicator, Int64Tensor:$reverse_index_map)>;

def SparseTensorDenseAddOp : TF_Op<"SparseTensorDenseAdd", "Sparse plus dense",
  (ins Coordinates:$a_indices, NumberT:$a_values, Coordinates:$a_shape,
       NumberT:$b),
  (outs NumberT:$output)>;

def SparseTensorDenseMatMulOp : TF_Op<"SparseTensorDenseMatMul",
  "The product of a sparse matrix and a dense one",
  (ins Coordinates:$a_indices, NumberT:$a_values, Int64Tensor:$a_shape,
       NumberT:$b, Flag<>:$adjoint_a, Flag<>:$adjoint_b),
  (outs NumberT:$product)>;

def SparseFillEmptyRowsGradOp : TF_Op<"SparseFillEmptyRowsGrad",
  "The gradient of `SparseFillEmptyRows`",
  (ins Int64Tensor:$reverse_index_map, NumberT:$grad_values),
  (outs NumberT:$d_values, NumberT:$d_default_value)>;

class SparseResult<Of values> {
  dag parts = (outs Int64Tensor:$output_indices, values:$output_values,
                    Int64Tensor:$output_shape);
}

def SparseSliceOp : TF_Op<"SparseSlice", "The entries in a block",
  (ins Int64Tensor:$indices, AnyT:$values, Int64Tensor:$shape, Int64Tensor:$start,
       Int64Tensor:$size),
  SparseResult<AnyT>.parts>;
def SparseSliceGradOp : TF_Op<"SparseSliceGrad", "The gradient of `SparseSlice`",
  (ins NumberT:$backprop_val_grad, Int64Tensor:$input_indices,
       Int64Tensor:$input_start, Int64Tensor:$output_indices),
  (outs NumberT:$val_grad)>;
def SparseSplitOp : TF_Op<"SparseSplit", "Nearly equal parts along an axis",
  (ins Int64Tensor:$split_dim, Int64Tensor:$indices, AnyT:$values, Int64Tensor:$shape),
  (outs Many<Int64Tensor, "num_split">:$output_indices,
        Many<AnyT, "num_split">:$output_values,
        Many<Int64Tensor, "num_split">:$output_shape),
  [Stateless, SameVariadicResultSize]>;
def SparseConcatOp : TF_Op<"SparseConcat", "Joins tensors along an axis",
  (ins Many<Int64Tensor>:$indices, Many<AnyT>:$values, Many<Int64Tensor>:$shapes,
       I64Attr:$concat_dim),
  SparseResult<AnyT>.parts, [Stateless, SameVariadicOperandSize]>;

foreach of = ["Sum", "Max"] in {
  defvar t = !if(!eq(of, "Sum"), NumberT, RealT);
  defvar inputs = (ins Int64Tensor:$input_indices, t:$input_values,
                       Int64Tensor:$input_shape, Int32Tensor:$reduction_axes,
                       Flag<>:$keep_dims);
  def SparseReduce#of#Op : TF_Op<"SparseReduce" # of,
    "`" # of # "` of the entries, and zero where there are none", inputs,
    (outs t:$output)>;
  def SparseReduce#of#SparseOp : TF_Op<"SparseReduce" # of # "Sparse",
    "`SparseReduce" # of # "`, with a sparse result", inputs, SparseResult<t>.parts>;
}

class TwoSparse<Of t> {
  dag parts = (ins Int64Tensor:$a_indices, t:$a_values, Int64Tensor:$a_shape,
                   Int64Tensor:$b_indices, t:$b_values, Int64Tensor:$b_shape);
}

def SparseAddOp : TF_Op<"SparseAdd", "The sum, without sums below a threshold",
  !con(TwoSparse<NumberT>.parts, (ins Of<"Treal", Reals>:$thresh)),
  (outs Int64Tensor:$sum_indices, NumberT:$sum_values, Int64Tensor:$sum_shape)>;
def SparseAddGradOp : TF_Op<"SparseAddGrad", "The gradient of `SparseAdd`",
  (ins NumberT:$backprop_val_grad, Int64Tensor:$a_indices, Int64Tensor:$b_indices,
       Int64Tensor:$sum_indices),
  (outs NumberT:$a_val_grad, NumberT:$b_val_grad)>;
foreach of = ["Maximum", "Minimum"] in
  def SparseSparse#of#Op : TF_Op<"SparseSparse" # of,
    "`" # of # "` of two sparse tensors", TwoSparse<RealT>.parts,
    (outs Int64Tensor:$output_indices, RealT:$output_values)>;

foreach of = ["Add", "Mul", "Div"] in
  def SparseDenseCwise#of#Op : TF_Op<"SparseDenseCwise" # of,
    "`" # of # "` of each entry and the element of a dense tensor at its place",
    (ins Int64Tensor:$sp_indices, NumberT:$sp_values, Int64Tensor:$sp_shape,
         NumberT:$dense),
    (outs NumberT:$output)>;

def SparseSoftmaxOp : TF_Op<"SparseSoftmax", "`Softmax` of the entries of each row",
  (ins Int64Tensor:$sp_indices, FloatT:$sp_values, Int64Tensor:$sp_shape),
  (outs FloatT:$output)>;
def SparseBincountOp : TF_Op<"SparseBincount", "`Bincount` of each row",
  (ins Int64Tensor:$indices, Tidx:$values, Int64Tensor:$dense_shape, Tidx:$size,
       RealT:$weights, Flag<>:$binary_output),
  (outs RealT:$output)>;

class TF_Cross<string name, string how, dag more, Of values> : TF_Op<name,
  "Each choice of one value from every column of a row, " # how,
  !con((ins ManyOrNone<Int64Tensor>:$indices, ListOf<"sparse_types">:$values,
            ManyOrNone<Int64Tensor>:$shapes, ListOf<"dense_types">:$dense_inputs), more),
  SparseResult<values>.parts, [Stateless, AttrSizedOperandSegments]>;

def SparseCrossOp : TF_Cross<"SparseCross", "joined or hashed",
  (ins BoolAttr:$hashed_output, I64Attr:$num_buckets, I64Attr:$hash_key,
       TypeAttr:$internal_type),
  Of<"out_type", AnyTypeOf<[I64, TF_String]>>>;
def SparseCrossV2Op : TF_Cross<"SparseCrossV2", "joined", (ins StringTensor:$sep),
  StringTensor>;
def SparseCrossHashedOp : TF_Cross<"SparseCrossHashed", "hashed",
  (ins Int64Tensor:$num_buckets, BoolTensor:$strong_hash, Int64Tensor:$salt),
  Int64Tensor>;

def : HostCalls<[SparseReorderOp, SparseFillEmptyRowsOp, SparseCrossOp,
                 SparseCrossV2Op, SparseCrossHashedOp]>;
