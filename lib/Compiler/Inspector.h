#pragma once

#include "lib/Model/Graph/Graph.h"

#include "mlir/IR/MLIRContext.h"

namespace kiln::graph {

/// Finds the faults in a node that the importer would find, by asking it. Not
/// thread-safe.
class NodeVerifier {
public:
  NodeVerifier();

  /// `inputs` are the dtypes of the data inputs. Errors give only the cause.
  void verify(const proto::NodeDef &node,
              llvm::ArrayRef<proto::DataType> inputs,
              const model::Library &library);

private:
  mlir::MLIRContext context;
};

} // namespace kiln::graph
