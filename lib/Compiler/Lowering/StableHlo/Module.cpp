#include "lib/Compiler/Lowering/StableHlo/Module.h"

#include "kiln/Error.h"
#include "lib/Compiler/Import/ErrorCapture.h"
#include "lib/Compiler/Lowering/StableHlo/Versions.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Builders.h"
#include "llvm/Support/MemoryBufferRef.h"

using namespace mlir;

namespace kiln::lowering::hlo {
namespace {

/// Reads one attribute or type. After a failure, it gives zeros and nulls.
class Decoder {
public:
  Decoder(DialectBytecodeReader &reader, MLIRContext *context)
      : reader(reader), b(context) {}

  Attribute attribute() {
    Attribute result = decodeAttribute(number());
    return ok ? result : nullptr;
  }
  Type type() {
    Type result = decodeType(number());
    return ok ? result : nullptr;
  }

private:
  Attribute decodeAttribute(uint64_t code);
  Type decodeType(uint64_t code);
  Attribute dictionary();
  Attribute scalar();
  Attribute tensor();

  bool note(LogicalResult result) { return ok &= succeeded(result); }
  uint64_t number() {
    uint64_t value = 0;
    note(reader.readVarInt(value));
    return value;
  }
  SmallVector<int64_t> numbers() {
    SmallVector<int64_t> values;
    note(reader.readSignedVarInts(values));
    return values;
  }
  Attribute inner() {
    Attribute value;
    note(reader.readAttribute(value));
    return value;
  }
  Type innerType() {
    Type value;
    note(reader.readType(value));
    return value;
  }

  DialectBytecodeReader &reader;
  Builder b;
  bool ok = true;
};

Attribute Decoder::decodeAttribute(uint64_t code) {
  enum : uint8_t {
    Array = 1,
    Boolean,
    Direction,
    Comparison,
    ApiVersion,
    Dictionary,
    Fft,
    Float,
    Integer,
    Alias,
    Precision,
    Algorithm,
    Distribution,
    String,
    Tensor,
    Transpose,
    OfType,
    Bounds,
    AccuracyMode,
    Accuracy
  };
  int64_t ignored = 0;
  switch (code) {
  case Array: {
    SmallVector<Attribute> items;
    return note(reader.readAttributes(items)) ? b.getArrayAttr(items) : nullptr;
  }
  case Boolean:
  case Direction:
  case Comparison:
  case ApiVersion:
  case Fft:
  case Precision:
  case Algorithm:
  case Distribution:
  case Transpose:
  case AccuracyMode:
    return b.getI64IntegerAttr(static_cast<int64_t>(number()));
  case Dictionary:
    return dictionary();
  case Float:
  case Integer:
    return scalar();
  case String: {
    StringRef text;
    note(reader.readString(text));
    return b.getStringAttr(text);
  }
  case Tensor:
    return tensor();
  case OfType: {
    Type value = innerType();
    return ok ? TypeAttr::get(value) : nullptr;
  }
  // The rest are hints, which change no result.
  case Alias:
    numbers();
    note(reader.readSignedVarInt(ignored));
    [[fallthrough]];
  case Bounds:
    numbers();
    return b.getUnitAttr();
  case Accuracy:
    for (int tolerance = 0; tolerance < 3; ++tolerance)
      note(reader.readSignedVarInt(ignored));
    return inner();
  default:
    note(reader.emitError() << "it has an unknown kind of attribute, " << code);
    return nullptr;
  }
}

Attribute Decoder::dictionary() {
  NamedAttrList entries;
  for (uint64_t count = number(); ok && count > 0; --count) {
    auto name = dyn_cast_or_null<StringAttr>(inner());
    if (Attribute value = inner(); note(success(name && !name.empty())))
      entries.set(name, value);
  }
  return entries.getDictionary(b.getContext());
}

Attribute Decoder::scalar() {
  Type of = innerType();
  if (!note(success(of && of.isIntOrFloat())))
    return nullptr;
  FailureOr<APInt> bits =
      reader.readAPIntWithKnownWidth(of.getIntOrFloatBitWidth());
  if (!note(bits))
    return nullptr;
  if (auto real = dyn_cast<FloatType>(of))
    return b.getFloatAttr(real, APFloat(real.getFloatSemantics(), *bits));
  return b.getIntegerAttr(of, *bits);
}

/// The bytes of one element stand for a tensor that repeats it. Booleans are
/// bits.
Attribute Decoder::tensor() {
  auto of = dyn_cast_or_null<RankedTensorType>(innerType());
  ArrayRef<char> bytes;
  bool isSplat = false;
  if (!note(reader.readBlob(bytes)) ||
      !note(success(of && of.hasStaticShape() &&
                    DenseElementsAttr::isValidRawBuffer(of, bytes, isSplat))))
    return nullptr;
  return DenseElementsAttr::getFromRawBuffer(of, bytes);
}

Type Decoder::decodeType(uint64_t code) {
  enum : uint8_t {
    Boolean,
    Complex,
    BFloat16,
    Float16,
    Float32,
    Float64,
    Function = 8,
    Index,
    Int8 = 11,
    Int16,
    Int32,
    Int64,
    UInt8 = 16,
    UInt16,
    UInt32,
    UInt64,
    Tensor,
    BoundedTensor,
    Token,
    None = 33
  };
  switch (code) {
  case Boolean:
    return b.getI1Type();
  case Complex: {
    Type part = innerType();
    return ok && (part.isF32() || part.isF64()) ? ComplexType::get(part)
                                                : nullptr;
  }
  case BFloat16:
    return b.getBF16Type();
  case Float16:
    return b.getF16Type();
  case Float32:
    return b.getF32Type();
  case Float64:
    return b.getF64Type();
  case Function: {
    SmallVector<Type> inputs, outputs;
    return note(reader.readTypes(inputs)) && note(reader.readTypes(outputs))
               ? b.getFunctionType(inputs, outputs)
               : nullptr;
  }
  case Index:
    return b.getI64Type();
  case Int8:
  case Int16:
  case Int32:
  case Int64:
    return b.getIntegerType(8 << (code - Int8));
  case UInt8:
  case UInt16:
  case UInt32:
  case UInt64:
    return b.getIntegerType(8 << (code - UInt8), /*isSigned=*/false);
  case BoundedTensor:
    inner();
    [[fallthrough]];
  case Tensor: {
    SmallVector<int64_t> shape = numbers();
    Type element = innerType();
    return ok && isa<IntegerType, FloatType, ComplexType>(element)
               ? RankedTensorType::getChecked(
                     [&] { return reader.emitError(); }, ArrayRef(shape),
                     element, Attribute())
               : nullptr;
  }
  case Token:
  case None:
    return b.getNoneType();
  default:
    note(reader.emitError()
         << "its type number " << code
         << " is a tuple or a dtype that tfkiln lacks, such as "
            "float8, int4 or a quantised one");
    return nullptr;
  }
}

struct Encodings final : BytecodeDialectInterface {
  explicit Encodings(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  Attribute readAttribute(DialectBytecodeReader &reader) const final {
    return Decoder(reader, getContext()).attribute();
  }
  Type readType(DialectBytecodeReader &reader) const final {
    return Decoder(reader, getContext()).type();
  }
};

struct Properties : BytecodeOpInterface::FallbackModel<Properties> {
  static LogicalResult readProperties(DialectBytecodeReader &reader,
                                      OperationState &state) {
    for (StringRef name : knownOps().at(state.name.getStringRef())) {
      Attribute value;
      if (failed(reader.readAttribute(value)))
        return failure();
      state.attributes.set(name, value);
    }
    return success();
  }
  /// Modules are only read.
  static void writeProperties(Operation *, DialectBytecodeWriter &) {}
};

struct VersionedDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(VersionedDialect)

  static constexpr StringLiteral getDialectNamespace() { return "vhlo"; }

  explicit VersionedDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context,
                TypeID::get<VersionedDialect>()) {
    allowUnknownOperations();
    addInterfaces<Encodings>();
  }
};

} // namespace

Module::Module(StringRef bytecode) {
  context.loadDialect<VersionedDialect>();
  for (StringRef name : knownOps().keys())
    OperationName(name, &context).attachInterface<Properties>();
  import::ErrorCapture capture(context);
  if (failed(readBytecodeFile({bytecode, "module"}, &top,
                              {&context, /*verifyAfterParse=*/false})))
    throw Error(Code::InvalidArgument, "its StableHLO cannot be read: " +
                                           std::string(capture.cause()));
  top.walk([&](Operation *op) {
    if (auto name = op->getAttrOfType<StringAttr>("sym_name");
        name && kindOf(op) == "func" && op->getNumRegions() == 1)
      functions[name] = &op->getRegion(0);
  });
}

StringRef kindOf(Operation *op) {
  return knownOps().contains(op->getName().getStringRef())
             ? op->getName().stripDialect().rsplit('_').first
             : "";
}

} // namespace kiln::lowering::hlo
