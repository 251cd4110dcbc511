#ifndef KILN_PRIM_BASE
#define KILN_PRIM_BASE

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Prim_Dialect : Dialect {
  let name = "prim";
  let cppNamespace = "::kiln::prim";
  let summary = "The primitives that every TensorFlow op decomposes into";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect"];
  let useDefaultAttributePrinterParser = 1;
}

def Prim_DimsAttr : AttrDef<Prim_Dialect, "Dims"> {
  let mnemonic = "dims";
  let summary = "A list of integer expressions";
  let description = [{
    As a tensor's encoding, it gives the dynamic dimensions in order:
    `tensor<?x3x?xf32, #prim.dims<[s0, s1 * 2 + 1]>>`.
  }];
  let parameters = (ins AttrParameter<"::kiln::Dims", "",
                                      "::llvm::ArrayRef<::kiln::Dim>">:$value);
  let hasCustomAssemblyFormat = 1;
  let returnType = "::llvm::ArrayRef<::kiln::Dim>";
  let convertFromStorage = "$_self.getValue()";
  let constBuilderCall =
    "::kiln::prim::DimsAttr::get($_builder.getContext(), ::kiln::Dims($0))";
}

// No SSA edge joins a symbol to its users, so effects keep them in order.
def Symbols : Resource<"::kiln::prim::SymbolResource">;

// The op has no effect but to read the symbols that it mentions, if any. It is
// not `Pure` even so: a load may count on a check that comes before it.
def ReadsSymbolsTrait : NativeOpTrait<"ReadsSymbols"> {
  let cppNamespace = "::kiln::prim";
}
def ReadsSymbols : TraitList<[MemoryEffectsOpInterface, ReadsSymbolsTrait]>;

def Prim_Tensor : Type<CPred<"::kiln::prim::isTensorType($_self)">,
    "ranked tensor whose dynamic dimensions are given by #prim.dims",
    "::mlir::RankedTensorType">;

def Prim_Scalar : AnyTypeOf<[AnySignlessInteger, AnyFloat]>;

#endif
