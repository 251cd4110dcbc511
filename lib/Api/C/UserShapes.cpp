#include "lib/Api/C/UserShapes.h"

#include "lib/Api/C/Attributes.h"

using namespace kiln;
using namespace kiln::c;

struct TF_ShapeInferenceContext {
  const proto::NodeDef &node;
  std::span<const PartialShape> inputs;
  std::vector<PartialShape> outputs;
};

struct TF_ShapeHandle {
  PartialShape shape = PartialShape::unknownRank();
};

struct TF_DimensionHandle {
  int64_t size = -1;
};

namespace {

int64_t rankOf(const TF_ShapeHandle *handle) {
  return handle->shape.sizes() ? std::ssize(*handle->shape.sizes()) : -1;
}

void withRank(const TF_ShapeHandle *handle, int64_t least, int64_t most,
              TF_ShapeHandle *result) {
  if (int64_t rank = rankOf(handle); rank >= 0 && (rank < least || rank > most))
    refuse("the rank must be " +
           (least == most  ? std::to_string(least)
            : rank < least ? "at least " + std::to_string(least)
                           : "at most " + std::to_string(most)) +
           ", but the shape is " + toString(handle->shape));
  *result = *handle;
}

} // namespace

std::vector<PartialShape> c::inferShapes(ShapeFunction function,
                                         const proto::NodeDef &node,
                                         std::span<const PartialShape> inputs) {
  size_t count =
      model::dataTypesOf(node, tf::findOpDef(node.op())->outputs).size();
  TF_ShapeInferenceContext context{
      node, inputs, {count, PartialShape::unknownRank()}};
  TF_Status status;
  function(&context, &status);
  status.check();
  return std::move(context.outputs);
}

TF_ShapeHandle *TF_NewShapeHandle() { return new TF_ShapeHandle; }
void TF_DeleteShapeHandle(TF_ShapeHandle *shape) { delete shape; }
TF_DimensionHandle *TF_NewDimensionHandle() { return new TF_DimensionHandle; }
void TF_DeleteDimensionHandle(TF_DimensionHandle *size) { delete size; }
int64_t TF_DimensionHandleValue(TF_DimensionHandle *size) { return size->size; }
int TF_DimensionHandleValueKnown(TF_DimensionHandle *size) {
  return size->size >= 0;
}

TF_ShapeHandle *TF_ShapeInferenceContextScalar(TF_ShapeInferenceContext *) {
  return new TF_ShapeHandle{Shape()};
}

TF_ShapeHandle *
TF_ShapeInferenceContextVectorFromSize(TF_ShapeInferenceContext *,
                                       size_t size) {
  return new TF_ShapeHandle{Shape{static_cast<int64_t>(size)}};
}

int64_t TF_ShapeInferenceContextNumInputs(TF_ShapeInferenceContext *context) {
  return std::ssize(context->inputs);
}

void TF_ShapeInferenceContextGetInput(TF_ShapeInferenceContext *context,
                                      int index, TF_ShapeHandle *result,
                                      TF_Status *status) {
  guard(status, [&] {
    result->shape = context->inputs[checkIndex(index, context->inputs.size(),
                                               "input", Code::InvalidArgument)];
  });
}

void TF_ShapeInferenceContextSetOutput(TF_ShapeInferenceContext *context,
                                       int index, TF_ShapeHandle *shape,
                                       TF_Status *status) {
  guard(status, [&] {
    context->outputs[checkIndex(index, context->outputs.size(), "output",
                                Code::InvalidArgument)] = shape->shape;
  });
}

void TF_ShapeInferenceContextSetUnknownShape(TF_ShapeInferenceContext *context,
                                             TF_Status *status) {
  guard(status, [&] {
    std::ranges::fill(context->outputs, PartialShape::unknownRank());
  });
}

void TF_ShapeInferenceContext_GetAttrType(TF_ShapeInferenceContext *context,
                                          const char *name, TF_DataType *value,
                                          TF_Status *status) {
  guard(status, [&] {
    AttrReader(nullptr, context->node, name, Code::NotFound).read(value);
  });
}

int64_t TF_ShapeInferenceContextRank(TF_ShapeInferenceContext *,
                                     TF_ShapeHandle *shape) {
  return rankOf(shape);
}

int TF_ShapeInferenceContextRankKnown(TF_ShapeInferenceContext *,
                                      TF_ShapeHandle *shape) {
  return rankOf(shape) >= 0;
}

void TF_ShapeInferenceContextDim(TF_ShapeInferenceContext *,
                                 TF_ShapeHandle *shape, int64_t axis,
                                 TF_DimensionHandle *result) {
  int64_t rank = rankOf(shape);
  result->size = axis >= -rank && axis < rank
                     ? (*shape->shape.sizes())[(axis + rank) % rank]
                     : -1;
}

void TF_ShapeInferenceContextWithRank(TF_ShapeInferenceContext *,
                                      TF_ShapeHandle *shape, int64_t rank,
                                      TF_ShapeHandle *result,
                                      TF_Status *status) {
  guard(status, [&] {
    withRank(shape, rank, rank, result);
    if (rankOf(result) < 0)
      result->shape = Shape(rank, -1);
  });
}

void TF_ShapeInferenceContextWithRankAtLeast(TF_ShapeInferenceContext *,
                                             TF_ShapeHandle *shape,
                                             int64_t rank,
                                             TF_ShapeHandle *result,
                                             TF_Status *status) {
  guard(status, [&] { withRank(shape, rank, INT64_MAX, result); });
}

void TF_ShapeInferenceContextWithRankAtMost(TF_ShapeInferenceContext *,
                                            TF_ShapeHandle *shape, int64_t rank,
                                            TF_ShapeHandle *result,
                                            TF_Status *status) {
  guard(status, [&] { withRank(shape, -1, rank, result); });
}

void TF_ShapeInferenceContextSubshape(TF_ShapeInferenceContext *,
                                      TF_ShapeHandle *shape, int64_t begin,
                                      int64_t end, TF_ShapeHandle *result,
                                      TF_Status *status) {
  guard(status, [&] {
    int64_t rank = rankOf(shape);
    if (rank < 0) {
      *result = {};
      return;
    }
    int64_t first = begin < 0 ? begin + rank : std::min(begin, rank),
            last = end < 0 ? end + rank : std::min(end, rank);
    if (first < 0 || first > last)
      refuse("the shape " + toString(shape->shape) + " has no part from " +
             std::to_string(begin) + " to " + std::to_string(end));
    result->shape = shapeOf(shape->shape.sizes()->data() + first, last - first);
  });
}

void TF_ShapeInferenceContextConcatenateShapes(TF_ShapeInferenceContext *,
                                               TF_ShapeHandle *first,
                                               TF_ShapeHandle *second,
                                               TF_ShapeHandle *result,
                                               TF_Status *status) {
  guard(status, [&] {
    TF_ShapeHandle joined;
    if (std::optional<Shape> sizes = first->shape.sizes();
        sizes && second->shape.sizes()) {
      llvm::append_range(*sizes, *second->shape.sizes());
      joined.shape = *sizes;
    }
    *result = joined;
  });
}
