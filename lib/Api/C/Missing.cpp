// The functions that bindings link, but that tfkiln does not implement.

#include "lib/Api/C/Graph.h"
#include "lib/Api/C/Tensor.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/kernels.h"

namespace {

std::nullptr_t missing(TF_Status *status,
                       const char *function = __builtin_FUNCTION()) {
  kiln::c::guard(status, [&] {
    throw kiln::Error(kiln::Code::Unimplemented,
                      std::string("tfkiln does not implement ") + function +
                          "; see docs/c-api.md");
  });
  return nullptr;
}

void refuseChange(TF_Graph *graph,
                  const char *function = __builtin_FUNCTION()) {
  graph->refusedChange = function;
}

} // namespace

void TF_SessionPRunSetup(TF_Session *, const TF_Output *, int,
                         const TF_Output *, int, const TF_Operation *const *,
                         int, const char **, TF_Status *status) {
  missing(status);
}

void TF_SessionPRun(TF_Session *, const char *, const TF_Output *,
                    TF_Tensor *const *, int, const TF_Output *, TF_Tensor **,
                    int, const TF_Operation *const *, int, TF_Status *status) {
  missing(status);
}

void TF_DeletePRunHandle(const char *) {}

TF_DeprecatedSession *TF_NewDeprecatedSession(const TF_SessionOptions *,
                                              TF_Status *status) {
  return missing(status);
}

void TF_CloseDeprecatedSession(TF_DeprecatedSession *, TF_Status *status) {
  missing(status);
}

void TF_DeleteDeprecatedSession(TF_DeprecatedSession *, TF_Status *status) {
  missing(status);
}

TF_DeviceList *TF_DeprecatedSessionListDevices(TF_DeprecatedSession *,
                                               TF_Status *status) {
  return missing(status);
}

void TF_ExtendGraph(TF_DeprecatedSession *, const void *, size_t,
                    TF_Status *status) {
  missing(status);
}

void TF_Run(TF_DeprecatedSession *, const TF_Buffer *, const char **,
            TF_Tensor **, int, const char **, TF_Tensor **, int, const char **,
            int, TF_Buffer *, TF_Status *status) {
  missing(status);
}

void TF_PRunSetup(TF_DeprecatedSession *, const char **, int, const char **,
                  int, const char **, int, const char **, TF_Status *status) {
  missing(status);
}

void TF_PRun(TF_DeprecatedSession *, const char *, const char **, TF_Tensor **,
             int, const char **, TF_Tensor **, int, const char **, int,
             TF_Status *status) {
  missing(status);
}

void TF_Reset(const TF_SessionOptions *, const char **, int,
              TF_Status *status) {
  missing(status);
}

TF_ApiDefMap *TF_NewApiDefMap(TF_Buffer *, TF_Status *status) {
  return missing(status);
}

void TF_DeleteApiDefMap(TF_ApiDefMap *) {}

void TF_ApiDefMapPut(TF_ApiDefMap *, const char *, size_t, TF_Status *status) {
  missing(status);
}

TF_Buffer *TF_ApiDefMapGet(TF_ApiDefMap *, const char *, size_t,
                           TF_Status *status) {
  return missing(status);
}

TF_Buffer *TF_GetAllRegisteredKernels(TF_Status *status) {
  return missing(status);
}

TF_Buffer *TF_GetRegisteredKernelsForOp(const char *, TF_Status *status) {
  return missing(status);
}

TF_Server *TF_NewServer(const void *, size_t, TF_Status *status) {
  return missing(status);
}

void TF_DeleteServer(TF_Server *) {}

void TF_ServerStart(TF_Server *, TF_Status *status) { missing(status); }

void TF_ServerStop(TF_Server *, TF_Status *status) { missing(status); }

void TF_ServerJoin(TF_Server *, TF_Status *status) { missing(status); }

const char *TF_ServerTarget(TF_Server *) { return nullptr; }

void TF_RegisterLogListener(void (*)(const char *)) {}

void TF_RegisterFilesystemPlugin(const char *, TF_Status *status) {
  missing(status);
}

TF_ImportGraphDefResults *TF_GraphImportGraphDefWithResultsNoSerialization(
    TF_Graph *, const TF_Buffer *, const TF_ImportGraphDefOptions *,
    TF_Status *status) {
  return missing(status);
}

void TF_SetAttrPlaceholder(TF_OperationDescription *node, const char *,
                           const char *) {
  missing(&node->status);
}

void TF_UpdateEdge(TF_Graph *, TF_Output, TF_Input, TF_Status *status) {
  missing(status);
}

void TF_AddWhileInputHack(TF_Graph *, TF_Output, TF_Operation *,
                          TF_Status *status) {
  missing(status);
}

void TF_AddOperationControlInput(TF_Graph *graph, TF_Operation *,
                                 TF_Operation *) {
  refuseChange(graph);
}

void TF_RemoveAllControlInputs(TF_Graph *graph, TF_Operation *) {
  refuseChange(graph);
}

void TF_SetRequestedDevice(TF_Graph *graph, TF_Operation *, const char *) {
  refuseChange(graph);
}

void TF_SetFullType(TF_Graph *, TF_Operation *, const TF_Buffer *) {}

void TF_SetAttr(TF_Graph *, TF_Operation *, const char *, TF_Buffer *,
                TF_Status *status) {
  missing(status);
}

void TF_ClearAttr(TF_Graph *, TF_Operation *, const char *, TF_Status *status) {
  missing(status);
}

TF_Buffer *TF_GetHandleShapeAndType(TF_Graph *, TF_Output) { return nullptr; }

void TF_SetHandleShapeAndType(TF_Graph *, TF_Output, const void *, size_t,
                              TF_Status *status) {
  missing(status);
}

TF_Library *TF_LoadPluggableDeviceLibrary(const char *, TF_Status *status) {
  return missing(status);
}

void TF_DeletePluggableDeviceLibraryHandle(TF_Library *) {}

void TF_GraphRemoveFunction(TF_Graph *, const char *, TF_Status *status) {
  missing(status);
}

void TFE_ContextSetServerDef(TFE_Context *, int, const void *, size_t,
                             TF_Status *status) {
  missing(status);
}

void TFE_ContextEnableRunMetadata(TFE_Context *) {}

void TFE_ContextDisableRunMetadata(TFE_Context *) {}

void TFE_ContextExportRunMetadata(TFE_Context *, TF_Buffer *,
                                  TF_Status *status) {
  missing(status);
}

void TF_RegisterKernelBuilderWithKernelDef(const char *, const char *,
                                           TF_KernelBuilder *,
                                           TF_Status *status) {
  missing(status);
}

TF_Buffer *TF_OpKernelConstruction_GetAttrFunction(TF_OpKernelConstruction *,
                                                   const char *,
                                                   TF_Status *status) {
  return missing(status);
}

struct SP_Stream_st *TF_GetStream(TF_OpKernelContext *, TF_Status *status) {
  return missing(status);
}

void TF_GetSerializedConfigProto(TF_OpKernelContext *, TF_Buffer *,
                                 TF_Status *status) {
  missing(status);
}

void TF_GetSerializedFunctionDefLibrary(TF_OpKernelContext *, TF_Buffer *,
                                        TF_Status *status) {
  missing(status);
}

void TF_GetSerializedResourceHandleProto(TF_OpKernelContext *, int, TF_Buffer *,
                                         TF_Status *status) {
  missing(status);
}

TF_CheckpointReader *TF_NewCheckpointReader(const char *, TF_Status *status) {
  return missing(status);
}

void TF_DeleteCheckpointReader(TF_CheckpointReader *) {}

int TF_CheckpointReaderSize(TF_CheckpointReader *) { return {}; }

int TF_CheckpointReaderHasTensor(TF_CheckpointReader *, const char *) {
  return {};
}

const char *TF_CheckpointReaderGetVariable(TF_CheckpointReader *, int) {
  return {};
}

TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader *,
                                                   const char *) {
  return kiln::c::kNoType;
}

int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader *, const char *) {
  return {};
}

void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader *, const char *,
                                         int64_t *, int, TF_Status *status) {
  missing(status);
}

TF_Tensor *TF_CheckpointReaderGetTensor(TF_CheckpointReader *, const char *,
                                        TF_Status *status) {
  return missing(status);
}
