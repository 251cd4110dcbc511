// Registers ops so that they refuse unknown properties. The code that
// mlir-tblgen writes would drop `<{transpose_B = true}>` without a word.

#pragma once

#include "dialects/tf/Verifier.h"

namespace kiln::tf {

template <typename Op> struct WithStrictProperties : Op {
  using Op::Op;

  template <typename Properties>
  static mlir::LogicalResult setPropertiesFromAttr(Properties &properties,
                                                   mlir::Attribute given,
                                                   EmitError emitError) {
    if (mlir::failed(
            refuseUnknownProperties(given, Op::getAttributeNames(), emitError)))
      return mlir::failure();
    return Op::setPropertiesFromAttr(properties, given, emitError);
  }
};

template <typename Op>
struct StrictModel
    : mlir::RegisteredOperationName::Model<WithStrictProperties<Op>> {
  explicit StrictModel(mlir::Dialect &dialect) : StrictModel::Model(&dialect) {
    this->typeID = mlir::TypeID::get<Op>();
  }
};

template <typename... Ops> void registerOps(mlir::Dialect &dialect) {
  (mlir::RegisteredOperationName::insert(
       std::make_unique<StrictModel<Ops>>(dialect), Ops::getAttributeNames()),
   ...);
}

} // namespace kiln::tf
