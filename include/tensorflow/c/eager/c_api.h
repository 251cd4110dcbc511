// TensorFlow's C API for running ops one by one, as tfkiln implements it.

#pragma once

#include "tensorflow/c/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/// What happens to an input that is on another device than its op.
typedef enum TFE_ContextDevicePlacementPolicy {
  TFE_DEVICE_PLACEMENT_EXPLICIT,
  TFE_DEVICE_PLACEMENT_WARN,
  TFE_DEVICE_PLACEMENT_SILENT,
  TFE_DEVICE_PLACEMENT_SILENT_FOR_INT32,
} TFE_ContextDevicePlacementPolicy;

typedef struct TFE_ContextOptions TFE_ContextOptions;

TFE_ContextOptions *TFE_NewContextOptions(void);
void TFE_DeleteContextOptions(TFE_ContextOptions *options);
/// Takes a ConfigProto.
void TFE_ContextOptionsSetConfig(TFE_ContextOptions *options, const void *proto,
                                 size_t length, TF_Status *status);
/// An op is then queued, and reports its failure when its result is read.
void TFE_ContextOptionsSetAsync(TFE_ContextOptions *options,
                                unsigned char enabled);
void TFE_ContextOptionsSetDevicePlacementPolicy(
    TFE_ContextOptions *options, TFE_ContextDevicePlacementPolicy policy);

/// A `kiln::EagerSession`. Thread-safe.
typedef struct TFE_Context TFE_Context;

TFE_Context *TFE_NewContext(const TFE_ContextOptions *options,
                            TF_Status *status);
/// It goes once its handles and ops have too.
void TFE_DeleteContext(TFE_Context *context);
TF_DeviceList *TFE_ContextListDevices(TFE_Context *context, TF_Status *status);
/// Drops the code of functions, and starts the streams of seeded random ops
/// again.
void TFE_ContextClearCaches(TFE_Context *context);
void TFE_ContextSetThreadLocalDevicePlacementPolicy(
    TFE_Context *context, TFE_ContextDevicePlacementPolicy policy);
TFE_ContextDevicePlacementPolicy
TFE_ContextGetDevicePlacementPolicy(TFE_Context *context);
/// No resource lasts for just a step, so these two change nothing.
void TFE_ContextStartStep(TFE_Context *context);
void TFE_ContextEndStep(TFE_Context *context);

// A function's name is a type of op in its context.
void TFE_ContextAddFunction(TFE_Context *context, TF_Function *function,
                            TF_Status *status);
void TFE_ContextAddFunctionDef(TFE_Context *context, const char *proto,
                               size_t length, TF_Status *status);
void TFE_ContextRemoveFunction(TFE_Context *context, const char *name,
                               TF_Status *status);
unsigned char TFE_ContextHasFunction(TFE_Context *context, const char *name);

//===--- Handles ---------------------------------------------------------===//

/// A tensor on some device. Asking for its shape or its value waits for its op.
typedef struct TFE_TensorHandle TFE_TensorHandle;

/// It shares the memory of `tensor`, unless that holds strings. Any context may
/// use it.
TFE_TensorHandle *TFE_NewTensorHandle(const TF_Tensor *tensor,
                                      TF_Status *status);
TFE_TensorHandle *TFE_TensorHandleCopySharingTensor(TFE_TensorHandle *handle,
                                                    TF_Status *status);
TFE_TensorHandle *TFE_TensorHandleCopyToDevice(TFE_TensorHandle *handle,
                                               TFE_Context *context,
                                               const char *device,
                                               TF_Status *status);
void TFE_DeleteTensorHandle(TFE_TensorHandle *handle);

TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle *handle);
int TFE_TensorHandleNumDims(TFE_TensorHandle *handle, TF_Status *status);
int64_t TFE_TensorHandleDim(TFE_TensorHandle *handle, int axis,
                            TF_Status *status);
int64_t TFE_TensorHandleNumElements(TFE_TensorHandle *handle,
                                    TF_Status *status);
const char *TFE_TensorHandleDeviceName(TFE_TensorHandle *handle,
                                       TF_Status *status);
const char *TFE_TensorHandleBackingDeviceName(TFE_TensorHandle *handle,
                                              TF_Status *status);
/// The value, which the caller owns.
TF_Tensor *TFE_TensorHandleResolve(TFE_TensorHandle *handle, TF_Status *status);

/// The shape that a tensor has on its device, which is its own.
typedef struct TFE_TensorDebugInfo TFE_TensorDebugInfo;

TFE_TensorDebugInfo *TFE_TensorHandleTensorDebugInfo(TFE_TensorHandle *handle,
                                                     TF_Status *status);
void TFE_DeleteTensorDebugInfo(TFE_TensorDebugInfo *info);
int TFE_TensorDebugInfoOnDeviceNumDims(TFE_TensorDebugInfo *info);
int64_t TFE_TensorDebugInfoOnDeviceDim(TFE_TensorDebugInfo *info, int axis);

//===--- Ops -------------------------------------------------------------===//

/// Not thread-safe. It keeps its inputs alive.
typedef struct TFE_Op TFE_Op;

TFE_Op *TFE_NewOp(TFE_Context *context, const char *type, TF_Status *status);
void TFE_DeleteOp(TFE_Op *op);
const char *TFE_OpGetName(const TFE_Op *op, TF_Status *status);
TFE_Context *TFE_OpGetContext(const TFE_Op *op, TF_Status *status);
void TFE_OpSetDevice(TFE_Op *op, const char *device, TF_Status *status);
const char *TFE_OpGetDevice(const TFE_Op *op, TF_Status *status);

void TFE_OpAddInput(TFE_Op *op, TFE_TensorHandle *input, TF_Status *status);
void TFE_OpAddInputList(TFE_Op *op, TFE_TensorHandle **inputs, int count,
                        TF_Status *status);
int TFE_OpGetFlatInputCount(const TFE_Op *op, TF_Status *status);
/// The caller does not own it.
TFE_TensorHandle *TFE_OpGetFlatInput(const TFE_Op *op, int index,
                                     TF_Status *status);
/// These two give the number of tensors in what the op declares as `name`.
int TFE_OpGetInputLength(TFE_Op *op, const char *name, TF_Status *status);
int TFE_OpGetOutputLength(TFE_Op *op, const char *name, TF_Status *status);

TF_AttrType TFE_OpGetAttrType(TFE_Op *op, const char *name,
                              unsigned char *isList, TF_Status *status);
TF_AttrType TFE_OpNameGetAttrType(TFE_Context *context, const char *type,
                                  const char *name, unsigned char *isList,
                                  TF_Status *status);

// Attributes that the inputs decide need not be set.
void TFE_OpSetAttrString(TFE_Op *op, const char *name, const void *bytes,
                         size_t length);
void TFE_OpSetAttrStringList(TFE_Op *op, const char *name,
                             const void *const *items, const size_t *lengths,
                             int count);
void TFE_OpSetAttrInt(TFE_Op *op, const char *name, int64_t value);
void TFE_OpSetAttrIntList(TFE_Op *op, const char *name, const int64_t *items,
                          int count);
void TFE_OpSetAttrFloat(TFE_Op *op, const char *name, float value);
void TFE_OpSetAttrFloatList(TFE_Op *op, const char *name, const float *items,
                            int count);
void TFE_OpSetAttrBool(TFE_Op *op, const char *name, unsigned char value);
void TFE_OpSetAttrBoolList(TFE_Op *op, const char *name,
                           const unsigned char *items, int count);
void TFE_OpSetAttrType(TFE_Op *op, const char *name, TF_DataType value);
void TFE_OpSetAttrTypeList(TFE_Op *op, const char *name,
                           const TF_DataType *items, int count);
void TFE_OpSetAttrShape(TFE_Op *op, const char *name, const int64_t *sizes,
                        int rank, TF_Status *status);
void TFE_OpSetAttrShapeList(TFE_Op *op, const char *name, const int64_t **sizes,
                            const int *ranks, int count, TF_Status *status);
void TFE_OpSetAttrTensor(TFE_Op *op, const char *name, TF_Tensor *value,
                         TF_Status *status);
void TFE_OpSetAttrFunction(TFE_Op *op, const char *name,
                           const TFE_Op *function);
void TFE_OpSetAttrFunctionList(TFE_Op *op, const char *name,
                               const TFE_Op **functions, int count);
void TFE_OpSetAttrFunctionName(TFE_Op *op, const char *name,
                               const char *function, size_t length);

/// `*count` is the room in `results`, and becomes their number. The caller owns
/// them.
void TFE_Execute(TFE_Op *op, TFE_TensorHandle **results, int *count,
                 TF_Status *status);

//===--- Not implemented -------------------------------------------------===//

void TFE_ContextSetServerDef(TFE_Context *context, int keepAliveSeconds,
                             const void *proto, size_t length,
                             TF_Status *status);
void TFE_ContextEnableRunMetadata(TFE_Context *context);
void TFE_ContextDisableRunMetadata(TFE_Context *context);
void TFE_ContextExportRunMetadata(TFE_Context *context, TF_Buffer *proto,
                                  TF_Status *status);

#ifdef __cplusplus
}
#endif
