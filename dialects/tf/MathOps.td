// Elementwise arithmetic, comparisons and logic.

include "dialects/tf/TFBase.td"

def AbsOp : TF_Unary<"Abs", "|x|", RealT>;
def NegOp : TF_Unary<"Neg", "-x", NumberT>, Fact_AcceptsAnyInteger;
def SignOp : TF_Unary<"Sign", "-1, 0 or 1", NumberT>;
def SquareOp : TF_Unary<"Square", "x * x", NumberT>;
def SqrtOp : TF_Unary<"Sqrt", "The square root", InexactT>;
def RsqrtOp : TF_Unary<"Rsqrt", "1 / sqrt(x)", InexactT>;
def ReciprocalOp : TF_Unary<"Reciprocal", "1 / x", InexactT>;
def InvOp : TF_Unary<"Inv", "1 / x", InexactT>;
def ExpOp : TF_Unary<"Exp", "e to the power x", InexactT>;
def Expm1Op : TF_Unary<"Expm1", "exp(x) - 1", InexactT>;
def LogOp : TF_Unary<"Log", "The natural logarithm", InexactT>;
def Log1pOp : TF_Unary<"Log1p", "log(1 + x)", InexactT>;
def SigmoidOp : TF_Unary<"Sigmoid", "1 / (1 + exp(-x))", InexactT>;
def ErfOp : TF_Unary<"Erf", "The error function", FloatT>;
def ErfcOp : TF_Unary<"Erfc", "1 - erf(x)", FloatT>;
def SinOp : TF_Unary<"Sin", "The sine", InexactT>;
def CosOp : TF_Unary<"Cos", "The cosine", InexactT>;
def TanOp : TF_Unary<"Tan", "The tangent", InexactT>;
def AsinOp : TF_Unary<"Asin", "The inverse sine", InexactT>;
def AcosOp : TF_Unary<"Acos", "The inverse cosine", InexactT>;
def AtanOp : TF_Unary<"Atan", "The inverse tangent", InexactT>;
def SinhOp : TF_Unary<"Sinh", "The hyperbolic sine", InexactT>;
def CoshOp : TF_Unary<"Cosh", "The hyperbolic cosine", InexactT>;
def TanhOp : TF_Unary<"Tanh", "The hyperbolic tangent", InexactT>;
def AsinhOp : TF_Unary<"Asinh", "The inverse hyperbolic sine", InexactT>;
def AcoshOp : TF_Unary<"Acosh", "The inverse hyperbolic cosine", InexactT>;
def AtanhOp : TF_Unary<"Atanh", "The inverse hyperbolic tangent", InexactT>;
def FloorOp : TF_Unary<"Floor", "Rounds down", FloatT>;
def CeilOp : TF_Unary<"Ceil", "Rounds up", FloatT>;
def RintOp : TF_Unary<"Rint", "Rounds to nearest, ties to even", FloatT>;
def RoundOp : TF_Unary<"Round", "Rounds to nearest, ties to even", RealT>;
def IsNanOp : TF_Unary<"IsNan", "Whether x is NaN", FloatT, BoolTensor>;
def IsInfOp : TF_Unary<"IsInf", "Whether x is infinite", FloatT, BoolTensor>;
def IsFiniteOp : TF_Unary<"IsFinite", "Whether x is finite", FloatT, BoolTensor>;
def LogicalNotOp : TF_Unary<"LogicalNot", "not x", BoolTensor>;
def InvertOp : TF_Unary<"Invert", "Flips each bit", IntT>;

def CastOp : TF_Op<"Cast", "Converts to another dtype",
  (ins Of<"SrcT">:$x, Flag<>:$Truncate), (outs Of<"DstT">:$y)>,
  Fact_AcceptsAnyInteger;

def AddOp : TF_Binary<"Add", "x + y", AnyT>, Fact_AcceptsAnyInteger;
def AddV2Op : TF_Binary<"AddV2", "x + y", NumberT>, Fact_AcceptsAnyInteger;
def SubOp : TF_Binary<"Sub", "x - y", NumberT>, Fact_AcceptsAnyInteger;
def MulOp : TF_Binary<"Mul", "x * y", NumberT>, Fact_AcceptsAnyInteger;
def MulNoNanOp : TF_Binary<"MulNoNan", "x * y, or 0 if y is 0", InexactT>;
def DivOp : TF_Binary<"Div", "x / y; integers round towards zero", NumberT>;
def RealDivOp : TF_Binary<"RealDiv", "x / y", NumberT>;
def DivNoNanOp : TF_Binary<"DivNoNan", "x / y, or 0 if y is 0", InexactT>;
def FloorDivOp : TF_Binary<"FloorDiv", "x / y, rounded down", RealT>;
def TruncateDivOp : TF_Binary<"TruncateDiv", "x / y, rounded towards zero", RealT>;
def FloorModOp : TF_Binary<"FloorMod", "The remainder, with the sign of y", RealT>;
def ModOp : TF_Binary<"Mod", "The remainder, with the sign of x", RealT>;
def TruncateModOp : TF_Binary<"TruncateMod", "The remainder, with the sign of x", RealT>;
def PowOp : TF_Binary<"Pow", "x to the power y", NumberT>;
def MaximumOp : TF_Binary<"Maximum", "The greater; NaN wins", RealT>,
  Fact_AcceptsAnyInteger;
def MinimumOp : TF_Binary<"Minimum", "The lesser; NaN wins", RealT>,
  Fact_AcceptsAnyInteger;
def SquaredDifferenceOp : TF_Binary<"SquaredDifference", "(x - y)^2", NumberT>;
def LessOp : TF_Binary<"Less", "x < y", RealT, BoolTensor>, Fact_AcceptsAnyInteger;
def LessEqualOp : TF_Binary<"LessEqual", "x <= y", RealT, BoolTensor>,
  Fact_AcceptsAnyInteger;
def GreaterOp : TF_Binary<"Greater", "x > y", RealT, BoolTensor>,
  Fact_AcceptsAnyInteger;
def GreaterEqualOp : TF_Binary<"GreaterEqual", "x >= y", RealT, BoolTensor>,
  Fact_AcceptsAnyInteger;
def LogicalAndOp : TF_Binary<"LogicalAnd", "x and y", BoolTensor>;
def LogicalOrOp : TF_Binary<"LogicalOr", "x or y", BoolTensor>;
def BitwiseAndOp : TF_Binary<"BitwiseAnd", "x & y", IntT>;
def BitwiseOrOp : TF_Binary<"BitwiseOr", "x | y", IntT>;
def BitwiseXorOp : TF_Binary<"BitwiseXor", "x ^ y", IntT>;

def Atan2Op : TF_Op<"Atan2", "The angle of the point (x, y)",
  (ins FloatT:$y, FloatT:$x), (outs FloatT:$z)>;

class TF_Equality<string name, string brief> : TF_Op<name, brief,
  (ins AnyT:$x, AnyT:$y, Flag<"true">:$incompatible_shape_error),
  (outs BoolTensor:$z)>;

def EqualOp : TF_Equality<"Equal", "x == y">, Fact_AcceptsAnyInteger;
def NotEqualOp : TF_Equality<"NotEqual", "x != y">, Fact_AcceptsAnyInteger;

def AddNOp : TF_Op<"AddN", "The sum of tensors of one shape",
  (ins Many<AnyT>:$inputs), (outs AnyT:$sum)>;
def AccumulateNV2Op : TF_Op<"AccumulateNV2", "The sum of tensors of one shape",
  (ins Many<NumberT>:$inputs, ShapeAttr:$shape), (outs NumberT:$sum)>;

class TF_Select<string name, string brief> : TF_Op<name, brief,
  (ins BoolTensor:$condition, AnyT:$t, AnyT:$e), (outs AnyT:$output)>;

def SelectOp : TF_Select<"Select", "Chooses elements, or whole rows">;
def SelectV2Op : TF_Select<"SelectV2", "Chooses elements, with broadcasting">,
  Fact_AcceptsAnyInteger;

def ClipByValueOp : TF_Op<"ClipByValue", "Limits each element to a range",
  (ins RealT:$t, RealT:$clip_value_min, RealT:$clip_value_max),
  (outs RealT:$output)>;

def ApproximateEqualOp : TF_Op<"ApproximateEqual", "|x - y| < tolerance",
  (ins FloatT:$x, FloatT:$y, FloatOr<"1e-5f">:$tolerance), (outs BoolTensor:$z)>;
