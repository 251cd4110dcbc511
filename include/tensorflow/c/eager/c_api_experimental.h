// The part of TensorFlow's experimental eager API that bindings use.

#pragma once

#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

void TFE_ContextSetSoftDevicePlacement(TFE_Context *context,
                                       unsigned char enabled,
                                       TF_Status *status);
void TFE_ContextSetLogDevicePlacement(TFE_Context *context,
                                      unsigned char enabled, TF_Status *status);
/// There are none.
bool TFE_IsCustomDevice(TFE_Context *context, const char *device);
/// Waits for the queued ops, and gives and clears the error of one that has
/// failed.
void TFE_ContextAsyncWait(TFE_Context *context, TF_Status *status);

/// Whether a thread's ops may be queued. They are only in a context that is
/// async, whose threads share one queue.
typedef struct TFE_Executor TFE_Executor;

TFE_Executor *TFE_NewExecutor(bool isAsync, bool streams, int maxInFlight);
void TFE_ContextSetExecutorForThread(TFE_Context *context,
                                     TFE_Executor *executor);
TFE_Executor *TFE_ContextGetExecutorForThread(TFE_Context *context);
void TFE_DeleteExecutor(TFE_Executor *executor);
bool TFE_ExecutorIsAsync(TFE_Executor *executor);
void TFE_ExecutorWaitForAllPendingNodes(TFE_Executor *executor,
                                        TF_Status *status);
/// Lets ops run again after one has failed.
void TFE_ExecutorClearError(TFE_Executor *executor);

TFE_TensorHandle *TFE_NewTensorHandleFromTensor(TFE_Context *context,
                                                TF_Tensor *tensor,
                                                TF_Status *status);
const char *TFE_TensorHandleDeviceType(TFE_TensorHandle *handle,
                                       TF_Status *status);
int TFE_TensorHandleDeviceID(TFE_TensorHandle *handle, TF_Status *status);
/// Waits for the handle's op.
void TFE_TensorHandleGetStatus(TFE_TensorHandle *handle, TF_Status *status);

/// Makes `op` a new one. `device` may be null.
void TFE_OpReset(TFE_Op *op, const char *type, const char *device,
                 TF_Status *status);
void TFE_OpSetAttrValueProto(const TFE_Op *op, const char *name,
                             const void *proto, size_t length,
                             TF_Status *status);

#ifdef __cplusplus
}
#endif
