// The list ops that each array op amounts to.

#include "dialects/exec/Exec.h"
#include "dialects/tf/Builders.h"
#include "dialects/tf/ListOps.h"
#include "dialects/tf/MathOps.h"
#include "dialects/tf/ShapeOps.h"
#include "dialects/tf/TensorArrayOps.h"
#include "lib/Compiler/Passes/Tf/Arrays.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace kiln::transforms {
namespace {

/// Builds list ops for one array op. Each function updates `list`, and returns
/// what the op's results become.
class OpRewriter {
public:
  using Values = SmallVector<Value, 2>;

  OpRewriter(Operation *op, const Array &array, Value &list)
      : builder(op->getLoc(), op), array(array), list(list) {}

  Values rewrite(tf::TensorArrayV3Op op) {
    auto reserve = build<tf::TensorListReserveOp>(
        list.getType(), {shape(op.getElementShape()), op.getSize()});
    reserve.setElementDtype(op.getDtype());
    list = reserve;
    auto flow = RankedTensorType::get({}, builder.getF32Type());
    return {absent(op.getHandle()),
            tf::createConst(builder, op.getLoc(),
                            DenseElementsAttr::get(flow, 0.0F))};
  }

  Values rewrite(tf::StackV2Op op) {
    auto empty = build<tf::EmptyTensorListOp>(list.getType(),
                                              {shape({}), op.getMaxSize()});
    empty.setElementDtype(op.getElemType());
    list = empty;
    return {absent(op.getHandle())};
  }

  Values rewrite(tf::TensorArrayGradV3Op op) {
    return {absent(op.getGradHandle()), op.getFlowIn()};
  }

  Values rewrite(tf::TensorArrayWriteV3Op op) {
    Value item = op.getValue();
    if (array.forward) {
      Value sizes = build<tf::ShapeOp>(unranked(builder.getI32Type()), item);
      Value old = build<tf::TensorListGetItemOp>(unranked(item.getType()),
                                                 {list, op.getIndex(), sizes});
      item = build<tf::AddV2Op>(old.getType(), {old, item});
    }
    auto set = build<tf::TensorListSetItemOp>(list.getType(),
                                              {list, op.getIndex(), item});
    auto creator = dyn_cast<tf::TensorArrayV3Op>(array.creator);
    set.setResizeIfIndexOutOfBounds(creator && creator.getDynamicSize());
    list = set;
    return {op.getFlowIn()};
  }

  Values rewrite(tf::TensorArrayScatterV3Op op) {
    Value into =
        array.forward ? build<tf::ZerosLikeOp>(list.getType(), list) : list;
    assign(build<tf::TensorListScatterIntoExistingListOp>(
        list.getType(), {into, op.getValue(), op.getIndices()}));
    return {op.getFlowIn()};
  }

  Values rewrite(tf::TensorArraySplitV3Op op) {
    assign(build<tf::TensorListSplitOp>(
        list.getType(), {op.getValue(), shape({}), op.getLengths()}));
    return {op.getFlowIn()};
  }

  Values rewrite(tf::TensorArrayReadV3Op op) {
    return {build<tf::TensorListGetItemOp>(op.getType(),
                                           {list, op.getIndex(), shape({})})};
  }

  Values rewrite(tf::TensorArrayGatherV3Op op) {
    return {build<tf::TensorListGatherOp>(
        op.getType(), {list, op.getIndices(), shape(op.getElementShape())})};
  }

  Values rewrite(tf::TensorArrayConcatV3Op op) {
    std::optional<TensorType> item = op.getElementShapeExcept0();
    if (item && item->hasRank()) {
      SmallVector<int64_t> sizes{ShapedType::kDynamic};
      llvm::append_range(sizes, item->getShape());
      item = item->clone(sizes);
    }
    Value noLengths =
        tf::createConst(builder, op.getLoc(), builder.getI64TensorAttr({}));
    return build<tf::TensorListConcatV2Op>(op->getResultTypes(),
                                           {list, shape(item), noLengths})
        ->getResults();
  }

  Values rewrite(tf::TensorArraySizeV3Op op) {
    return {build<tf::TensorListLengthOp>(op.getType(), list)};
  }

  Values rewrite(tf::StackPushV2Op op) {
    list =
        build<tf::TensorListPushBackOp>(list.getType(), {list, op.getElem()});
    return {op.getElem()};
  }

  Values rewrite(tf::StackPopV2Op op) {
    auto pop = build<tf::TensorListPopBackOp>({list.getType(), op.getType()},
                                              {list, shape({})});
    list = pop.getOutputHandle();
    return {pop.getTensor()};
  }

  /// The marks after `op`. They stay on the host, which has to read them.
  Value mark(Operation *op, Value marks) {
    auto creator = cast<tf::TensorArrayV3Op>(array.creator);
    auto onHost = [&](Operation *made) {
      made->setAttr(exec::kCpuAttr, builder.getUnitAttr());
      return made->getResult(0);
    };
    Type i32 = builder.getI32Type();
    if (op == creator) {
      auto zeros = build<tf::TensorListReserveOp>(
          list.getType(),
          {shape(RankedTensorType::get({}, i32)), creator.getSize()});
      zeros.setElementDtype(i32);
      return onHost(zeros);
    }
    auto isKnown = [](std::optional<TensorType> type) {
      return type && type->hasStaticShape();
    };
    auto gather = dyn_cast<tf::TensorArrayGatherV3Op>(op);
    bool takesAll =
        isa<tf::TensorArraySplitV3Op, tf::TensorArrayConcatV3Op>(op);
    auto use = build<tf::MarkItemsOp>(
        list.getType(), {marks, takesAll ? allIndices() : op->getOperand(1)});
    if (changesArray(op)) {
      use.setWrites(true);
      use.setGrows(creator.getDynamicSize());
    } else {
      use.setClears(creator.getClearAfterRead());
      use.setFills(creator.getIdenticalElementShapes() ||
                   isKnown(creator.getElementShape()) ||
                   (gather && isKnown(gather.getElementShape())));
    }
    return onHost(use);
  }

private:
  Value allIndices() {
    auto scalar = RankedTensorType::get({}, builder.getI32Type());
    auto number = [&](int32_t value) -> Value {
      return tf::createConst(builder, builder.getLoc(),
                             DenseElementsAttr::get(scalar, value));
    };
    Value length = build<tf::TensorListLengthOp>(scalar, list);
    return build<tf::RangeOp>(unranked(scalar), {number(0), length, number(1)});
  }

  template <typename Op> Op build(TypeRange types, ValueRange operands) {
    return Op::create(builder, types, operands);
  }

  static Type unranked(Type type) {
    return UnrankedTensorType::get(getElementTypeOrSelf(type));
  }

  Value absent(Value like) {
    return tf::createAbsent(builder, builder.getLoc(), like.getType());
  }

  /// A partial shape, as list ops take it.
  Value shape(std::optional<TensorType> type) {
    if (!type || !type->hasRank())
      return tf::createConst(
          builder, builder.getLoc(),
          DenseElementsAttr::get(
              RankedTensorType::get({}, builder.getI32Type()), -1));
    return tf::createConst(builder, builder.getLoc(),
                           builder.getI32TensorAttr(llvm::map_to_vector(
                               type->getShape(), [](int64_t size) {
                                 return static_cast<int32_t>(
                                     std::clamp<int64_t>(size, -1, INT32_MAX));
                               })));
  }

  void assign(Value other) {
    list = array.forward ? build<tf::AddNOp>(list.getType(), {list, other})
                         : other;
  }

  ImplicitLocOpBuilder builder;
  const Array &array;
  Value &list;
};

} // namespace

Value replaceWithListOps(Operation *op, const Array &array, Value list) {
  OpRewriter rewriter(op, array, list);
  TypeSwitch<Operation *>(op)
      .Case<tf::TensorArrayV3Op, tf::StackV2Op, tf::TensorArrayGradV3Op,
            tf::TensorArrayWriteV3Op, tf::TensorArrayScatterV3Op,
            tf::TensorArraySplitV3Op, tf::TensorArrayReadV3Op,
            tf::TensorArrayGatherV3Op, tf::TensorArrayConcatV3Op,
            tf::TensorArraySizeV3Op, tf::StackPushV2Op, tf::StackPopV2Op>(
          [&](auto each) { op->replaceAllUsesWith(rewriter.rewrite(each)); });
  return list;
}

Value markItems(Operation *op, const Array &array, Value list, Value marks) {
  return OpRewriter(op, array, list).mark(op, marks);
}

} // namespace kiln::transforms
