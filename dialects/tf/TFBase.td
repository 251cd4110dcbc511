// The vocabulary of op declarations. mlir-tblgen turns a declaration into an
// op class, and kiln-tblgen into the `OpDef` that the importer reads.

#ifndef KILN_TF_BASE
#define KILN_TF_BASE

include "dialects/tf/Facts.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TF_Dialect : Dialect {
  let name = "tf";
  let cppNamespace = "::kiln::tf";
  let summary = "TensorFlow's ops, one for one";
  let useDefaultTypePrinterParser = 1;
}

//===----------------------------------------------------------------------===//
// Element types
//===----------------------------------------------------------------------===//

def TF_String : TypeDef<TF_Dialect, "String"> { let mnemonic = "string"; }
def TF_Resource : TypeDef<TF_Dialect, "Resource"> { let mnemonic = "resource"; }
def TF_Variant : TypeDef<TF_Dialect, "Variant"> { let mnemonic = "variant"; }

def Floats : AnyTypeOf<[F16, BF16, F32, F64], "floating-point">;
def Ints : AnyTypeOf<[SignlessIntOfWidths<[8, 16, 32, 64]>,
                      UnsignedIntOfWidths<[8, 16, 32, 64]>], "integer">;
def Reals : AnyTypeOf<[Floats, Ints], "real">;
def Numbers : AnyTypeOf<[Reals, AnyComplex], "numeric">;
def Inexacts : AnyTypeOf<[Floats, AnyComplex], "floating-point or complex">;
def Indices : AnyTypeOf<[I32, I64], "int32 or int64">;

//===----------------------------------------------------------------------===//
// Inputs and outputs
//===----------------------------------------------------------------------===//

// How a node's attributes give the dtype of an input or output, and how many
// tensors it stands for.
class TF_Arg<string typeAttr_, string typeDefault_, string countAttr_ = "",
             bit isTypeList_ = 0> {
  string typeAttr = typeAttr_;
  string typeDefault = typeDefault_;
  string countAttr = countAttr_;
  bit isTypeList = isTypeList_;
  bit mayBeEmpty = isTypeList_;
}

// A tensor whose dtype is the attribute `attr`. Such attributes are not kept
// in the IR, since the types say the same.
class Of<string attr, Type elements = AnyType, string dflt = "">
    : Type<TensorOf<[elements]>.predicate,
           "tensor of " # elements.summary # " values">,
      TF_Arg<attr, dflt> {
  Type elementType = elements;
}

class Fixed<Type element, string dtype> : Of<"", element, dtype>;

// As many tensors as the attribute `count` says. An op with several variadic
// inputs or outputs needs a trait that tells them apart: `SameVariadicOperandSize`,
// `AttrSizedOperandSegments` or `AttrSizedResultSegments`.
class Many<Of each, string count = "N">
    : Variadic<each>, TF_Arg<each.typeAttr, each.typeDefault, count>;

class ManyOrNone<Of each, string count = "N"> : Many<each, count> {
  let mayBeEmpty = 1;
}

// One tensor for each dtype in the attribute `attr`.
class ListOf<string attr> : Variadic<AnyTensor>, TF_Arg<attr, "", "", 1>;

def AnyT : Of<"T">;
def FloatT : Of<"T", Floats>;
def IntT : Of<"T", Ints>;
def RealT : Of<"T", Reals>;
def NumberT : Of<"T", Numbers>;
def InexactT : Of<"T", Inexacts>;
class IndexOf<string attr, string dflt = "int32"> : Of<attr, Indices, dflt>;
def Tidx : IndexOf<"Tidx">;
def BoolTensor : Fixed<I1, "bool">;
def Int32Tensor : Fixed<I32, "int32">;
def Int64Tensor : Fixed<I64, "int64">;
def UInt8Tensor : Fixed<UI8, "uint8">;
def UInt64Tensor : Fixed<UI64, "uint64">;
def FloatTensor : Fixed<F32, "float32">;
def DoubleTensor : Fixed<F64, "float64">;
def StringTensor : Fixed<TF_String, "string">;
def ResourceTensor : Fixed<TF_Resource, "resource">;
def VariantTensor : Fixed<TF_Variant, "variant">;

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

// An attribute whose name is a C++ keyword is declared with a trailing `_`.

class Flag<string dflt = "false"> : DefaultValuedAttr<BoolAttr, dflt>;
class IntOr<int dflt> : DefaultValuedAttr<I64Attr, !cast<string>(dflt)>;
class FloatOr<string dflt> : DefaultValuedAttr<F32Attr, dflt>;
class StringOr<string dflt> : DefaultValuedStrAttr<StrAttr, dflt>;

// A string that must be one of `choices`.
class Choices<list<string> choices_> { list<string> choices = choices_; }
class OneOf<list<string> choices>
    : StringBasedAttr<StrAttr.predicate, "string attribute">, Choices<choices>;
class OneOfOr<list<string> choices, string dflt>
    : StringOr<dflt>, Choices<choices>;

def Layout2D : OneOfOr<["NHWC", "NCHW"], "NHWC">;
def Layout3D : OneOfOr<["NDHWC", "NCDHW"], "NDHWC">;
def BadIndicesPolicy : OneOfOr<["", "DEFAULT", "ERROR", "IGNORE"], "">;

defvar IntList = DenseI64ArrayAttr;
class IntListOr<string dflt>
    : DefaultValuedAttr<IntList, "::llvm::ArrayRef<int64_t>(" # dflt # ")">;

// A shape, as a tensor type whose element type does not matter.
def ShapeAttr : TypeAttrBase<"::mlir::TensorType", "shape">;

// An attribute that the IR leaves out if the node does. `dflt` says what that
// means, in protobuf's text format.
class Omissible<Attr attr, string dflt> : OptionalAttr<attr> { string meaning = dflt; }
def ShapeOrUnknown : Omissible<ShapeAttr, "{ unknown_rank: true }">;

defvar FloatList = DenseF32ArrayAttr;
def StringList : TypedArrayAttrBase<StrAttr, "list of strings">;
def TypeList : TypedArrayAttrBase<TypeAttr, "list of dtypes">;
def ShapeList : TypedArrayAttrBase<ShapeAttr, "list of shapes">;

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

class TF_Trait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::kiln::tf";
}

// Checks the op against its declaration: see `verifyDeclaration`.
def Declared : TF_Trait<"Declared">;

// The op only computes its results. It is not `Pure`: it may fail, so it cannot
// be speculated, and it reads any reference variable that it is given.
def Stateless : TraitList<[MemoryEffectsOpInterface, TF_Trait<"Stateless">]>;

// An op of this dialect that graphs do not contain.
class TF_InternalOp<string name, string brief, list<Trait> traits>
    : Op<TF_Dialect, name, traits> {
  let summary = brief;
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::TypeRange":$types,
                                 "::mlir::ValueRange":$operands), [{
    $_state.addTypes(types);
    $_state.addOperands(operands);
  }]>];
}

// A TensorFlow op. Unless `Stateless`, it keeps its place among ops with effects.
class TF_Op<string name, string brief, dag inputs, dag outputs,
            list<Trait> traits = [Stateless]>
    : TF_InternalOp<name, brief, !listconcat([Declared], traits)> {
  let arguments = inputs;
  let results = outputs;
  // What the op refuses although its declaration allows it, for docs/ops.md.
  string limits = "";
}

// Says, for docs/ops.md, that a host call does the work of these ops or, with
// none, of their whole family.
class HostCalls<list<TF_Op> some = []> {
  list<TF_Op> ops = some;
}

class TF_Unary<string name, string brief, Of x, Of y = x>
    : TF_Op<name, brief, (ins x:$x), (outs y:$y)>;

// The operands broadcast against each other.
class TF_Binary<string name, string brief, Of x, Of z = x>
    : TF_Op<name, brief, (ins x:$x, x:$y), (outs z:$z)>;

#endif
