// The part of TensorFlow's experimental C API that bindings use.

#pragma once

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/// A ConfigProto, which the caller owns.
TF_Buffer *TF_CreateConfig(unsigned char usesXla, unsigned char growsGpuMemory,
                           unsigned int numCpus);
/// A RunOptions, which the caller owns.
TF_Buffer *TF_CreateRunOptions(unsigned char traces);
/// Every graph is compiled, so this changes nothing.
void TF_EnableXLACompilation(TF_SessionOptions *options, unsigned char enabled);
/// Colocation is only checked by a run, so this changes nothing.
void TF_ImportGraphDefOptionsSetValidateColocationConstraints(
    TF_ImportGraphDefOptions *options, unsigned char enabled);
/// The graph as text, which the caller frees with `free`.
const char *TF_GraphDebugString(TF_Graph *graph, size_t *length);

// These set TF_UNIMPLEMENTED.
typedef struct TF_CheckpointReader TF_CheckpointReader;
TF_CheckpointReader *TF_NewCheckpointReader(const char *prefix,
                                            TF_Status *status);
void TF_DeleteCheckpointReader(TF_CheckpointReader *reader);
int TF_CheckpointReaderSize(TF_CheckpointReader *reader);
int TF_CheckpointReaderHasTensor(TF_CheckpointReader *reader, const char *name);
const char *TF_CheckpointReaderGetVariable(TF_CheckpointReader *reader,
                                           int index);
TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader *reader,
                                                   const char *name);
int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader *reader,
                                          const char *name);
void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader *reader,
                                         const char *name, int64_t *sizes,
                                         int rank, TF_Status *status);
TF_Tensor *TF_CheckpointReaderGetTensor(TF_CheckpointReader *reader,
                                        const char *name, TF_Status *status);

TF_Library *TF_LoadPluggableDeviceLibrary(const char *path, TF_Status *status);
void TF_DeletePluggableDeviceLibraryHandle(TF_Library *library);
void TF_GraphRemoveFunction(TF_Graph *graph, const char *name,
                            TF_Status *status);

#ifdef __cplusplus
}
#endif
