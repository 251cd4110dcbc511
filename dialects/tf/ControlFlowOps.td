// Calls, loops and branches. Graphs name functions; tf-inline turns those into
// the region forms, whose regions may use the values around them.

include "dialects/tf/TFBase.td"
include "mlir/Interfaces/CallInterfaces.td"

class TF_Call<string name, string brief> : TF_Op<name, brief,
  (ins ListOf<"Tin">:$args, FlatSymbolRefAttr:$f),
  (outs ListOf<"Tout">:$output), [CallOpInterface]>,
  Ignores<["config: string = ''", "config_proto: string = ''", "executor_type: string = ''"]> {
  let extraClassDeclaration = [{
    ::mlir::CallInterfaceCallable getCallableForCallee() { return getFAttr(); }
    void setCalleeFromCallable(::mlir::CallInterfaceCallable callee) {
      setFAttr(::llvm::cast<::mlir::FlatSymbolRefAttr>(
          ::llvm::cast<::mlir::SymbolRefAttr>(callee)));
    }
    operand_range getArgOperands() { return getArgs(); }
    ::mlir::MutableOperandRange getArgOperandsMutable() { return getArgsMutable(); }

    // TensorFlow's calls have no attributes on their arguments or results.
    ::mlir::ArrayAttr getArgAttrsAttr() { return {}; }
    ::mlir::ArrayAttr getResAttrsAttr() { return {}; }
    void setArgAttrsAttr(::mlir::ArrayAttr) {}
    void setResAttrsAttr(::mlir::ArrayAttr) {}
    ::mlir::Attribute removeArgAttrsAttr() { return {}; }
    ::mlir::Attribute removeResAttrsAttr() { return {}; }
  }];
}

def PartitionedCallOp : TF_Call<"PartitionedCall", "Calls a pure function">;
def StatefulPartitionedCallOp : TF_Call<"StatefulPartitionedCall",
  "Calls a function">, PlainForm<"PartitionedCall">;

class TF_While<string name> : TF_Op<name, "Applies `body` while `cond` holds",
  (ins ListOf<"T">:$input, FlatSymbolRefAttr:$cond, FlatSymbolRefAttr:$body),
  (outs ListOf<"T">:$output), []>,
  Ignores<["output_shapes: list(shape) = []", "parallel_iterations: int = 10"]>;

def WhileOp : TF_While<"While">;
def StatelessWhileOp : TF_While<"StatelessWhile">, PlainForm<"While">;

class TF_If<string name> : TF_Op<name, "Calls one of two functions",
  (ins Of<"Tcond">:$cond, ListOf<"Tin">:$input, FlatSymbolRefAttr:$then_branch,
       FlatSymbolRefAttr:$else_branch),
  (outs ListOf<"Tout">:$output), []>,
  Ignores<["output_shapes: list(shape) = []"]>;

def IfOp : TF_If<"If">;
def StatelessIfOp : TF_If<"StatelessIf">, PlainForm<"If">;

class TF_Case<string name> : TF_Op<name,
  "Calls the function at an index, or the last if there is none there",
  (ins Int32Tensor:$branch_index, ListOf<"Tin">:$input,
       FlatSymbolRefArrayAttr:$branches),
  (outs ListOf<"Tout">:$output), []>,
  Ignores<["output_shapes: list(shape) = []"]>;

def CaseOp : TF_Case<"Case">;
def StatelessCaseOp : TF_Case<"StatelessCase">, PlainForm<"Case">;

class TF_RegionOp<string name, string brief>
    : TF_InternalOp<name, brief, [RecursiveMemoryEffects]> {
  let results = (outs Variadic<AnyTensor>:$output);
  let hasRegionVerifier = 1;
}

def WhileRegionOp : TF_RegionOp<"WhileRegion", "`While`, with regions"> {
  let arguments = (ins Variadic<AnyTensor>:$input);
  let regions = (region SizedRegion<1>:$cond, SizedRegion<1>:$body);
}

def IfRegionOp : TF_RegionOp<"IfRegion", "`If`, with regions"> {
  let arguments = (ins AnyTensor:$cond);
  let regions = (region SizedRegion<1>:$then_branch, SizedRegion<1>:$else_branch);
}

def CaseRegionOp : TF_RegionOp<"CaseRegion", "`Case`, with regions"> {
  let arguments = (ins Int32Tensor:$branch_index);
  let regions = (region VariadicRegion<SizedRegion<1>>:$branches);
}

def YieldOp : TF_InternalOp<"Yield", "The results of a region",
    [Pure, Terminator,
     ParentOneOf<["WhileRegionOp", "IfRegionOp", "CaseRegionOp"]>]> {
  let arguments = (ins Variadic<AnyTensor>:$values);
}
