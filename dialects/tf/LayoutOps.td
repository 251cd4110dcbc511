// Ops that rearrange, join or pad whole tensors.

include "dialects/tf/TFBase.td"

def MirrorMode : OneOf<["REFLECT", "SYMMETRIC"]>;

def TransposeOp : TF_Op<"Transpose", "Permutes the dimensions",
  (ins AnyT:$x, IndexOf<"Tperm">:$perm), (outs AnyT:$y)>, Fact_AcceptsAnyInteger;
def ConjugateTransposeOp : TF_Op<"ConjugateTranspose",
  "Permutes the dimensions, and conjugates",
  (ins AnyT:$x, IndexOf<"Tperm">:$perm), (outs AnyT:$y)>;
def TileOp : TF_Op<"Tile", "Repeats a tensor along each dimension",
  (ins AnyT:$input, IndexOf<"Tmultiples">:$multiples), (outs AnyT:$output)>;
def ReverseV2Op : TF_Op<"ReverseV2", "Reverses some dimensions",
  (ins AnyT:$tensor, Tidx:$axis), (outs AnyT:$output)>;
def ReverseOp : TF_Op<"Reverse", "Reverses the dimensions that are flagged",
  (ins AnyT:$tensor, BoolTensor:$dims), (outs AnyT:$output)>;
def ReverseSequenceOp : TF_Op<"ReverseSequence",
  "Reverses the start of each sequence in a batch",
  (ins AnyT:$input, IndexOf<"Tlen", "int64">:$seq_lengths, I64Attr:$seq_dim,
       IntOr<0>:$batch_dim),
  (outs AnyT:$output)>;
def RollOp : TF_Op<"Roll", "Rotates along some axes",
  (ins AnyT:$input, IndexOf<"Tshift">:$shift, IndexOf<"Taxis">:$axis),
  (outs AnyT:$output)>;

def ConcatOp : TF_Op<"Concat", "`ConcatV2`, with the axis first",
  (ins Int32Tensor:$concat_dim, Many<AnyT>:$values), (outs AnyT:$output)>;
def ConcatV2Op : TF_Op<"ConcatV2", "Joins tensors along an axis",
  (ins Many<AnyT>:$values, Tidx:$axis), (outs AnyT:$output)>,
  Fact_AcceptsAnyInteger;
def ParallelConcatOp : TF_Op<"ParallelConcat", "Joins tensors of one row each",
  (ins Many<AnyT>:$values, ShapeAttr:$shape), (outs AnyT:$output)>;
def ConcatOffsetOp : TF_Op<"ConcatOffset", "Where each input of `Concat` starts",
  (ins Int32Tensor:$concat_dim, Many<IndexOf<"shape_type">>:$shape),
  (outs Many<IndexOf<"shape_type">>:$offset)>;
def PackOp : TF_Op<"Pack", "Stacks tensors along a new axis",
  (ins Many<AnyT>:$values, IntOr<0>:$axis), (outs AnyT:$output)>;

def Tpaddings : IndexOf<"Tpaddings">;
def PadOp : TF_Op<"Pad", "Pads with zeros",
  (ins AnyT:$input, Tpaddings:$paddings), (outs AnyT:$output)>;
def PadV2Op : TF_Op<"PadV2", "Pads with a value",
  (ins AnyT:$input, Tpaddings:$paddings, AnyT:$constant_values),
  (outs AnyT:$output)>;
def MirrorPadOp : TF_Op<"MirrorPad", "Pads with a reflection",
  (ins AnyT:$input, Tpaddings:$paddings, MirrorMode:$mode), (outs AnyT:$output)>;
def MirrorPadGradOp : TF_Op<"MirrorPadGrad", "The gradient of `MirrorPad`",
  (ins NumberT:$input, Tpaddings:$paddings, MirrorMode:$mode),
  (outs NumberT:$output)>;

class TF_DataFormat<string name, string brief> : TF_Op<name, brief,
  (ins IndexOf<"T">:$x, StringOr<"NHWC">:$src_format, StringOr<"NCHW">:$dst_format),
  (outs IndexOf<"T">:$y)>;

def DataFormatDimMapOp : TF_DataFormat<"DataFormatDimMap",
  "Axes of one data format, as those of another">;
def DataFormatVecPermuteOp : TF_DataFormat<"DataFormatVecPermute",
  "A row for each axis, or each spatial axis, in the order of another data format">;
