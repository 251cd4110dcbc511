// Ops that measure a shape, change it, or make a tensor of one.

include "dialects/tf/TFBase.td"

def OutType : IndexOf<"out_type">;

def ShapeOp : TF_Op<"Shape", "The size of each dimension",
  (ins AnyT:$input), (outs OutType:$output)>;
def ShapeNOp : TF_Op<"ShapeN", "The shape of each input",
  (ins Many<AnyT>:$input), (outs Many<OutType>:$output)>;
def SizeOp : TF_Op<"Size", "The number of elements",
  (ins AnyT:$input), (outs OutType:$output)>;
def RankOp : TF_Op<"Rank", "The number of dimensions",
  (ins AnyT:$input), (outs Int32Tensor:$output)>;

def ReshapeOp : TF_Op<"Reshape", "The same elements; one size may be -1",
  (ins AnyT:$tensor, IndexOf<"Tshape">:$shape), (outs AnyT:$output)>,
  Fact_AcceptsAnyInteger;
def SqueezeOp : TF_Op<"Squeeze", "Removes dimensions of size one",
  (ins AnyT:$input, IntListOr<"">:$squeeze_dims), (outs AnyT:$output)>;
def ExpandDimsOp : TF_Op<"ExpandDims", "Inserts a dimension of size one",
  (ins AnyT:$input, IndexOf<"Tdim">:$dim), (outs AnyT:$output)>,
  Fact_AcceptsAnyInteger;
def BroadcastToOp : TF_Op<"BroadcastTo", "Broadcasts to a shape",
  (ins AnyT:$input, Tidx:$shape), (outs AnyT:$output)>, Fact_AcceptsAnyInteger;
def BroadcastArgsOp : TF_Op<"BroadcastArgs", "The broadcast of two shapes",
  (ins IndexOf<"T">:$s0, IndexOf<"T">:$s1), (outs IndexOf<"T">:$r0)>;

def EmptyOp : TF_Op<"Empty", "A tensor of zeros, whether or not `init` is set",
  (ins Int32Tensor:$shape, Flag<>:$init), (outs Of<"dtype">:$output)>;
def FillOp : TF_Op<"Fill", "A tensor of one value",
  (ins IndexOf<"index_type">:$dims, AnyT:$value), (outs AnyT:$output)>,
  Fact_AcceptsAnyInteger;
def ZerosLikeOp : TF_Unary<"ZerosLike", "Zeros in the shape of x", AnyT>;
def OnesLikeOp : TF_Unary<"OnesLike", "Ones in the shape of x", AnyT>;

def RangeT : Of<"Tidx", Reals, "int32">;
def RangeOp : TF_Op<"Range", "start, start + delta, and so on, short of limit",
  (ins RangeT:$start, RangeT:$limit, RangeT:$delta), (outs RangeT:$output)>;
def LinSpaceOp : TF_Op<"LinSpace", "Evenly spaced values, from start to stop",
  (ins FloatT:$start, FloatT:$stop, Tidx:$num), (outs FloatT:$output)>;
