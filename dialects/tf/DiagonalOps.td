// Ops on the diagonals of matrices. `k` names one diagonal or a band of them,
// and is positive above the main one.

include "dialects/tf/TFBase.td"

def Alignment : OneOfOr<["LEFT_RIGHT", "RIGHT_LEFT", "LEFT_LEFT", "RIGHT_RIGHT"],
                        "RIGHT_LEFT">;

def DiagOp : TF_Op<"Diag", "A tensor of twice the rank, with this diagonal",
  (ins NumberT:$diagonal), (outs NumberT:$output)>;
def DiagPartOp : TF_Op<"DiagPart", "The inverse of `Diag`",
  (ins NumberT:$input), (outs NumberT:$diagonal)>;

def MatrixBandPartOp : TF_Op<"MatrixBandPart", "Zeros all but a band",
  (ins AnyT:$input, IndexOf<"Tindex", "int64">:$num_lower,
       IndexOf<"Tindex", "int64">:$num_upper),
  (outs AnyT:$band)>;

defvar Align = (ins Alignment:$align);

def MatrixDiagOp : TF_Op<"MatrixDiag", "Matrices with these main diagonals",
  (ins AnyT:$diagonal), (outs AnyT:$output)>;
class TF_MatrixDiag<string name, dag more> : TF_Op<name,
  "Matrices with these diagonals",
  !con((ins AnyT:$diagonal, Int32Tensor:$k, Int32Tensor:$num_rows,
            Int32Tensor:$num_cols, AnyT:$padding_value), more),
  (outs AnyT:$output)>;
def MatrixDiagV2Op : TF_MatrixDiag<"MatrixDiagV2", (ins)>;
def MatrixDiagV3Op : TF_MatrixDiag<"MatrixDiagV3", Align>;

def MatrixDiagPartOp : TF_Op<"MatrixDiagPart", "The main diagonal of each matrix",
  (ins AnyT:$input), (outs AnyT:$diagonal)>;
class TF_MatrixDiagPart<string name, dag more> : TF_Op<name,
  "Some diagonals of each matrix",
  !con((ins AnyT:$input, Int32Tensor:$k, AnyT:$padding_value), more),
  (outs AnyT:$diagonal)>;
def MatrixDiagPartV2Op : TF_MatrixDiagPart<"MatrixDiagPartV2", (ins)>;
def MatrixDiagPartV3Op : TF_MatrixDiagPart<"MatrixDiagPartV3", Align>;

def MatrixSetDiagOp : TF_Op<"MatrixSetDiag",
  "Replaces the main diagonal of each matrix",
  (ins AnyT:$input, AnyT:$diagonal), (outs AnyT:$output)>;
class TF_MatrixSetDiag<string name, dag more> : TF_Op<name,
  "Replaces some diagonals of each matrix",
  !con((ins AnyT:$input, AnyT:$diagonal, Int32Tensor:$k), more),
  (outs AnyT:$output)>;
def MatrixSetDiagV2Op : TF_MatrixSetDiag<"MatrixSetDiagV2", (ins)>;
def MatrixSetDiagV3Op : TF_MatrixSetDiag<"MatrixSetDiagV3", Align>;
