// Constants, inputs, and ops that pass their input on.

include "dialects/tf/TFBase.td"

def ConstOp : TF_Op<"Const", "A constant", (ins ElementsAttr:$value),
  (outs Of<"dtype">:$output)>;

def PlaceholderOp : TF_Op<"Placeholder", "A tensor that must be fed",
  (ins ShapeOrUnknown:$shape), (outs Of<"dtype">:$output)>, Fact_Distinct;

def PlaceholderWithDefaultOp : TF_Op<"PlaceholderWithDefault",
  "Its input, unless it is fed",
  (ins Of<"dtype">:$input, ShapeAttr:$shape),
  (outs Of<"dtype">:$output)>;

def NoOp : TF_Op<"NoOp", "Does nothing but gather control edges", (ins), (outs)>;

class TF_PassThrough<string name, string brief>
  : TF_Op<name, brief, (ins AnyT:$input), (outs AnyT:$output)>;

def IdentityOp : TF_PassThrough<"Identity", "Its input">, Fact_AcceptsAnyInteger { let hasFolder = 1; }
def SnapshotOp : TF_PassThrough<"Snapshot", "A copy of its input">;
def StopGradientOp : TF_PassThrough<"StopGradient", "Its input, with no gradient">;
def PreventGradientOp : TF_PassThrough<"PreventGradient",
  "Its input, whose gradient is an error">,
  Ignores<["message: string = ''"]>;
def DeepCopyOp : TF_Unary<"DeepCopy", "A copy of x", AnyT>;

def IdentityNOp : TF_Op<"IdentityN", "Its inputs",
  (ins ListOf<"T">:$input), (outs ListOf<"T">:$output)>;

def EnsureShapeOp : TF_Op<"EnsureShape", "Its input, which must fit a shape",
  (ins AnyT:$input, ShapeAttr:$shape), (outs AnyT:$output)>;

def AssertOp : TF_Op<"Assert", "Fails the run unless the condition is true",
  (ins BoolTensor:$condition, ListOf<"T">:$data), (outs), []>,
  Ignores<["summarize: int = 3"]>;
