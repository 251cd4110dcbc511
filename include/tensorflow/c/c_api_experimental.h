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

// These set TF_UNIMPLEMENTED.
TF_Library *TF_LoadPluggableDeviceLibrary(const char *path, TF_Status *status);
void TF_DeletePluggableDeviceLibraryHandle(TF_Library *library);
void TF_GraphRemoveFunction(TF_Graph *graph, const char *name,
                            TF_Status *status);

#ifdef __cplusplus
}
#endif
