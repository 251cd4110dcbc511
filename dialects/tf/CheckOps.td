// Ops that look at a tensor on the program's behalf.

include "dialects/tf/TFBase.td"

class TF_CheckNumerics<string name> : TF_Op<name,
  "Its input, which must hold no NaN and no infinity",
  (ins FloatT:$tensor, StrAttr:$message), (outs FloatT:$output), []>,
  Fact_OnlyChecks;

def CheckNumericsOp : TF_CheckNumerics<"CheckNumerics">;
def CheckNumericsV2Op : TF_CheckNumerics<"CheckNumericsV2">;

def ToBoolOp : TF_Op<"ToBool", "Whether `If` takes a tensor as true",
  (ins AnyT:$input), (outs BoolTensor:$output)>;

def GuaranteeConstOp : TF_Op<"GuaranteeConst", "Its input, which never changes",
  (ins AnyT:$input), (outs AnyT:$output)>;
