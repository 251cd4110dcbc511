#include "lib/Compiler/Inspector.h"

#include "dialects/tf/TF.h"
#include "lib/Compiler/Import/NodeImporter.h"

namespace kiln::graph {

NodeVerifier::NodeVerifier() : context(mlir::MLIRContext::Threading::DISABLED) {
  context.disableMultithreading();
  context.loadDialect<tf::TFDialect>();
  context.printOpOnDiagnostic(false);
}

void NodeVerifier::verify(const proto::NodeDef &node,
                          llvm::ArrayRef<proto::DataType> inputs,
                          const model::Library &library) {
  // The context would keep a copy of the value for good.
  if (node.op() == "Const" && node.attr().count("value"))
    return;
  if (const tf::OpDef *def = tf::findOpDef(node.op()))
    for (const tf::AttrDef &attr : def->attrs)
      for (llvm::StringRef function : model::functionsIn(node, attr))
        library.get(function);

  mlir::Block block;
  mlir::OpBuilder builder(&context);
  builder.setInsertionPointToEnd(&block);
  import::NodeImporter importer(builder, library, nullptr);
  for (proto::DataType type : inputs)
    block.addArgument(importer.tensorType(type), builder.getUnknownLoc());
  importer.import(node, block.getArguments());
}

} // namespace kiln::graph
