// Bytes, which are usually a serialised protobuf.

#pragma once

#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

/// A function that fills a buffer needs one that is empty.
typedef struct TF_Buffer {
  const void *data;
  size_t length;
  /// Unless it is null, `TF_DeleteBuffer` calls it.
  void (*data_deallocator)(void *data, size_t length);
} TF_Buffer;

TF_Buffer *TF_NewBuffer(void);
/// Copies the bytes.
TF_Buffer *TF_NewBufferFromString(const void *bytes, size_t length);
void TF_DeleteBuffer(TF_Buffer *buffer);
TF_Buffer TF_GetBuffer(TF_Buffer *buffer);

#ifdef __cplusplus
}
#endif
