#include "dialects/tf/UserOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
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

  std::vector<PartialShape> shapes =
      inferShapes(b, node, inputs, op.getNumResults());
  SmallVector<HostResult> wanted;
  SmallVector<int64_t> anyRank;
  for (auto [i, shape] : llvm::enumerate(shapes)) {
    Type dtype = dtypeOf(op.getResult(i));
    if (shape.sizes()) {
      Dims &sizes = wanted.emplace_back(HostResult{{}, dtype}).shape;
      for (int64_t size : *shape.sizes())
        sizes.push_back(size < 0 ? kUnknownSize : size);
      continue;
    }
    anyRank.push_back(i);
    for (int64_t rank = 0; rank <= model::kMaxAnyRank; ++rank)
      wanted.push_back({Dims(rank, kUnknownSize), dtype});
    wanted.push_back({{}, b.builder.getI64Type()});
  }
  SmallVector<Tensor> given =
      b.callHost(model::kUserCallee, inputs, wanted,
                 {{"name", b.builder.getStringAttr(tf::nodeName(op))},
                  {"path", b.builder.getStringAttr(tf::describeCalls(op))},
                  {"any_rank", b.builder.getDenseI64ArrayAttr(anyRank)}});

  std::vector<Lowered> results;
  const Tensor *next = given.begin();
  for (const PartialShape &shape : shapes) {
    if (shape.sizes()) {
      results.emplace_back(*next++);
      continue;
    }
    const Tensor *rank = next + model::kMaxAnyRank + 1;
    results.emplace_back(Compound{
        Compound::AnyRank, {next, rank}, b.toSize(b.dim(*rank, "the rank"))});
    next = rank + 1;
  }
  return results;
}

} // namespace

void addUserLowerings(Lowerings &lowerings) {
  lowerings.add<tf::UserOp>(lowerUserOp<tf::UserOp>);
  lowerings.add<tf::StatefulUserOp>(lowerUserOp<tf::StatefulUserOp>);
}

} // namespace kiln::lowering
