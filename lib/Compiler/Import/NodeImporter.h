#pragma once

#include "lib/Model/Graph/Graph.h"

#include "mlir/IR/Builders.h"

#include <memory>

namespace kiln::import {

/// Turns nodes into ops of the tf dialect, as their `tf::OpDef`s direct.
class NodeImporter {
public:
  /// `owner` keeps the nodes alive, for large constants go on sharing them.
  NodeImporter(mlir::OpBuilder &builder, const model::Library &library,
               std::shared_ptr<const void> owner)
      : builder(builder), library(library), owner(std::move(owner)) {}

  /// Creates and verifies the op for a supported node. Errors give the cause.
  mlir::Operation *import(const proto::NodeDef &node,
                          mlir::ValueRange operands);

  /// The type of a tensor of unknown rank.
  mlir::Type tensorType(proto::DataType type) const;

  /// The symbol that stands for a function of the library.
  std::string symbolFor(llvm::StringRef function) const;

private:
  mlir::OperationState buildCall(const proto::NodeDef &node,
                                 const proto::FunctionDef &callee) const;
  mlir::OperationState buildUserOp(const proto::NodeDef &node,
                                   mlir::ValueRange operands) const;
  mlir::OperationState buildOp(const proto::NodeDef &node, const tf::OpDef &def,
                               mlir::ValueRange operands) const;
  mlir::Type resultType(proto::DataType type, const tf::ArgDef &output,
                        const tf::OpDef &def, mlir::ValueRange operands) const;
  mlir::Attribute convert(const proto::NodeDef &node,
                          const tf::AttrDef &attr) const;
  mlir::Attribute convertShape(const proto::TensorShapeProto &shape) const;
  mlir::Attribute convertFunction(llvm::StringRef name) const;
  mlir::Type elementType(proto::DataType type) const;
  mlir::Location locationOf(const proto::NodeDef &node) const;

  mlir::OpBuilder &builder;
  const model::Library &library;
  std::shared_ptr<const void> owner;
};

} // namespace kiln::import
