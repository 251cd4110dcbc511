include "dialects/prim/PrimBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Exec_Dialect : Dialect {
  let name = "exec";
  let cppNamespace = "::kiln::exec";
  let summary = "The host program, its kernels and its buffers";
  let dependentDialects = ["::kiln::prim::PrimDialect",
                           "::mlir::func::FuncDialect",
                           "::mlir::scf::SCFDialect"];
  let useDefaultTypePrinterParser = 1;
}

def Exec_Buffer : TypeDef<Exec_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "a counted reference to memory";
}

def Exec_Slot : TypeDef<Exec_Dialect, "Slot"> {
  let mnemonic = "slot";
  let summary = "a part of the arena";
}

def Exec_Memory : AnyTypeOf<[Exec_Buffer, Exec_Slot]>;
def Exec_TensorOrBuffer : AnyTypeOf<[Prim_Tensor, Exec_Buffer]>;
def Exec_TensorTypeAttr : TypeAttrOf<Prim_Tensor>;

// Whether the run has failed. An op that may fail it writes this.
def Status : Resource<"::kiln::exec::StatusResource">;

defvar UsesSymbols = MemRead<Symbols>;
defvar SetsSymbols = MemWrite<Symbols>;
defvar MayFail = MemWrite<Status>;

// An op that lists no effects may have any. Those on memory are such.
class Exec_Op<string mnemonic, list<Trait> traits = []>
    : Op<Exec_Dialect, mnemonic, traits>;

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

def Exec_KernelOp : Exec_Op<"kernel", [IsolatedFromAbove, Symbol]> {
  let summary = "Maps and scatters that run in one launch";
  let description = [{
    If `rows` is zero, the stages are phases: all the workers share each one,
    with a barrier between them. Otherwise the stages are stitched: they share
    their first `rows` loops, one worker takes a row through all of them, and a
    tensor that is not returned exists for one row only.

    Symbol N in a kernel is the Nth dimension that the caller passes.

    ```mlir
    exec.kernel @negate rows 0 {
    ^bb0(%x: tensor<4xf32>):
      %y = prim.map (%i < 4) { ... } : tensor<4xf32>
      exec.return %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, I64Attr:$rows);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$sym_name `rows` $rows attr-dict-with-keyword $body";
  let extraClassDeclaration = [{
    ::mlir::OperandRange getReturnedValues() {
      return getBody().front().getTerminator()->getOperands();
    }
    /// The argument that a result updates in place, if there is one.
    std::optional<unsigned> getTiedArgument(unsigned result);
    /// The number of dimensions that a caller must pass.
    size_t getNumDims();
  }];
  let hasRegionVerifier = 1;
}

def Exec_ReturnOp : Exec_Op<"return",
    [Pure, Terminator, HasParent<"KernelOp">]> {
  let summary = "The results of a kernel";
  let arguments = (ins Variadic<Prim_Tensor>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def Exec_DispatchOp : Exec_Op<"dispatch",
    [MemoryEffects<[UsesSymbols]>,
     DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel on tensors";
  let description = [{
    `%y = exec.dispatch @negate[](%x) : (tensor<4xf32>) -> tensor<4xf32>`
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Prim_DimsAttr:$dims,
                       Variadic<Prim_Tensor>:$inputs);
  let results = (outs Variadic<Prim_Tensor>:$outputs);
  let assemblyFormat = [{
    $kernel `` custom<Dims>($dims) `(` $inputs `)` attr-dict `:`
    functional-type($inputs, $outputs)
  }];
}

def Exec_LaunchOp : Exec_Op<"launch",
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel on memory";
  let description = [{
    It takes memory for each argument, and then for each result that is not
    tied to an argument.

    `exec.launch @negate[](%x, %y) : !exec.buffer, !exec.slot`
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Prim_DimsAttr:$dims,
                       Variadic<Exec_Memory>:$buffers);
  let assemblyFormat = [{
    $kernel `` custom<Dims>($dims) `(` $buffers `)` attr-dict `:` type($buffers)
  }];
}

//===----------------------------------------------------------------------===//
// Symbols
//===----------------------------------------------------------------------===//

def Exec_ReadDimsOp : Exec_Op<"read_dims",
    [MemoryEffects<[MemRead, SetsSymbols]>]> {
  let summary = "Sets symbols to the elements of an integer tensor";
  let description = [{ `exec.read_dims [x2, x3] = i32 %t : tensor<2xi32>` }];
  let arguments = (ins Prim_DimsAttr:$symbols,
                       TypeAttrOf<AnyInteger>:$element,
                       AnyTypeOf<[Prim_Tensor, Exec_Memory]>:$source);
  let assemblyFormat =
    "custom<Dims>($symbols) `=` $element $source attr-dict `:` type($source)";
  let hasVerifier = 1;
}

def Exec_SetDimsOp : Exec_Op<"set_dims",
    [MemoryEffects<[UsesSymbols, SetsSymbols]>]> {
  let summary = "Sets symbols, all at once";
  let description = [{
    It gives sizes to values whose shape differs between the iterations of a
    loop, or between branches: `exec.set_dims [s2] = [s2 + 1]`
  }];
  let arguments = (ins Prim_DimsAttr:$symbols, Prim_DimsAttr:$values);
  let assemblyFormat =
    "custom<Dims>($symbols) `=` custom<Dims>($values) attr-dict";
  let hasVerifier = 1;
}

def Exec_IsZeroOp : Exec_Op<"is_zero",
    [MemoryEffects<[UsesSymbols]>]> {
  let summary = "Tests an expression, for a branch or a loop";
  let description = [{ `%stop = exec.is_zero [x2]` }];
  let arguments = (ins Prim_DimsAttr:$value);
  let results = (outs I1:$result);
  let assemblyFormat = "custom<Dims>($value) attr-dict";
  let hasVerifier = 1;
}

def Exec_RequireOp : Exec_Op<"require",
    [MemoryEffects<[UsesSymbols, MayFail]>]> {
  let summary = "Fails the run if any of the conditions is negative";
  let description = [{
    "{N}" in the message stands for the Nth detail. `code` is a `kiln::Code`.

    `exec.require [s0 - 1] else 3 "{0} rows are too few" [s0]`
  }];
  let arguments = (ins Prim_DimsAttr:$conditions, I64Attr:$code,
                       StrAttr:$message, Prim_DimsAttr:$details);
  let assemblyFormat = [{
    custom<Dims>($conditions) `else` $code $message custom<Dims>($details)
    attr-dict
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// State
//===----------------------------------------------------------------------===//

def Exec_ReadVariableOp : Exec_Op<"read_variable",
    [MemoryEffects<[MemRead, SetsSymbols, MayFail]>]> {
  let summary = "A snapshot of a variable";
  let description = [{
    The run fails unless the value has the given type, in which each dynamic
    dimension is a symbol that the op sets. `invariant` promises that the
    program never writes the variable. With `lock`, nothing else can use the
    variable until this run writes it, which must be the next thing that it
    does to any variable.

    `%w = exec.read_variable invariant "w" as tensor<4xf32> : tensor<4xf32>`
  }];
  let arguments = (ins StrAttr:$variable, Exec_TensorTypeAttr:$tensorType,
                       UnitAttr:$invariant, UnitAttr:$lock);
  let results = (outs Exec_TensorOrBuffer:$result);
  let assemblyFormat = [{
    (`invariant` $invariant^)? (`lock` $lock^)? $variable `as` $tensorType
    attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Exec_WriteVariableOp : Exec_Op<"write_variable",
    [MemoryEffects<[UsesSymbols, MemRead, MemWrite, MayFail]>]> {
  let summary = "Replaces the value of a variable";
  let description = [{
    `exec.write_variable "w" = %t as tensor<4xf32> : tensor<4xf32>`
  }];
  let arguments = (ins StrAttr:$variable, Exec_TensorOrBuffer:$value,
                       Exec_TensorTypeAttr:$tensorType);
  let assemblyFormat =
    "$variable `=` $value `as` $tensorType attr-dict `:` type($value)";
}

def Exec_HostCallOp : Exec_Op<"host_call"> {
  let summary = "Calls ordinary C++, from lib/Execution/HostCalls";
  let description = [{
    The run fails unless the results have the types of the signature. Those of
    their sizes that are among the symbols listed may be anything, and set
    those symbols. A `pure` call is dropped if nothing needs it.

    ```mlir
    %y = exec.host_call pure "Unique" in "node 'u'" {} sets [s0] (%x)
        as (tensor<4xi32>) -> tensor<?xi32, #prim.dims<[s0]>>
        : (!exec.buffer) -> !exec.buffer
    ```
  }];
  let arguments = (ins StrAttr:$callee, StrAttr:$node, UnitAttr:$pure,
                       DictionaryAttr:$settings, Prim_DimsAttr:$symbols,
                       TypeAttrOf<FunctionType>:$signature,
                       Variadic<Exec_TensorOrBuffer>:$inputs);
  let results = (outs Variadic<Exec_TensorOrBuffer>:$outputs);
  let assemblyFormat = [{
    (`pure` $pure^)? $callee `in` $node $settings `sets` custom<Dims>($symbols)
    ` ` `(` $inputs `)` `as` $signature attr-dict `:`
    functional-type($inputs, $outputs)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

def Exec_ConstantOp : Exec_Op<"constant", [Pure]> {
  let summary = "A buffer that holds a constant";
  let description = [{ `%w = exec.constant dense<[1, 2]> : tensor<2xi32>` }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Exec_Buffer:$result);
  let assemblyFormat = "attr-dict $value";
}

def Exec_TransferOp : Exec_Op<"transfer",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
     AllTypesMatch<["source", "result"]>]> {
  let summary = "The same elements, in the memory of the GPU or of the host";
  let description = [{
    It copies nothing if they are there already.

    `%y = exec.transfer to_gpu %x : tensor<4xf32>`
  }];
  let arguments = (ins Exec_TensorOrBuffer:$source, UnitAttr:$toGpu);
  let results = (outs Exec_TensorOrBuffer:$result);
  let assemblyFormat =
    "(`to_gpu` $toGpu^):(`to_cpu`)? $source attr-dict `:` type($source)";
}

def Exec_ArenaOp : Exec_Op<"arena"> {
  let summary = "One allocation, in slots, that lasts until the function ends";
  let description = [{
    `%a, %b = exec.arena [1024, s0 * 64] : !exec.slot, !exec.slot`
  }];
  let arguments = (ins Prim_DimsAttr:$bytes);
  let results = (outs Variadic<Exec_Slot>:$slots);
  let assemblyFormat = "custom<Dims>($bytes) attr-dict `:` type($slots)";
  let hasVerifier = 1;
}

def Exec_AllocOp : Exec_Op<"alloc"> {
  let summary = "A new buffer with one reference";
  let description = [{ `%b = exec.alloc [s0 * 4]` }];
  let arguments = (ins Prim_DimsAttr:$bytes);
  let results = (outs Exec_Buffer:$result);
  let assemblyFormat = "custom<Dims>($bytes) attr-dict";
  let hasVerifier = 1;
}

class Exec_ReferenceOp<string mnemonic, string brief> : Exec_Op<mnemonic> {
  let summary = brief;
  let arguments = (ins Exec_Buffer:$buffer);
  let assemblyFormat = "$buffer attr-dict";
}

def Exec_RetainOp : Exec_ReferenceOp<"retain", "Adds a reference">;
def Exec_ReleaseOp : Exec_ReferenceOp<"release", "Drops a reference">;
def Exec_MakeUniqueOp : Exec_ReferenceOp<"make_unique",
    "Trades a reference for a writable buffer, which is a copy if need be"> {
  let results = (outs Exec_Buffer:$result);
}

def Exec_ReserveOp : Exec_Op<"reserve"> {
  let summary = "Trades a reference for a buffer of at least some size";
  let description = [{
    The buffer starts with the same bytes. If it has to be a new one, it gets
    room to spare, so growing in small steps takes linear time.

    `%more = exec.reserve %b [s0 * 4 + 4]`
  }];
  let arguments = (ins Exec_Buffer:$buffer, Prim_DimsAttr:$bytes);
  let results = (outs Exec_Buffer:$result);
  let assemblyFormat = "$buffer custom<Dims>($bytes) attr-dict";
  let hasVerifier = 1;
}

def Exec_OutputOp : Exec_Op<"output"> {
  let summary = "Appends a tensor to the function's results";
  let description = [{
    `exec.output %b as tensor<4xf32>`. With a `rank`, the result has only that many
    of the type's sizes, and the rest are one.
  }];
  let arguments = (ins Exec_Buffer:$buffer, Exec_TensorTypeAttr:$tensorType,
                       OptionalAttr<Prim_DimsAttr>:$rank);
  let assemblyFormat = "$buffer `as` $tensorType attr-dict";
}
