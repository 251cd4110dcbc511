// Gives kernels to an op that ops.h has declared.

#pragma once

#include "tensorflow/c/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_KernelBuilder TF_KernelBuilder;
typedef struct TF_OpKernelConstruction TF_OpKernelConstruction;
typedef struct TF_OpKernelContext TF_OpKernelContext;

/// A plug-in may define this. It is called unless the plug-in's constructors
/// have registered kernels, for each of their ops.
void TF_InitKernel(void);

/// `create` makes the state that the other two get; it and `destroy` may be
/// null. `compute` may be called on several threads at once. Only kernels for
/// "CPU" are used.
TF_KernelBuilder *
TF_NewKernelBuilder(const char *op, const char *device,
                    void *(*create)(TF_OpKernelConstruction *node),
                    void (*compute)(void *state, TF_OpKernelContext *call),
                    void (*destroy)(void *state));
/// Deletes `builder`. The op must not be a built-in one.
void TF_RegisterKernelBuilder(const char *name, TF_KernelBuilder *builder,
                              TF_Status *status);
void TF_DeleteKernelBuilder(TF_KernelBuilder *builder);

// A node gets the kernel of the highest priority among those that have its
// types, and the label in its attribute "_kernel".
void TF_KernelBuilder_TypeConstraint(TF_KernelBuilder *builder,
                                     const char *name, TF_DataType type,
                                     TF_Status *status);
void TF_KernelBuilder_Priority(TF_KernelBuilder *builder, int32_t priority);
void TF_KernelBuilder_Label(TF_KernelBuilder *builder, const char *label);
/// All memory is the host's, so this changes nothing.
void TF_KernelBuilder_HostMemory(TF_KernelBuilder *builder, const char *name);

//===--- Creating a kernel -----------------------------------------------===//

void TF_OpKernelConstruction_Failure(TF_OpKernelConstruction *node,
                                     TF_Status *status);
TF_StringView TF_OpKernelConstruction_GetName(TF_OpKernelConstruction *node);
/// The caller owns it. It has the name, the op and the attributes.
TF_Buffer *TF_OpKernelConstruction_GetNodeDef(TF_OpKernelConstruction *node,
                                              TF_Status *status);

bool TF_OpKernelConstruction_HasAttr(TF_OpKernelConstruction *node,
                                     const char *name, TF_Status *status);
// These are as `TF_AttrMetadata` and the getters of c_api.h.
void TF_OpKernelConstruction_GetAttrSize(TF_OpKernelConstruction *node,
                                         const char *name, int32_t *listSize,
                                         int32_t *totalSize, TF_Status *status);
void TF_OpKernelConstruction_GetAttrString(TF_OpKernelConstruction *node,
                                           const char *name, char *bytes,
                                           size_t room, TF_Status *status);
void TF_OpKernelConstruction_GetAttrStringList(TF_OpKernelConstruction *node,
                                               const char *name, char **items,
                                               size_t *lengths, int room,
                                               void *storage,
                                               size_t storageSize,
                                               TF_Status *status);
void TF_OpKernelConstruction_GetAttrInt32(TF_OpKernelConstruction *node,
                                          const char *name, int32_t *value,
                                          TF_Status *status);
void TF_OpKernelConstruction_GetAttrInt32List(TF_OpKernelConstruction *node,
                                              const char *name, int32_t *items,
                                              int room, TF_Status *status);
void TF_OpKernelConstruction_GetAttrInt64(TF_OpKernelConstruction *node,
                                          const char *name, int64_t *value,
                                          TF_Status *status);
void TF_OpKernelConstruction_GetAttrInt64List(TF_OpKernelConstruction *node,
                                              const char *name, int64_t *items,
                                              int room, TF_Status *status);
void TF_OpKernelConstruction_GetAttrFloat(TF_OpKernelConstruction *node,
                                          const char *name, float *value,
                                          TF_Status *status);
void TF_OpKernelConstruction_GetAttrFloatList(TF_OpKernelConstruction *node,
                                              const char *name, float *items,
                                              int room, TF_Status *status);
void TF_OpKernelConstruction_GetAttrBool(TF_OpKernelConstruction *node,
                                         const char *name, TF_Bool *value,
                                         TF_Status *status);
void TF_OpKernelConstruction_GetAttrBoolList(TF_OpKernelConstruction *node,
                                             const char *name, TF_Bool *items,
                                             int room, TF_Status *status);
void TF_OpKernelConstruction_GetAttrType(TF_OpKernelConstruction *node,
                                         const char *name, TF_DataType *value,
                                         TF_Status *status);
void TF_OpKernelConstruction_GetAttrTypeList(TF_OpKernelConstruction *node,
                                             const char *name,
                                             TF_DataType *items, int room,
                                             TF_Status *status);
void TF_OpKernelConstruction_GetAttrTensor(TF_OpKernelConstruction *node,
                                           const char *name, TF_Tensor **value,
                                           TF_Status *status);
void TF_OpKernelConstruction_GetAttrTensorList(TF_OpKernelConstruction *node,
                                               const char *name,
                                               TF_Tensor **items, int room,
                                               TF_Status *status);

//===--- Running a kernel ------------------------------------------------===//

// Inputs and outputs are numbered tensor by tensor. The caller deletes each
// tensor that it gets, and must not write an input.

void TF_OpKernelContext_Failure(TF_OpKernelContext *call, TF_Status *status);
TF_StringView TF_GetOpKernelName(TF_OpKernelContext *call);
TF_StringView TF_GetDeviceName(TF_OpKernelContext *call);
int TF_GetDeviceId(TF_OpKernelContext *call);

int TF_NumInputs(TF_OpKernelContext *call);
TF_DataType TF_InputDatatype(TF_OpKernelContext *call, int index);
void TF_GetInput(TF_OpKernelContext *call, int index, TF_Tensor **tensor,
                 TF_Status *status);
bool TF_IsHostMemoryInput(TF_OpKernelContext *call, int index,
                          TF_Status *status);

typedef struct {
  size_t struct_size;
  void *priv;
  int start, stop;
  TF_Status *status;
} TF_InputRange_Args;
#define TF_InputRange_Args_STRUCT_SIZE sizeof(TF_InputRange_Args)
/// The numbers of the tensors in what the op declares as `name`.
void TF_InputRange(TF_OpKernelContext *call, const char *name,
                   TF_InputRange_Args *range);

int TF_NumOutputs(TF_OpKernelContext *call);
TF_DataType TF_ExpectedOutputDataType(TF_OpKernelContext *call, int index);
bool TF_IsHostMemoryOutput(TF_OpKernelContext *call, int index,
                           TF_Status *status);
void TF_SetOutput(TF_OpKernelContext *call, int index, const TF_Tensor *tensor,
                  TF_Status *status);
TF_Tensor *TF_GetMutableOutput(TF_OpKernelContext *call, int index,
                               TF_Status *status);
TF_Tensor *TF_AllocateOutput(TF_OpKernelContext *call, int index,
                             TF_DataType type, const int64_t *sizes, int rank,
                             size_t length, TF_Status *status);
/// It always allocates, and sets `*forwarded` to -1.
TF_Tensor *TF_ForwardInputOrAllocateOutput(TF_OpKernelContext *call,
                                           const int *candidates,
                                           int numCandidates, int index,
                                           const int64_t *sizes, int rank,
                                           int *forwarded, TF_Status *status);
TF_Tensor *TF_AllocateTemp(TF_OpKernelContext *call, TF_DataType type,
                           const int64_t *sizes, int rank,
                           TF_AllocatorAttributes *attributes,
                           TF_Status *status);

//===--- Not implemented -------------------------------------------------===//

void TF_RegisterKernelBuilderWithKernelDef(const char *proto, const char *name,
                                           TF_KernelBuilder *builder,
                                           TF_Status *status);
TF_Buffer *
TF_OpKernelConstruction_GetAttrFunction(TF_OpKernelConstruction *node,
                                        const char *name, TF_Status *status);
struct SP_Stream_st *TF_GetStream(TF_OpKernelContext *call, TF_Status *status);
void TF_GetSerializedConfigProto(TF_OpKernelContext *call, TF_Buffer *proto,
                                 TF_Status *status);
void TF_GetSerializedFunctionDefLibrary(TF_OpKernelContext *call,
                                        TF_Buffer *proto, TF_Status *status);
void TF_GetSerializedResourceHandleProto(TF_OpKernelContext *call, int index,
                                         TF_Buffer *proto, TF_Status *status);

#ifdef __cplusplus
}
#endif
