#include "lib/Compiler/Codegen/Gpu/Tuning.h"

using namespace mlir;

namespace kiln::codegen::gpu {
namespace {

constexpr std::array<StringLiteral, 6> kMathNames{"fma", "3xtf32", "tf32",
                                                  "f16", "f16k8",  "bf16"};

/// False if `field` is not one of a tuning's.
bool read(NamedAttribute field, Tuning &tuning) {
  StringRef name = field.getName();
  Attribute value = field.getValue();
  if (auto number = dyn_cast<IntegerAttr>(value);
      number && (name == "splits" || name == "team")) {
    int64_t &count = name == "team" ? tuning.team : tuning.splits;
    count = static_cast<int64_t>(number.getValue().getLimitedValue(INT32_MAX));
    return count > 0;
  }
  if (auto sizes = dyn_cast<DenseI64ArrayAttr>(value);
      sizes && name == "tile" && sizes.size() == 4) {
    tuning.tile = {sizes[0], sizes[1], sizes[2], sizes[3]};
    return true;
  }
  if (auto text = dyn_cast<StringAttr>(value); text && name == "math") {
    const auto *found = llvm::find(kMathNames, text.getValue());
    tuning.math = static_cast<Math>(found - kMathNames.begin());
    return found != kMathNames.end();
  }
  tuning.copiesAsynchronously = true;
  return name == "async" && isa<UnitAttr>(value);
}

} // namespace

std::optional<Tuning> Tuning::of(Operation *stage) {
  auto fields = stage->getAttrOfType<DictionaryAttr>(kTuningAttr);
  Tuning tuning;
  if (!fields || !llvm::all_of(fields, [&](NamedAttribute field) {
        return read(field, tuning);
      }))
    return std::nullopt;
  return tuning;
}

void Tuning::attachTo(Operation *stage) const {
  Builder builder(stage);
  NamedAttrList fields;
  if (splits > 1)
    fields.set("splits", builder.getI64IntegerAttr(splits));
  if (team) {
    fields.set("team", builder.getI64IntegerAttr(team));
  } else {
    fields.set("tile", builder.getDenseI64ArrayAttr(
                           {tile.rows, tile.columns, tile.depth, tile.slices}));
    fields.set("math",
               builder.getStringAttr(kMathNames[static_cast<size_t>(math)]));
    if (copiesAsynchronously)
      fields.set("async", builder.getUnitAttr());
  }
  stage->setAttr(kTuningAttr, fields.getDictionary(stage->getContext()));
}

FloatType Tuning::operandType(MLIRContext *context) const {
  Builder builder(context);
  if (math == Math::BFloat16)
    return builder.getBF16Type();
  return math == Math::Float16 || math == Math::ShortFloat16
             ? builder.getF16Type()
             : builder.getF32Type();
}

} // namespace kiln::codegen::gpu
