// Reductions along axes, and running ones.

include "dialects/tf/TFBase.td"

class TF_Reduction<string name, string brief, Of t> : TF_Op<name, brief,
  (ins t:$input, Tidx:$reduction_indices, Flag<>:$keep_dims), (outs t:$output)>;

def SumOp : TF_Reduction<"Sum", "The sum", NumberT>, Fact_AcceptsAnyInteger;
def MeanOp : TF_Reduction<"Mean", "The mean", NumberT>, Fact_AcceptsAnyInteger;
def ProdOp : TF_Reduction<"Prod", "The product", NumberT>;
def MaxOp : TF_Reduction<"Max", "The greatest element", RealT>,
  Fact_AcceptsAnyInteger;
def MinOp : TF_Reduction<"Min", "The least element", RealT>,
  Fact_AcceptsAnyInteger;
def EuclideanNormOp : TF_Reduction<"EuclideanNorm",
  "The square root of the sum of squares", NumberT>;
def AllOp : TF_Reduction<"All", "Whether all are true", BoolTensor>;
def AnyOp : TF_Reduction<"Any", "Whether any is true", BoolTensor>;

class TF_ArgReduction<string name, string brief> : TF_Op<name, brief,
  (ins AnyT:$input, Tidx:$dimension),
  (outs Of<"output_type", Ints, "int64">:$output)>;

def ArgMaxOp : TF_ArgReduction<"ArgMax", "The first index of the greatest"> {
  let limits = "No complex numbers";
}
def ArgMinOp : TF_ArgReduction<"ArgMin", "The first index of the least"> {
  let limits = "No complex numbers";
}

class TF_Cumulative<string name, string brief, Of t> : TF_Op<name, brief,
  (ins t:$x, Tidx:$axis, Flag<>:$exclusive, Flag<>:$reverse), (outs t:$out)>;

def CumsumOp : TF_Cumulative<"Cumsum", "The running sum", NumberT>;
def CumprodOp : TF_Cumulative<"Cumprod", "The running product", NumberT>;
def CumulativeLogsumexpOp : TF_Cumulative<"CumulativeLogsumexp",
  "The logarithm of the running sum of exponentials", FloatT>;
