// A table's handle lowers to the strings that name it in the ResourceManager.

#include "dialects/tf/TableOps.h"
#include "lib/Compiler/Lowering/Shared/HostOp.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

Tensor createTable(TensorBuilder &b, Operation *op,
                   ArrayRef<NamedAttribute> settings) {
  bool isReference = isa<tf::StringType>(dtypeOf(op->getResult(0)));
  HostResult handle{isReference ? Dims{2} : Dims(),
                    b.builder.getType<tf::StringType>()};
  NamedAttrList all(settings);
  all.set("reference", b.builder.getBoolAttr(isReference));
  StringRef callee = tf::plainFormOf(op->getName().stripDialect());
  return b.callHost(callee, b.get(op->getOperands()), handle, all).front();
}

template <typename Op> Tensor lowerNamedTable(TensorBuilder &b, Op op) {
  std::string name = op.getSharedName().str();
  if (name.empty())
    name =
        op.getUseNodeNameSharing() ? tf::nodeName(op).str() : privateName(op);
  return createTable(
      b, op, NamedAttribute("shared_name", b.builder.getStringAttr(name)));
}

/// `shape`, and then that of one value in the op's table. Where the op that
/// made the table is out of sight, `isVector` is the guess. The runtime checks
/// it.
Dims withValueShape(Operation *op, Dims shape, bool isVector) {
  Operation *table = skipIdentities(op->getOperand(0)).getDefiningOp();
  if (table && table->hasAttr("key_dtype")) {
    auto declared = table->getAttrOfType<TypeAttr>("value_shape");
    auto row =
        declared ? dyn_cast<RankedTensorType>(declared.getValue()) : nullptr;
    isVector = row && row.getRank() > 0;
  }
  if (isVector)
    shape.push_back(kUnknownSize);
  return shape;
}

Tensors lowerFind(TensorBuilder &b, Operation *op) {
  Tensor keys = b.get(op->getOperand(1)), fallback = b.get(op->getOperand(2));
  return callNamesake(b, op,
                      withValueShape(op, keys.shape(), fallback.rank() > 0));
}

Tensors lowerExport(TensorBuilder &b, Operation *op) {
  Dims keys{kUnknownSize}, buckets(2, kUnknownSize);
  if (Operation *table = skipIdentities(op->getOperand(0)).getDefiningOp();
      table && tf::is(table, tf::Fact::DenseTable))
    return callNamesake(b, op, {buckets, buckets});
  return callNamesake(b, op, {keys, withValueShape(op, keys, false)});
}

} // namespace

void addTableLowerings(Lowerings &lowerings) {
  lowerings.add<tf::HashTableOp, tf::HashTableV2Op, tf::MutableHashTableOp,
                tf::MutableHashTableV2Op, tf::MutableHashTableOfTensorsOp,
                tf::MutableHashTableOfTensorsV2Op, tf::MutableDenseHashTableOp,
                tf::MutableDenseHashTableV2Op>(
      [](TensorBuilder &b, auto op) { return lowerNamedTable(b, op); });
  lowerings.add<tf::AnonymousHashTableOp, tf::AnonymousMutableHashTableOp,
                tf::AnonymousMutableHashTableOfTensorsOp,
                tf::AnonymousMutableDenseHashTableOp>(
      [](TensorBuilder &b, Operation *op) { return createTable(b, op, {}); });
  lowerings.add<tf::InitializeTableOp, tf::InitializeTableV2Op,
                tf::InitializeTableFromTextFileOp,
                tf::InitializeTableFromTextFileV2Op, tf::LookupTableImportOp,
                tf::LookupTableImportV2Op, tf::LookupTableInsertOp,
                tf::LookupTableInsertV2Op, tf::LookupTableRemoveV2Op,
                tf::LookupTableSizeOp, tf::LookupTableSizeV2Op>(
      [](TensorBuilder &b, Operation *op) {
        return callNamesake(b, op, Dims());
      });
  lowerings.add<tf::LookupTableFindOp, tf::LookupTableFindV2Op>(lowerFind);
  lowerings.add<tf::LookupTableExportOp, tf::LookupTableExportV2Op>(
      lowerExport);
}

} // namespace kiln::lowering
