// Decompositions and solvers, over the matrices in the last two dimensions.

include "dialects/tf/TFBase.td"

def CholeskyOp : TF_Op<"Cholesky", "The lower Cholesky factor",
  (ins InexactT:$input), (outs InexactT:$output)>, Fact_RejectsMatrices;
def LuOp : TF_Op<"Lu", "The LU decomposition, with partial pivoting",
  (ins InexactT:$input), (outs InexactT:$lu, IndexOf<"output_idx_type">:$p)>,
  Fact_RejectsMatrices;
def QrOp : TF_Op<"Qr", "The QR decomposition",
  (ins InexactT:$input, Flag<>:$full_matrices),
  (outs InexactT:$q, InexactT:$r)>;
def SvdOp : TF_Op<"Svd", "The singular value decomposition",
  (ins InexactT:$input, Flag<"true">:$compute_uv, Flag<>:$full_matrices),
  (outs InexactT:$s, InexactT:$u, InexactT:$v)>;
def SelfAdjointEigV2Op : TF_Op<"SelfAdjointEigV2",
  "The eigenvalues and eigenvectors of a self-adjoint matrix",
  (ins InexactT:$input, Flag<"true">:$compute_v),
  (outs InexactT:$e, InexactT:$v)>;

def MatrixDeterminantOp : TF_Op<"MatrixDeterminant", "The determinant",
  (ins InexactT:$input), (outs InexactT:$output)>;
def LogMatrixDeterminantOp : TF_Op<"LogMatrixDeterminant",
  "The determinant's sign, and the logarithm of its magnitude",
  (ins InexactT:$input), (outs InexactT:$sign, InexactT:$log_abs_determinant)>;
def MatrixInverseOp : TF_Op<"MatrixInverse", "The inverse",
  (ins InexactT:$input, Flag<>:$adjoint), (outs InexactT:$output)>,
  Fact_RejectsMatrices;

def MatrixSolveOp : TF_Op<"MatrixSolve", "Solves linear equations",
  (ins InexactT:$matrix, InexactT:$rhs, Flag<>:$adjoint),
  (outs InexactT:$output)>, Fact_RejectsMatrices;
def MatrixTriangularSolveOp : TF_Op<"MatrixTriangularSolve",
  "Solves triangular equations, over batch dimensions that broadcast",
  (ins InexactT:$matrix, InexactT:$rhs, Flag<"true">:$lower, Flag<>:$adjoint),
  (outs InexactT:$output)>, Fact_RejectsMatrices;
def MatrixSolveLsOp : TF_Op<"MatrixSolveLs", "Solves least-squares problems",
  (ins InexactT:$matrix, InexactT:$rhs, DoubleTensor:$l2_regularizer,
       Flag<"true">:$fast),
  (outs InexactT:$output)>, Fact_RejectsMatrices;

def TridiagonalSolveOp : TF_Op<"TridiagonalSolve",
  "Solves equations whose rows are the upper, main and lower diagonals",
  (ins InexactT:$diagonals, InexactT:$rhs, Flag<"true">:$partial_pivoting,
       Flag<>:$perturb_singular),
  (outs InexactT:$output)> {
  let limits = "No `perturb_singular`";
}

def : HostCalls<>;
