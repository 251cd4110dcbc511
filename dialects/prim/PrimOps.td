include "dialects/prim/PrimBase.td"
include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def LoopsOp : OpInterface<"LoopsOp"> {
  let cppNamespace = "::kiln::prim";
  let description = [{
    A nest of loops around one block, whose arguments are the loop indices.
  }];
  let methods = [
    InterfaceMethod<"", "::llvm::ArrayRef<::kiln::Dim>", "getExtents">,
    InterfaceMethod<"", "void", "setExtents",
                    (ins "::llvm::ArrayRef<::kiln::Dim>":$extents)>,
  ];
  let extraSharedClassDeclaration = [{
    ::mlir::Block &getBlock() { return $_op->getRegion(0).front(); }
    /// The loop indices, as variables.
    ::kiln::Dims getLoopIndices() {
      return ::llvm::map_to_vector<4>(getBlock().getArguments(), variableFor);
    }
  }];
}

def IndexedOp : OpInterface<"IndexedOp"> {
  let cppNamespace = "::kiln::prim";
  let description = [{
    An op that holds index expressions. Variable N of a stored expression is
    the op's Nth variable operand; `getBoundExprs` and `setBoundExprs` deal in
    the variables of `variableFor`, which mean the same in every op.
  }];
  let methods = [
    InterfaceMethod<"", "::llvm::ArrayRef<::kiln::Dim>", "getExprs">,
    InterfaceMethod<"", "void", "setExprs",
                    (ins "::llvm::ArrayRef<::kiln::Dim>":$exprs)>,
    InterfaceMethod<"", "::mlir::OperandRange", "getVariables">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getVariablesMutable">,
  ];
  let extraSharedClassDeclaration = [{
    ::kiln::Dims getBoundExprs() {
      return bindVariables($_op.getExprs(), $_op.getVariables());
    }
    void setBoundExprs(::llvm::ArrayRef<::kiln::Dim> exprs) {
      auto [stored, variables] = unbindVariables(exprs);
      $_op.setExprs(stored);
      $_op.getVariablesMutable().assign(variables);
    }
  }];
}

class Prim_Op<string mnemonic, list<Trait> traits = []>
    : Op<Prim_Dialect, mnemonic, !listconcat([ReadsSymbols], traits)>;

//===----------------------------------------------------------------------===//
// Ops on whole tensors
//===----------------------------------------------------------------------===//

def Prim_ConstantOp : Op<Prim_Dialect, "constant",
    [Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "A tensor whose elements are known";
  let description = [{ `%w = prim.constant dense<[1, 2]> : tensor<2xi32>` }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Prim_Tensor:$result);
  let assemblyFormat = "attr-dict $value";
}

def Prim_FromDimsOp : Op<Prim_Dialect, "from_dims",
    [MemoryEffects<[MemRead<Symbols>]>]> {
  let summary = "A small integer tensor whose elements are expressions";
  let description = [{
    It lets shape arithmetic fold while ops are decomposed. Any that is still
    used at the end becomes a map.

    `%shape = prim.from_dims [s0, 3] : tensor<2xi32>`
  }];
  let arguments = (ins Prim_DimsAttr:$elements);
  let results = (outs Prim_Tensor:$result);
  let assemblyFormat = "custom<Dims>($elements) attr-dict `:` type($result)";
}

def Prim_EmptyOp : Op<Prim_Dialect, "empty", [MemoryEffects<[MemRead<Symbols>]>]> {
  let summary = "A tensor that scatters have yet to fill";
  let description = [{ `%t = prim.empty : tensor<4xf32>` }];
  let results = (outs Res<Prim_Tensor, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Prim_ReshapeOp : Prim_Op<"reshape"> {
  let summary = "The same elements under another shape, at no cost";
  let description = [{
    `%v = prim.reshape %m : tensor<2x3xf32> to tensor<6xf32>`
  }];
  let arguments = (ins Prim_Tensor:$source);
  let results = (outs Prim_Tensor:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Prim_BitcastOp : Prim_Op<"bitcast"> {
  let summary = "The same bytes as elements of another type, at no cost";
  let description = [{
    `%words = prim.bitcast %bytes : tensor<2x8xi8> to tensor<2x2xi32>`
  }];
  let arguments = (ins Prim_Tensor:$source);
  let results = (outs Prim_Tensor:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let hasVerifier = 1;
}

def Prim_ResizeOp : Prim_Op<"resize",
    [AllElementTypesMatch<["source", "result"]>]> {
  let summary = "A tensor that starts with the elements of another";
  let description = [{
    Scatters have yet to fill any further elements. Nothing is copied, but for
    now and then as a tensor keeps growing.

    `%v = prim.resize %u : tensor<2x3xf32> to tensor<4x3xf32>`
  }];
  let arguments = (ins Prim_Tensor:$source);
  let results = (outs Prim_Tensor:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
}

def Prim_MapOp : Prim_Op<"map", [LoopsOp]> {
  let summary = "Computes each element of a tensor from its index";
  let description = [{
    The elements are laid out in the order of the loops, whose extents are the
    result's shape until a back end merges them.

    ```mlir
    %t = prim.map (%i < 3, %j < 2) {
      %0 = prim.load %m[%j, %i] : tensor<2x3xf32>
      prim.yield %0 : f32
    } : tensor<3x2xf32>
    ```
  }];
  let arguments = (ins Prim_DimsAttr:$extents);
  let results = (outs Prim_Tensor:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat =
    "custom<Loops>($extents, $body) attr-dict `:` type($result)";
  let hasRegionVerifier = 1;
}

def Prim_ScatterOp : Prim_Op<"scatter",
    [LoopsOp, AllTypesMatch<["destination", "result"]>]> {
  let summary = "A tensor with some of its elements replaced";
  let description = [{
    No two iterations may store to the same element. The update is in place
    unless something else still needs the destination.

    If it is `ordered`, the first loop runs in order, and `prim.current` sees
    what it has stored so far. Only iterations that differ in another loop must
    then keep to different elements. That makes scans, and sums by index.

    ```mlir
    %t = prim.scatter %v (%i < 2) {
      %0 = prim.load %tail[%i] : tensor<2xf32>
      prim.store %0 : f32 at [%i + 4]
    } : tensor<6xf32>
    ```
  }];
  let arguments = (ins Prim_Tensor:$destination, Prim_DimsAttr:$extents,
                       UnitAttr:$ordered);
  let results = (outs Prim_Tensor:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat =
    [{
    (`ordered` $ordered^)? $destination custom<Loops>($extents, $body) attr-dict
    `:` type($result)
  }];
  let hasRegionVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Ops on elements, inside a map or a scatter
//===----------------------------------------------------------------------===//

def Prim_LoadOp : Prim_Op<"load", [IndexedOp,
    TypesMatchWith<"result is an element of the source", "source", "result",
                   "::kiln::prim::scalarTypeOf($_self)">]> {
  let summary = "One element of a tensor";
  let description = [{
    It takes an index for each dimension, or one row-major offset. If any of
    the conditions is negative it reads nothing and gives `fill`. Otherwise the
    element must exist.

    `%0 = prim.load %v[%i - 1] if [%i - 1] else 0.0 : f32 : tensor<4xf32>`
  }];
  let arguments = (ins Prim_Tensor:$source, Variadic<I64>:$variables,
                       Prim_DimsAttr:$exprs, I64Attr:$numConditions,
                       OptionalAttr<TypedAttrInterface>:$fill);
  let results = (outs Prim_Scalar:$result);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::Value":$source,
    "::llvm::ArrayRef<::kiln::Dim>":$index,
    CArg<"::llvm::ArrayRef<::kiln::Dim>", "{}">:$conditions,
    CArg<"::mlir::TypedAttr", "{}">:$fill)>];
  let extraClassDeclaration = [{
    Dims getIndex();
    Dims getConditions();
    /// The row-major offset of the element.
    Dim getOffset();
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Prim_CurrentOp : Prim_Op<"current", [IndexedOp]> {
  let summary = "An element of what an ordered scatter has made so far";
  let description = [{ `%0 = prim.current [%i - 1] : f32` }];
  let arguments = (ins Variadic<I64>:$variables, Prim_DimsAttr:$exprs);
  let results = (outs Prim_Scalar:$result);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::Type":$type,
                                 "::llvm::ArrayRef<::kiln::Dim>":$index)>];
  let extraClassDeclaration = [{
    /// The row-major offset of the element.
    Dim getOffset();
  }];
  let assemblyFormat =
    "custom<Exprs>($variables, $exprs) attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Prim_IndexOp : Prim_Op<"index", [IndexedOp]> {
  let summary = "The value of an index expression";
  let description = [{ `%0 = prim.index [%i * s0 + %j]` }];
  let arguments = (ins Variadic<I64>:$variables, Prim_DimsAttr:$exprs);
  let results = (outs I64:$result);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "const ::kiln::Dim &":$expr)>];
  let assemblyFormat = "custom<Exprs>($variables, $exprs) attr-dict";
  let hasVerifier = 1;
}

def Prim_ReduceOp : Prim_Op<"reduce", [LoopsOp]> {
  let summary = "Combines the values of a loop nest, in any order";
  let description = [{
    ```mlir
    %sum = prim.reduce addf (%k < 8) {
      %0 = prim.load %m[%i, %k] : tensor<2x8xf32>
      prim.yield %0 : f32
    } : f32
    ```
  }];
  let arguments = (ins AtomicRMWKindAttr:$kind, Prim_DimsAttr:$extents);
  let results = (outs Prim_Scalar:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat =
    "$kind custom<Loops>($extents, $body) attr-dict `:` type($result)";
  let hasRegionVerifier = 1;
}

def Prim_DotOp : Op<Prim_Dialect, "dot", [NoMemoryEffect]> {
  let summary = "The sum of the products of the numbers in two words";
  let description = [{
    Each operand is an integer that holds as many small numbers as the other,
    the first in its lowest bits. Those are integers, signed unless their type
    says otherwise, and the result is an `i32`; or they are `bf16`, and it is an
    `f32`. It must be the term of a sum, with which it makes one instruction
    where the CPU has one.

    `%p = prim.dot %a : i32 as i16, %b : i16 as i8 -> i32`
  }];
  let arguments = (ins AnySignlessInteger:$lhs, AnySignlessInteger:$rhs,
                       TypeAttr:$lhsPart, TypeAttr:$rhsPart);
  let results = (outs AnyTypeOf<[I32, F32]>:$result);
  let extraClassDeclaration = [{
    int64_t getNumParts() {
      return getLhs().getType().getWidth() /
             getLhsPart().getIntOrFloatBitWidth();
    }
  }];
  let assemblyFormat = [{
    $lhs `:` type($lhs) `as` $lhsPart `,` $rhs `:` type($rhs) `as` $rhsPart
    attr-dict `->` type($result)
  }];
  let hasVerifier = 1;
}

def Prim_CheckOp : Prim_Op<"check", [AllTypesMatch<["value", "result"]>]> {
  let summary = "Passes a value on, or fails the run";
  let description = [{
    Where the condition is false the result is zero, and the run fails with
    InvalidArgument once the kernel ends. "{N}" in the message stands for the
    Nth detail. A check whose result is not needed is not made.

    `%i = prim.check %ok, %raw : i64 else "index {0} is too large" (%raw)`
  }];
  let arguments = (ins I1:$condition, Prim_Scalar:$value, StrAttr:$message,
                       Variadic<I64>:$details);
  let results = (outs Prim_Scalar:$result);
  let assemblyFormat = [{
    $condition `,` $value `:` type($value) `else` $message ` ` `(` $details `)`
    attr-dict
  }];
  let hasVerifier = 1;
}

def Prim_OnlyIfOp : Op<Prim_Dialect, "only_if", [HasParent<"ScatterOp">]> {
  let summary = "Makes a scatter do nothing, unless a flag is set";
  let description = [{
    The flag is a load that no loop affects. The kernel reads it as it starts,
    so the host does not wait for a GPU as it would for a branch.

    `prim.only_if %flag`
  }];
  let arguments = (ins I1:$flag);
  let assemblyFormat = "$flag attr-dict";
  let hasVerifier = 1;
}

def Prim_YieldOp : Prim_Op<"yield",
    [Terminator, ParentOneOf<["MapOp", "ReduceOp"]>]> {
  let summary = "The value of one iteration of a map or a reduction";
  let arguments = (ins Prim_Scalar:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Prim_StoreOp : Prim_Op<"store",
    [IndexedOp, Terminator, HasParent<"ScatterOp">]> {
  let summary = "The value of one iteration of a scatter, and where it goes";
  let arguments = (ins Prim_Scalar:$value, Variadic<I64>:$variables,
                       Prim_DimsAttr:$exprs);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::Value":$value,
                                 "::llvm::ArrayRef<::kiln::Dim>":$index)>];
  let extraClassDeclaration = [{
    /// The row-major offset of the element.
    Dim getOffset();
  }];
  let assemblyFormat =
    "$value `:` type($value) `at` custom<Exprs>($variables, $exprs) attr-dict";
  let hasVerifier = 1;
}
