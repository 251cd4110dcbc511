// Dense, row-major arrays in host memory. The elements of a string tensor are
// `TF_TString`s.

#pragma once

#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_Tensor TF_Tensor;

typedef struct TF_AllocatorAttributes {
  size_t struct_size;
  TF_Bool on_host;
} TF_AllocatorAttributes;
#define TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE                                    \
  TF_OFFSET_OF_END(TF_AllocatorAttributes, on_host)

/// Uses `data` until nothing needs it, and then calls `deallocate`. Numbers
/// that are not at the default alignment are copied, and it is called at once.
/// Null if `length` is too short for the shape.
TF_Tensor *TF_NewTensor(TF_DataType type, const int64_t *sizes, int rank,
                        void *data, size_t length,
                        void (*deallocate)(void *data, size_t length,
                                           void *argument),
                        void *argument);
/// The caller fills it, and deallocates any strings that it puts there.
TF_Tensor *TF_AllocateTensor(TF_DataType type, const int64_t *sizes, int rank,
                             size_t length);
void TF_DeleteTensor(TF_Tensor *tensor);
size_t TF_TensorDefaultAlignment(void);

TF_DataType TF_TensorType(const TF_Tensor *tensor);
int TF_NumDims(const TF_Tensor *tensor);
int64_t TF_Dim(const TF_Tensor *tensor, int axis);
int64_t TF_TensorElementCount(const TF_Tensor *tensor);
size_t TF_TensorByteSize(const TF_Tensor *tensor);
void *TF_TensorData(const TF_Tensor *tensor);
bool TF_TensorIsAligned(const TF_Tensor *tensor);

void TF_SetShape(TF_Tensor *tensor, const int64_t *sizes, int rank);
/// Gives `tensor` if the library allocated its memory and nothing shares that,
/// or else null.
TF_Tensor *TF_TensorMaybeMove(TF_Tensor *tensor);
/// Makes `to` share the bytes of `from`, under another type and shape.
void TF_TensorBitcastFrom(const TF_Tensor *from, TF_DataType type,
                          TF_Tensor *to, const int64_t *sizes, int rank,
                          TF_Status *status);

#ifdef __cplusplus
}
#endif
