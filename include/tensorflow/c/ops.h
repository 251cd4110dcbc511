// Declares a user's op and its shape function. kernels.h gives it kernels.

#pragma once

#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_OpDefinitionBuilder TF_OpDefinitionBuilder;
typedef struct TF_ShapeInferenceContext TF_ShapeInferenceContext;
typedef struct TF_ShapeHandle TF_ShapeHandle;
typedef struct TF_DimensionHandle TF_DimensionHandle;

TF_OpDefinitionBuilder *TF_NewOpDefinitionBuilder(const char *name);
/// Deletes `builder`, whether or not it succeeds.
void TF_RegisterOpDefinition(TF_OpDefinitionBuilder *builder,
                             TF_Status *status);
void TF_DeleteOpDefinitionBuilder(TF_OpDefinitionBuilder *builder);

// Specs are such as "x: float", "values: N * T" and "T: {float, double} =
// DT_FLOAT".
void TF_OpDefinitionBuilderAddInput(TF_OpDefinitionBuilder *builder,
                                    const char *spec);
void TF_OpDefinitionBuilderAddOutput(TF_OpDefinitionBuilder *builder,
                                     const char *spec);
void TF_OpDefinitionBuilderAddAttr(TF_OpDefinitionBuilder *builder,
                                   const char *spec);
/// Unless an op is stateful, a call may be dropped, moved or shared with an
/// equal one.
void TF_OpDefinitionBuilderSetIsStateful(TF_OpDefinitionBuilder *builder,
                                         bool value);
/// The ranks of the inputs are known. An output that it does not set has an
/// unknown rank.
void TF_OpDefinitionBuilderSetShapeInferenceFunction(
    TF_OpDefinitionBuilder *builder,
    void (*infer)(TF_ShapeInferenceContext *context, TF_Status *status));
/// TensorFlow lacks this one. The op `gradient` takes the inputs and then the
/// gradient of each output, and gives that of each input. It gets those
/// attributes that it declares too.
void TF_OpDefinitionBuilderSetGradientOp(TF_OpDefinitionBuilder *builder,
                                         const char *gradient);

// These only show in the list of ops.
void TF_OpDefinitionBuilderSetIsCommutative(TF_OpDefinitionBuilder *builder,
                                            bool value);
void TF_OpDefinitionBuilderSetIsAggregate(TF_OpDefinitionBuilder *builder,
                                          bool value);
void TF_OpDefinitionBuilderSetAllowsUninitializedInput(
    TF_OpDefinitionBuilder *builder, bool value);
void TF_OpDefinitionBuilderDeprecated(TF_OpDefinitionBuilder *builder,
                                      int version, const char *explanation);

// The caller deletes each handle that a function returns.
TF_ShapeHandle *TF_NewShapeHandle(void);
TF_ShapeHandle *
TF_ShapeInferenceContextScalar(TF_ShapeInferenceContext *context);
TF_ShapeHandle *
TF_ShapeInferenceContextVectorFromSize(TF_ShapeInferenceContext *context,
                                       size_t size);
void TF_DeleteShapeHandle(TF_ShapeHandle *shape);
TF_DimensionHandle *TF_NewDimensionHandle(void);
void TF_DeleteDimensionHandle(TF_DimensionHandle *size);

int64_t TF_ShapeInferenceContextNumInputs(TF_ShapeInferenceContext *context);
void TF_ShapeInferenceContextGetInput(TF_ShapeInferenceContext *context,
                                      int index, TF_ShapeHandle *result,
                                      TF_Status *status);
void TF_ShapeInferenceContextSetOutput(TF_ShapeInferenceContext *context,
                                       int index, TF_ShapeHandle *shape,
                                       TF_Status *status);
void TF_ShapeInferenceContextSetUnknownShape(TF_ShapeInferenceContext *context,
                                             TF_Status *status);
void TF_ShapeInferenceContext_GetAttrType(TF_ShapeInferenceContext *context,
                                          const char *name, TF_DataType *value,
                                          TF_Status *status);

// A rank or a size of -1 is unknown. A negative axis counts from the end.
int64_t TF_ShapeInferenceContextRank(TF_ShapeInferenceContext *context,
                                     TF_ShapeHandle *shape);
int TF_ShapeInferenceContextRankKnown(TF_ShapeInferenceContext *context,
                                      TF_ShapeHandle *shape);
void TF_ShapeInferenceContextDim(TF_ShapeInferenceContext *context,
                                 TF_ShapeHandle *shape, int64_t axis,
                                 TF_DimensionHandle *result);
int64_t TF_DimensionHandleValue(TF_DimensionHandle *size);
int TF_DimensionHandleValueKnown(TF_DimensionHandle *size);
void TF_ShapeInferenceContextWithRank(TF_ShapeInferenceContext *context,
                                      TF_ShapeHandle *shape, int64_t rank,
                                      TF_ShapeHandle *result,
                                      TF_Status *status);
void TF_ShapeInferenceContextWithRankAtLeast(TF_ShapeInferenceContext *context,
                                             TF_ShapeHandle *shape,
                                             int64_t rank,
                                             TF_ShapeHandle *result,
                                             TF_Status *status);
void TF_ShapeInferenceContextWithRankAtMost(TF_ShapeInferenceContext *context,
                                            TF_ShapeHandle *shape, int64_t rank,
                                            TF_ShapeHandle *result,
                                            TF_Status *status);
void TF_ShapeInferenceContextSubshape(TF_ShapeInferenceContext *context,
                                      TF_ShapeHandle *shape, int64_t begin,
                                      int64_t end, TF_ShapeHandle *result,
                                      TF_Status *status);
void TF_ShapeInferenceContextConcatenateShapes(
    TF_ShapeInferenceContext *context, TF_ShapeHandle *first,
    TF_ShapeHandle *second, TF_ShapeHandle *result, TF_Status *status);

#ifdef __cplusplus
}
#endif
