#include "dialects/tf/Verifier.h"

#include "dialects/tf/TF.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;

namespace kiln::tf {
namespace {

LogicalResult verifyDTypes(Operation *op, const OpDef &def) {
  // Each type attribute's dtypes, and the argument that first gave them.
  llvm::StringMap<std::pair<SmallVector<Type, 1>, StringRef>> bound;
  auto check = [&](ArrayRef<ArgDef> args, TypeRange types,
                   StringRef segments) -> LogicalResult {
    SmallVector<int64_t> counts =
        countTensors(args, std::ssize(types), op->getAttr(segments));
    if (counts.size() != args.size())
      return op->emitOpError("has the wrong number of inputs or outputs");
    for (auto [arg, count] : llvm::zip(args, counts)) {
      if (!count && !arg.mayBeEmpty)
        return op->emitOpError("needs at least one tensor in '")
               << arg.name << "'";
      auto dtypes =
          llvm::map_to_vector<1>(types.take_front(count), [](Type type) {
            return getElementTypeOrSelf(type);
          });
      types = types.drop_front(count);
      if (arg.typeAttr.empty() || (!count && !arg.isTypeList))
        continue;
      auto &[expected, source] =
          bound.try_emplace(arg.typeAttr, dtypes, arg.name).first->second;
      if (arg.isTypeList && expected.size() != dtypes.size())
        return op->emitOpError("needs as many tensors in '")
               << arg.name << "' as in '" << source << "'";
      for (auto [i, dtype] : llvm::enumerate(dtypes))
        if (Type wanted = expected[arg.isTypeList ? i : 0]; dtype != wanted)
          return op->emitOpError("needs one dtype for '")
                 << source << "' and '" << arg.name << "', but has "
                 << dtypeName(wanted) << " and " << dtypeName(dtype);
    }
    return success();
  };
  return success(
      succeeded(check(def.inputs, op->getOperandTypes(), kOperandSegments)) &&
      succeeded(check(def.outputs, op->getResultTypes(), kResultSegments)));
}

LogicalResult refuseUnknown(InFlightDiagnostic error, StringRef name,
                            ArrayRef<StringRef> known) {
  constexpr unsigned kMaxEdits = 2;
  auto edits = [&](StringRef each) {
    return each.edit_distance_insensitive(name);
  };
  error << "has no attribute '" << name << "'";
  if (const auto *nearest = std::ranges::min_element(known, {}, edits);
      nearest != known.end() && name.size() > kMaxEdits &&
      edits(*nearest) <= kMaxEdits)
    error << "; did you mean '" << *nearest << "'?";
  return error;
}

/// A name with a dot belongs to a dialect, and one that starts with "_" to
/// TensorFlow's own tools.
LogicalResult verifyAttributeNames(Operation *op, const OpDef &def) {
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (StringRef name = attribute.getName();
        !name.contains('.') && !name.starts_with('_'))
      return refuseUnknown(
          op->emitOpError(), name,
          llvm::map_to_vector(def.attrs, std::mem_fn(&AttrDef::storedName)));
  return success();
}

LogicalResult verifyChoices(Operation *op, const OpDef &def) {
  for (const AttrDef &attr : def.attrs)
    if (auto given = op->getAttrOfType<StringAttr>(attr.storedName))
      if (std::optional<std::string> fault = refuseChoice(attr, given))
        return op->emitOpError(*fault);
  return success();
}

LogicalResult verifyResultShapes(Operation *op) {
  if (llvm::none_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
    return success();
  auto *shapes = op->getDialect()->getRegisteredInterface<ResultShapes>();
  return shapes ? shapes->verify(op) : success();
}

} // namespace

SmallVector<int64_t> countTensors(ArrayRef<ArgDef> args, int64_t total,
                                  Attribute segments) {
  SmallVector<int64_t> counts;
  if (auto sizes = dyn_cast_or_null<DenseI32ArrayAttr>(segments)) {
    llvm::append_range(counts, sizes.asArrayRef());
  } else {
    int64_t variadic = llvm::count_if(args, std::mem_fn(&ArgDef::isVariadic));
    int64_t shared = total - (std::ssize(args) - variadic);
    for (const ArgDef &arg : args)
      counts.push_back(arg.isVariadic() ? shared / variadic : 1);
  }
  if (counts.size() != args.size() || llvm::sum_of(counts) != total ||
      llvm::any_of(counts, [](int64_t count) { return count < 0; }))
    counts.clear();
  return counts;
}

LogicalResult verifyDeclaration(Operation *op) {
  const OpDef &def = *findOpDef(op->getName().stripDialect());
  return success(succeeded(verifyAttributeNames(op, def)) &&
                 succeeded(verifyChoices(op, def)) &&
                 succeeded(verifyDTypes(op, def)) &&
                 succeeded(verifyResultShapes(op)));
}

LogicalResult refuseUnknownProperties(Attribute given,
                                      ArrayRef<StringRef> known,
                                      EmitError emitError) {
  if (auto dictionary = dyn_cast_or_null<DictionaryAttr>(given))
    for (NamedAttribute attribute : dictionary)
      if (StringRef name = attribute.getName();
          !llvm::is_contained(known, name) && name != kOperandSegments &&
          name != kResultSegments)
        return refuseUnknown(emitError(), attribute.getName(), known);
  return success();
}

} // namespace kiln::tf
