// Special functions.

include "dialects/tf/TFBase.td"

def LgammaOp : TF_Unary<"Lgamma", "log |Gamma(x)|", FloatT>;
def DigammaOp : TF_Unary<"Digamma", "The derivative of `Lgamma`", FloatT>;
def ErfinvOp : TF_Unary<"Erfinv", "The inverse of `Erf`", FloatT>;
def NdtriOp : TF_Unary<"Ndtri", "The quantile of the normal distribution", FloatT>;
def BesselI0Op : TF_Unary<"BesselI0", "The modified Bessel function of order 0", FloatT>;
def BesselI1Op : TF_Unary<"BesselI1", "The modified Bessel function of order 1", FloatT>;
def BesselI0eOp : TF_Unary<"BesselI0e", "exp(-|x|) * `BesselI0`", FloatT>;
def BesselI1eOp : TF_Unary<"BesselI1e", "exp(-|x|) * `BesselI1`", FloatT>;

def BesselJ0Op : TF_Unary<"BesselJ0", "The Bessel function of order 0", FloatT>;
def BesselJ1Op : TF_Unary<"BesselJ1", "The Bessel function of order 1", FloatT>;
def BesselY0Op : TF_Unary<"BesselY0", "`BesselJ0`, of the second kind", FloatT>;
def BesselY1Op : TF_Unary<"BesselY1", "`BesselJ1`, of the second kind", FloatT>;
def BesselK0Op : TF_Unary<"BesselK0", "`BesselI0`, of the second kind", FloatT>;
def BesselK1Op : TF_Unary<"BesselK1", "`BesselI1`, of the second kind", FloatT>;
def BesselK0eOp : TF_Unary<"BesselK0e", "exp(x) * `BesselK0`", FloatT>;
def BesselK1eOp : TF_Unary<"BesselK1e", "exp(x) * `BesselK1`", FloatT>;
def DawsnOp : TF_Unary<"Dawsn", "Dawson's integral", FloatT>;
def ExpintOp : TF_Unary<"Expint", "The exponential integral Ei", FloatT>;
def FresnelCosOp : TF_Unary<"FresnelCos", "The integral of cos(pi t^2 / 2)", FloatT>;
def FresnelSinOp : TF_Unary<"FresnelSin", "The integral of sin(pi t^2 / 2)", FloatT>;
def SpenceOp : TF_Unary<"Spence", "The dilogarithm of 1 - x", FloatT>;

class TF_Parametric<string name, string brief>
  : TF_Op<name, brief, (ins FloatT:$a, FloatT:$x), (outs FloatT:$z)>;

def IgammaOp : TF_Parametric<"Igamma",
  "The lower regularised incomplete gamma function">;
def IgammacOp : TF_Parametric<"Igammac",
  "The upper regularised incomplete gamma function">;
def PolygammaOp : TF_Parametric<"Polygamma", "Derivative `a` of `Digamma`">;

def ZetaOp : TF_Op<"Zeta", "The Hurwitz zeta function",
  (ins FloatT:$x, FloatT:$q), (outs FloatT:$z)>;
def BetaincOp : TF_Op<"Betainc", "The regularised incomplete beta function",
  (ins FloatT:$a, FloatT:$b, FloatT:$x), (outs FloatT:$z)>;

def XdivyOp : TF_Binary<"Xdivy", "x / y, or 0 if x is 0", InexactT>;
def XlogyOp : TF_Binary<"Xlogy", "x * log(y), or 0 if x is 0", InexactT>;
def Xlog1pyOp : TF_Binary<"Xlog1py", "x * log(1 + y), or 0 if x is 0", InexactT>;

def : HostCalls<[IgammaOp, IgammacOp, PolygammaOp, ZetaOp, BetaincOp, BesselJ0Op,
                 BesselJ1Op, BesselY0Op, BesselY1Op, BesselK0Op, BesselK1Op, BesselK0eOp,
                 BesselK1eOp, DawsnOp, ExpintOp, FresnelCosOp, FresnelSinOp, SpenceOp]>;
