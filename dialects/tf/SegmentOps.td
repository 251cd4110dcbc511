// Reductions of the rows that share an id, and histograms.

include "dialects/tf/TFBase.td"

def SegmentIds : Of<"Tindices", Ints>;
def NumSegments : IndexOf<"Tnumsegments">;

class TF_Segment<string name, string what, Of t> : TF_Op<"Segment" # name,
  "The " # what # " of each run of rows with one id",
  (ins t:$data, SegmentIds:$segment_ids), (outs t:$output)>;

def SegmentSumOp : TF_Segment<"Sum", "sum", NumberT>;
def SegmentProdOp : TF_Segment<"Prod", "product", NumberT>;
def SegmentMaxOp : TF_Segment<"Max", "maximum", RealT>;
def SegmentMinOp : TF_Segment<"Min", "minimum", RealT>;
def SegmentMeanOp : TF_Segment<"Mean", "mean", NumberT>;

class TF_CountedSegment<string name, string what, Of t> : TF_Op<name,
  "The " # what # " of the rows with each id below `num_segments`",
  (ins t:$data, SegmentIds:$segment_ids, NumSegments:$num_segments),
  (outs t:$output)>;

def SegmentSumV2Op : TF_CountedSegment<"SegmentSumV2", "sum", NumberT>;
def SegmentProdV2Op : TF_CountedSegment<"SegmentProdV2", "product", NumberT>;
def SegmentMaxV2Op : TF_CountedSegment<"SegmentMaxV2", "maximum", RealT>;
def SegmentMinV2Op : TF_CountedSegment<"SegmentMinV2", "minimum", RealT>;
def UnsortedSegmentSumOp : TF_CountedSegment<"UnsortedSegmentSum", "sum", NumberT>;
def UnsortedSegmentProdOp : TF_CountedSegment<"UnsortedSegmentProd", "product", NumberT>;
def UnsortedSegmentMaxOp : TF_CountedSegment<"UnsortedSegmentMax", "maximum", RealT>;
def UnsortedSegmentMinOp : TF_CountedSegment<"UnsortedSegmentMin", "minimum", RealT>;

class TF_SparseSegment<string name, string what, Of t, dag more = (ins)>
  : TF_Op<"SparseSegment" # name,
          "The " # what # " of each run of the rows that `indices` picks",
          !con((ins t:$data, Tidx:$indices, IndexOf<"Tsegmentids">:$segment_ids),
               more),
          (outs t:$output)>,
  Ignores<["sparse_gradient: bool = false"]>;

def SparseSegmentSumOp : TF_SparseSegment<"Sum", "sum", RealT>;
def SparseSegmentMeanOp : TF_SparseSegment<"Mean", "mean", FloatT>;
def SparseSegmentSqrtNOp : TF_SparseSegment<"SqrtN", "sum over sqrt(count)", FloatT>;
def SparseSegmentSumWithNumSegmentsOp : TF_SparseSegment<"SumWithNumSegments",
  "sum", RealT, (ins NumSegments:$num_segments)>;
def SparseSegmentMeanWithNumSegmentsOp : TF_SparseSegment<"MeanWithNumSegments",
  "mean", FloatT, (ins NumSegments:$num_segments)>;
def SparseSegmentSqrtNWithNumSegmentsOp : TF_SparseSegment<"SqrtNWithNumSegments",
  "sum over sqrt(count)", FloatT, (ins NumSegments:$num_segments)>;

foreach of = ["SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"] in {
  defvar inputs = (ins FloatT:$grad, Tidx:$indices,
                       IndexOf<"Tsegmentids">:$segment_ids);
  def of#GradOp : TF_Op<of # "Grad", "The gradient of `" # of # "`",
    !con(inputs, (ins Int32Tensor:$output_dim0)), (outs FloatT:$output)>;
  def of#GradV2Op : TF_Op<of # "GradV2",
    "The gradient of `" # of # "`, for just the rows that it read",
    !con(inputs, (ins Int32Tensor:$dense_output_dim0)),
    (outs FloatT:$output, Tidx:$sorted_unique_indices)>;
}

def UnsortedSegmentJoinOp : TF_Op<"UnsortedSegmentJoin",
  "Joins the strings of the rows with each id",
  (ins StringTensor:$inputs, IndexOf<"Tindices">:$segment_ids,
       NumSegments:$num_segments, StringOr<"">:$separator),
  (outs StringTensor:$output)>;
def : HostCalls<[UnsortedSegmentJoinOp]>;

def BincountOp : TF_Op<"Bincount", "The count or total weight of each value",
  (ins Int32Tensor:$arr, Int32Tensor:$size, RealT:$weights), (outs RealT:$bins)>;
def DenseBincountOp : TF_Op<"DenseBincount", "`Bincount` of each row",
  (ins Tidx:$input, Tidx:$size, RealT:$weights, Flag<>:$binary_output),
  (outs RealT:$output)>;
def HistogramFixedWidthOp : TF_Op<"HistogramFixedWidth",
  "Counts values in equal bins; those outside go to the first or last",
  (ins RealT:$values, RealT:$value_range, Int32Tensor:$nbins),
  (outs IndexOf<"dtype">:$out)>;
