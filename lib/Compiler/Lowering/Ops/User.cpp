#include "dialects/tf/UserOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/AnyRank.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/UserOp.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// Hand-written IR may disagree with its node.
void checkTypes(TensorBuilder &b, const proto::NodeDef &node,
                ArrayRef<tf::ArgDef> args, TypeRange types) {
  if (!llvm::equal(model::dataTypesOf(node, args), types,
                   [](proto::DataType declared, Type type) {
                     return formats::findDType(declared) == tf::dtypeOf(type);
                   }))
    b.fail("its inputs or outputs are not those that ", node.op(), " declares");
}

std::vector<PartialShape> inferShapes(TensorBuilder &b,
                                      const proto::NodeDef &node,
                                      ArrayRef<Tensor> inputs, size_t count) {
  const model::UserOp &op = *model::findUserOp(node.op());
  if (!op.inferShapes)
    return {count, PartialShape::unknownRank()};
  std::vector<PartialShape> given;
  for (const Tensor &input : inputs) {
    Shape sizes;
    for (const Dim &size : input.shape())
      sizes.push_back(size.isConstant() ? size.constant() : -1);
    given.emplace_back(std::move(sizes));
  }
  std::vector<PartialShape> shapes;
  try {
    shapes = model::callUser([&] { return op.inferShapes(node, given); });
  } catch (const Error &error) {
    b.fail(error.what());
  }
  if (shapes.size() != count)
    b.fail("its shape function gives ", std::ssize(shapes), " shapes for ",
           static_cast<int64_t>(count), " outputs");
  return shapes;
}

template <typename Op>
std::vector<Lowered> lowerUserOp(TensorBuilder &b, Op op) {
  proto::NodeDef node;
  try {
    node = model::parseUserNode(op.getUserOp().str(), op.getNode().str());
  } catch (const Error &error) {
    b.fail(error.what());
  }
  const tf::OpDef &def = *tf::findOpDef(node.op());
  checkTypes(b, node, def.inputs, op.getInputs().getTypes());
  checkTypes(b, node, def.outputs, op.getResultTypes());
  SmallVector<Tensor> inputs = b.get(op.getInputs());

  SmallVector<UnrankedHostResult> results;
  for (auto [shape, result] : llvm::zip(
           inferShapes(b, node, inputs, op.getNumResults()), op.getResults())) {
    std::optional<Dims> sizes;
    if (shape.sizes())
      sizes = llvm::map_to_vector<4>(*shape.sizes(), [](int64_t size) {
        return Dim(size < 0 ? kUnknownSize : size);
      });
    results.push_back({sizes, dtypeOf(result)});
  }
  return callHostInAnyRank(
      b, model::kUserCallee, inputs, results,
      {{"name", b.builder.getStringAttr(tf::nodeName(op))},
       {"path", b.builder.getStringAttr(tf::describeCalls(op))}});
}

} // namespace

void addUserLowerings(Lowerings &lowerings) {
  lowerings.add<tf::UserOp>(lowerUserOp<tf::UserOp>);
  lowerings.add<tf::StatefulUserOp>(lowerUserOp<tf::StatefulUserOp>);
}

} // namespace kiln::lowering
