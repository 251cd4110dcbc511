// Matrix products.

include "dialects/tf/TFBase.td"

def MatMulOp : TF_Op<"MatMul", "The product of two matrices",
  (ins NumberT:$a, NumberT:$b, Flag<>:$transpose_a, Flag<>:$transpose_b),
  (outs NumberT:$product)>,
  Ignores<["grad_a: bool = false", "grad_b: bool = false"]>;

class TF_BatchMatMul<string name, string brief, Of x = NumberT, Of y = NumberT,
                     Of z = NumberT>
  : TF_Op<name, brief, (ins x:$x, y:$y, Flag<>:$adj_x, Flag<>:$adj_y),
          (outs z:$output)>,
  Ignores<["grad_x: bool = false", "grad_y: bool = false"]>;

def BatchMatMulOp : TF_BatchMatMul<"BatchMatMul",
  "Matrix products over equal batch dimensions">;
def BatchMatMulV2Op : TF_BatchMatMul<"BatchMatMulV2",
  "Matrix products over batch dimensions that broadcast">;
def BatchMatMulV3Op : TF_BatchMatMul<"BatchMatMulV3",
  "`BatchMatMulV2`, with a dtype for each tensor",
  Of<"Ta", Numbers>, Of<"Tb", Numbers>, Of<"Tout", Numbers>>;

def EinsumOp : TF_Op<"Einsum", "A sum of products, in Einstein's notation",
  (ins Many<NumberT>:$inputs, StrAttr:$equation), (outs NumberT:$output)>;

def CrossOp : TF_Op<"Cross", "The cross product along the last axis",
  (ins RealT:$a, RealT:$b), (outs RealT:$product)>;

def TridiagonalMatMulOp : TF_Op<"TridiagonalMatMul",
  "The product of a tridiagonal matrix and another",
  (ins InexactT:$superdiag, InexactT:$maindiag, InexactT:$subdiag, InexactT:$rhs),
  (outs InexactT:$output)>;
