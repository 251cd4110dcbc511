// TensorFlow's C API for graphs and sessions, as tfkiln implements it; see
// docs/c-api.md. Each `proto` is a serialised protobuf. Each function that
// deletes takes null too.

#pragma once

#include "tensorflow/c/tf_attrtype.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/c/tf_tstring.h"

#ifdef __cplusplus
extern "C" {
#endif

/// TensorFlow's version that this library follows, with "-tfkiln" after it.
const char *TF_Version(void);

typedef struct TF_StringView {
  const char *data;
  size_t len;
} TF_StringView;

/// Gives `to` the value of a TensorProto.
void TF_TensorFromProto(const TF_Buffer *proto, TF_Tensor *to,
                        TF_Status *status);

//===--- Graphs ----------------------------------------------------------===//

/// Thread-safe. Its operations last as long as it does.
typedef struct TF_Graph TF_Graph;
typedef struct TF_Operation TF_Operation;
typedef struct TF_Input {
  TF_Operation *oper;
  int index;
} TF_Input;
typedef struct TF_Output {
  TF_Operation *oper;
  int index;
} TF_Output;

TF_Graph *TF_NewGraph(void);
/// The graph goes once its sessions have too.
void TF_DeleteGraph(TF_Graph *graph);

/// Null if there is none.
TF_Operation *TF_GraphOperationByName(TF_Graph *graph, const char *name);
/// Start with a `position` of zero. Null follows the last.
TF_Operation *TF_GraphNextOperation(TF_Graph *graph, size_t *position);

void TF_GraphToGraphDef(TF_Graph *graph, TF_Buffer *proto, TF_Status *status);
void TF_GraphVersions(TF_Graph *graph, TF_Buffer *proto, TF_Status *status);
/// For an op, or for one of the graph's functions.
void TF_GraphGetOpDef(TF_Graph *graph, const char *type, TF_Buffer *proto,
                      TF_Status *status);

// A rank or a size of -1 is unknown.
int TF_GraphGetTensorNumDims(TF_Graph *graph, TF_Output output,
                             TF_Status *status);
void TF_GraphGetTensorShape(TF_Graph *graph, TF_Output output, int64_t *sizes,
                            int rank, TF_Status *status);
/// Adds to what is known of the shape, which it must not contradict.
void TF_GraphSetTensorShape(TF_Graph *graph, TF_Output output,
                            const int64_t *sizes, int rank, TF_Status *status);

/// Whether the value depends on no feed and no state. If so, the caller owns
/// `*value`.
unsigned char TF_TryEvaluateConstant(TF_Graph *graph, TF_Output output,
                                     TF_Tensor **value, TF_Status *status);

/// Sets `gradients` to that of the sum of `y` for each `x`. `weights` is null,
/// or has a tensor for each `y`. Where no gradient flows, `oper` is null.
void TF_AddGradients(TF_Graph *graph, TF_Output *y, int ny, TF_Output *x,
                     int nx, TF_Output *weights, TF_Status *status,
                     TF_Output *gradients);
/// The same, with nodes under `prefix`, which must not be in use, rather than
/// "gradients".
void TF_AddGradientsWithPrefix(TF_Graph *graph, const char *prefix,
                               TF_Output *y, int ny, TF_Output *x, int nx,
                               TF_Output *weights, TF_Status *status,
                               TF_Output *gradients);

//===--- Building an operation -------------------------------------------===//

/// Not thread-safe. It keeps its first error for `TF_FinishOperation`.
typedef struct TF_OperationDescription TF_OperationDescription;

TF_OperationDescription *TF_NewOperation(TF_Graph *graph, const char *type,
                                         const char *name);
TF_OperationDescription *
TF_NewOperationLocked(TF_Graph *graph, const char *type, const char *name);
/// Deletes `node`. On an error it gives null, and the graph is unchanged.
TF_Operation *TF_FinishOperation(TF_OperationDescription *node,
                                 TF_Status *status);
TF_Operation *TF_FinishOperationLocked(TF_OperationDescription *node,
                                       TF_Status *status);

void TF_AddInput(TF_OperationDescription *node, TF_Output input);
void TF_AddInputList(TF_OperationDescription *node, const TF_Output *inputs,
                     int count);
void TF_AddControlInput(TF_OperationDescription *node,
                        TF_Operation *predecessor);
void TF_SetDevice(TF_OperationDescription *node, const char *device);
void TF_ColocateWith(TF_OperationDescription *node, TF_Operation *other);

void TF_SetAttrString(TF_OperationDescription *node, const char *name,
                      const void *bytes, size_t length);
void TF_SetAttrStringList(TF_OperationDescription *node, const char *name,
                          const void *const *items, const size_t *lengths,
                          int count);
void TF_SetAttrInt(TF_OperationDescription *node, const char *name,
                   int64_t value);
void TF_SetAttrIntList(TF_OperationDescription *node, const char *name,
                       const int64_t *items, int count);
void TF_SetAttrFloat(TF_OperationDescription *node, const char *name,
                     float value);
void TF_SetAttrFloatList(TF_OperationDescription *node, const char *name,
                         const float *items, int count);
void TF_SetAttrBool(TF_OperationDescription *node, const char *name,
                    unsigned char value);
void TF_SetAttrBoolList(TF_OperationDescription *node, const char *name,
                        const unsigned char *items, int count);
void TF_SetAttrType(TF_OperationDescription *node, const char *name,
                    TF_DataType value);
void TF_SetAttrTypeList(TF_OperationDescription *node, const char *name,
                        const TF_DataType *items, int count);
void TF_SetAttrFuncName(TF_OperationDescription *node, const char *name,
                        const char *function, size_t length);
void TF_SetAttrShape(TF_OperationDescription *node, const char *name,
                     const int64_t *sizes, int rank);
void TF_SetAttrShapeList(TF_OperationDescription *node, const char *name,
                         const int64_t *const *sizes, const int *ranks,
                         int count);
void TF_SetAttrTensorShapeProto(TF_OperationDescription *node, const char *name,
                                const void *proto, size_t length,
                                TF_Status *status);
void TF_SetAttrTensorShapeProtoList(TF_OperationDescription *node,
                                    const char *name, const void *const *protos,
                                    const size_t *lengths, int count,
                                    TF_Status *status);
void TF_SetAttrTensor(TF_OperationDescription *node, const char *name,
                      TF_Tensor *value, TF_Status *status);
void TF_SetAttrTensorList(TF_OperationDescription *node, const char *name,
                          TF_Tensor *const *items, int count,
                          TF_Status *status);
void TF_SetAttrValueProto(TF_OperationDescription *node, const char *name,
                          const void *proto, size_t length, TF_Status *status);

//===--- Inspecting an operation -----------------------------------------===//

const char *TF_OperationName(TF_Operation *op);
const char *TF_OperationOpType(TF_Operation *op);
const char *TF_OperationDevice(TF_Operation *op);
void TF_OperationToNodeDef(TF_Operation *op, TF_Buffer *proto,
                           TF_Status *status);

int TF_OperationNumInputs(TF_Operation *op);
int TF_OperationNumOutputs(TF_Operation *op);
TF_DataType TF_OperationInputType(TF_Input input);
TF_DataType TF_OperationOutputType(TF_Output output);
/// These two give the number of tensors in what the op declares as `name`.
int TF_OperationInputListLength(TF_Operation *op, const char *name,
                                TF_Status *status);
int TF_OperationOutputListLength(TF_Operation *op, const char *name,
                                 TF_Status *status);

// A function that takes `room` writes no more items than that. If it returns a
// number, that is how many there are.
TF_Output TF_OperationInput(TF_Input input);
void TF_OperationAllInputs(TF_Operation *op, TF_Output *inputs, int room);
int TF_OperationOutputNumConsumers(TF_Output output);
int TF_OperationOutputConsumers(TF_Output output, TF_Input *consumers,
                                int room);
int TF_OperationNumControlInputs(TF_Operation *op);
int TF_OperationGetControlInputs(TF_Operation *op, TF_Operation **ops,
                                 int room);
int TF_OperationNumControlOutputs(TF_Operation *op);
int TF_OperationGetControlOutputs(TF_Operation *op, TF_Operation **ops,
                                  int room);

typedef struct TF_AttrMetadata {
  unsigned char is_list;
  /// -1 unless it is a list.
  int64_t list_size;
  TF_AttrType type;
  /// The bytes of all its strings, or the ranks of all its shapes. Otherwise
  /// -1.
  int64_t total_size;
} TF_AttrMetadata;

int TF_OperationGetNumAttrs(TF_Operation *op);
int TF_OperationGetAttrNameLength(TF_Operation *op, int index);
/// It writes no final zero.
void TF_OperationGetAttrName(TF_Operation *op, int index, char *name,
                             TF_Status *status);
TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation *op, const char *name,
                                            TF_Status *status);

// The items of a list of strings or shapes point into `storage`. The caller
// owns the tensors and the buffers that it gets.
void TF_OperationGetAttrString(TF_Operation *op, const char *name, void *bytes,
                               size_t room, TF_Status *status);
void TF_OperationGetAttrStringList(TF_Operation *op, const char *name,
                                   void **items, size_t *lengths, int room,
                                   void *storage, size_t storageSize,
                                   TF_Status *status);
void TF_OperationGetAttrInt(TF_Operation *op, const char *name, int64_t *value,
                            TF_Status *status);
void TF_OperationGetAttrIntList(TF_Operation *op, const char *name,
                                int64_t *items, int room, TF_Status *status);
void TF_OperationGetAttrFloat(TF_Operation *op, const char *name, float *value,
                              TF_Status *status);
void TF_OperationGetAttrFloatList(TF_Operation *op, const char *name,
                                  float *items, int room, TF_Status *status);
void TF_OperationGetAttrBool(TF_Operation *op, const char *name,
                             unsigned char *value, TF_Status *status);
void TF_OperationGetAttrBoolList(TF_Operation *op, const char *name,
                                 unsigned char *items, int room,
                                 TF_Status *status);
void TF_OperationGetAttrType(TF_Operation *op, const char *name,
                             TF_DataType *value, TF_Status *status);
void TF_OperationGetAttrTypeList(TF_Operation *op, const char *name,
                                 TF_DataType *items, int room,
                                 TF_Status *status);
void TF_OperationGetAttrShape(TF_Operation *op, const char *name,
                              int64_t *sizes, int room, TF_Status *status);
void TF_OperationGetAttrShapeList(TF_Operation *op, const char *name,
                                  int64_t **sizes, int *ranks, int room,
                                  int64_t *storage, int storageSize,
                                  TF_Status *status);
void TF_OperationGetAttrTensorShapeProto(TF_Operation *op, const char *name,
                                         TF_Buffer *proto, TF_Status *status);
void TF_OperationGetAttrTensorShapeProtoList(TF_Operation *op, const char *name,
                                             TF_Buffer **protos, int room,
                                             TF_Status *status);
void TF_OperationGetAttrTensor(TF_Operation *op, const char *name,
                               TF_Tensor **value, TF_Status *status);
void TF_OperationGetAttrTensorList(TF_Operation *op, const char *name,
                                   TF_Tensor **items, int room,
                                   TF_Status *status);
void TF_OperationGetAttrValueProto(TF_Operation *op, const char *name,
                                   TF_Buffer *proto, TF_Status *status);

//===--- Importing a GraphDef --------------------------------------------===//

typedef struct TF_ImportGraphDefOptions TF_ImportGraphDefOptions;
typedef struct TF_ImportGraphDefResults TF_ImportGraphDefResults;

TF_ImportGraphDefOptions *TF_NewImportGraphDefOptions(void);
void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions *options);

// A name or a prefix that is in use is an error, unless it may be made unique.
void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions *options,
                                       const char *prefix);
void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions *options,
                                              unsigned char enabled);
void TF_ImportGraphDefOptionsSetUniquifyPrefix(
    TF_ImportGraphDefOptions *options, unsigned char enabled);
void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions *options,
                                              const char *device);

// Each `node` is a name in the GraphDef.
void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions *options,
                                             const char *node, int index,
                                             TF_Output replacement);
void TF_ImportGraphDefOptionsRemapControlDependency(
    TF_ImportGraphDefOptions *options, const char *node,
    TF_Operation *replacement);
void TF_ImportGraphDefOptionsAddControlDependency(
    TF_ImportGraphDefOptions *options, TF_Operation *predecessor);
void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions *options,
                                             const char *node, int index);
void TF_ImportGraphDefOptionsAddReturnOperation(
    TF_ImportGraphDefOptions *options, const char *node);
int TF_ImportGraphDefOptionsNumReturnOutputs(
    const TF_ImportGraphDefOptions *options);
int TF_ImportGraphDefOptionsNumReturnOperations(
    const TF_ImportGraphDefOptions *options);

// Each adds all the nodes and functions or, on an error, none.
void TF_GraphImportGraphDef(TF_Graph *graph, const TF_Buffer *proto,
                            const TF_ImportGraphDefOptions *options,
                            TF_Status *status);
void TF_GraphImportGraphDefWithReturnOutputs(
    TF_Graph *graph, const TF_Buffer *proto,
    const TF_ImportGraphDefOptions *options, TF_Output *outputs, int count,
    TF_Status *status);
TF_ImportGraphDefResults *
TF_GraphImportGraphDefWithResults(TF_Graph *graph, const TF_Buffer *proto,
                                  const TF_ImportGraphDefOptions *options,
                                  TF_Status *status);

// The arrays last as long as `results`.
void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults *results,
                                           int *count, TF_Output **outputs);
void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults *results,
                                              int *count, TF_Operation ***ops);
void TF_ImportGraphDefResultsMissingUnusedInputMappings(
    TF_ImportGraphDefResults *results, int *count, const char ***nodes,
    int **indices);
void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults *results);

//===--- Functions -------------------------------------------------------===//

typedef struct TF_Function TF_Function;
/// There are none; pass null.
typedef struct TF_FunctionOptions TF_FunctionOptions;

/// The body is `ops` or, if `numOps` is -1, every node but those of `inputs`.
/// `outputNames` and `description` may be null.
TF_Function *TF_GraphToFunction(const TF_Graph *graph, const char *name,
                                unsigned char appendsHash, int numOps,
                                const TF_Operation *const *ops, int numInputs,
                                const TF_Output *inputs, int numOutputs,
                                const TF_Output *outputs,
                                const char *const *outputNames,
                                const TF_FunctionOptions *options,
                                const char *description, TF_Status *status);
/// The same. `effects` run in every call.
TF_Function *TF_GraphToFunctionWithControlOutputs(
    const TF_Graph *graph, const char *name, unsigned char appendsHash,
    int numOps, const TF_Operation *const *ops, int numInputs,
    const TF_Output *inputs, int numOutputs, const TF_Output *outputs,
    const char *const *outputNames, int numEffects,
    const TF_Operation *const *effects, const char *const *effectNames,
    const TF_FunctionOptions *options, const char *description,
    TF_Status *status);
TF_Function *TF_FunctionImportFunctionDef(const void *proto, size_t length,
                                          TF_Status *status);
void TF_DeleteFunction(TF_Function *function);

const char *TF_FunctionName(TF_Function *function);
void TF_FunctionToFunctionDef(TF_Function *function, TF_Buffer *proto,
                              TF_Status *status);
void TF_FunctionSetAttrValueProto(TF_Function *function, const char *name,
                                  const void *proto, size_t length,
                                  TF_Status *status);
void TF_FunctionGetAttrValueProto(TF_Function *function, const char *name,
                                  TF_Buffer *proto, TF_Status *status);

/// Makes the function's name a type of op in `graph`. `gradient` may be null.
void TF_GraphCopyFunction(TF_Graph *graph, const TF_Function *function,
                          const TF_Function *gradient, TF_Status *status);
int TF_GraphNumFunctions(TF_Graph *graph);
/// Returns how many it has written. The caller owns them.
int TF_GraphGetFunctions(TF_Graph *graph, TF_Function **functions, int room,
                         TF_Status *status);

//===--- Loops -----------------------------------------------------------===//

/// The caller builds in the two graphs, and sets `cond_output`, `body_outputs`
/// and `name`.
typedef struct TF_WhileParams {
  const int ninputs;
  TF_Graph *const cond_graph;
  const TF_Output *const cond_inputs;
  TF_Output cond_output;
  TF_Graph *const body_graph;
  const TF_Output *const body_inputs;
  TF_Output *const body_outputs;
  const char *name;
} TF_WhileParams;

/// Unless it fails, one of the next two must follow, and deletes what it made.
TF_WhileParams TF_NewWhile(TF_Graph *graph, TF_Output *inputs, int count,
                           TF_Status *status);
void TF_FinishWhile(const TF_WhileParams *loop, TF_Status *status,
                    TF_Output *outputs);
void TF_AbortWhile(const TF_WhileParams *loop);

//===--- Sessions --------------------------------------------------------===//

typedef struct TF_SessionOptions TF_SessionOptions;

TF_SessionOptions *TF_NewSessionOptions(void);
void TF_DeleteSessionOptions(TF_SessionOptions *options);
/// Takes a ConfigProto.
void TF_SetConfig(TF_SessionOptions *options, const void *proto, size_t length,
                  TF_Status *status);
/// Only "" gives a session.
void TF_SetTarget(TF_SessionOptions *options, const char *target);

/// Thread-safe. It also runs the nodes that its graph gains later.
typedef struct TF_Session TF_Session;

TF_Session *TF_NewSession(TF_Graph *graph, const TF_SessionOptions *options,
                          TF_Status *status);
/// Fills `graph`, which must be empty. `runOptions` and `metaGraph` may be
/// null.
TF_Session *TF_LoadSessionFromSavedModel(const TF_SessionOptions *options,
                                         const TF_Buffer *runOptions,
                                         const char *folder,
                                         const char *const *tags, int numTags,
                                         TF_Graph *graph, TF_Buffer *metaGraph,
                                         TF_Status *status);
/// Cancels the runs in progress, and waits for them.
void TF_CloseSession(TF_Session *session, TF_Status *status);
void TF_DeleteSession(TF_Session *session, TF_Status *status);

/// The caller keeps `feeds`, and owns `results`, which are null after an error.
/// `runOptions` and `metadata` may be null, and the latter stays empty.
void TF_SessionRun(TF_Session *session, const TF_Buffer *runOptions,
                   const TF_Output *inputs, TF_Tensor *const *feeds,
                   int numInputs, const TF_Output *outputs, TF_Tensor **results,
                   int numOutputs, const TF_Operation *const *targets,
                   int numTargets, TF_Buffer *metadata, TF_Status *status);
/// Every run does this by itself.
void TF_ExtendSession(TF_Session *session, TF_Status *status);
/// No op needs a shape function here, so this changes nothing.
void TF_SetRequireShapeInferenceFns(TF_Graph *graph, bool isRequired);

typedef struct TF_DeviceList TF_DeviceList;

TF_DeviceList *TF_SessionListDevices(TF_Session *session, TF_Status *status);
void TF_DeleteDeviceList(TF_DeviceList *list);
int TF_DeviceListCount(const TF_DeviceList *list);
const char *TF_DeviceListName(const TF_DeviceList *list, int index,
                              TF_Status *status);
const char *TF_DeviceListType(const TF_DeviceList *list, int index,
                              TF_Status *status);
int64_t TF_DeviceListMemoryBytes(const TF_DeviceList *list, int index,
                                 TF_Status *status);
uint64_t TF_DeviceListIncarnation(const TF_DeviceList *list, int index,
                                  TF_Status *status);

//===--- The list of ops, and plug-ins -----------------------------------===//

/// An OpList, which the caller owns.
TF_Buffer *TF_GetAllOpList(void);

typedef struct TF_Library TF_Library;

TF_Library *TF_LoadLibrary(const char *path, TF_Status *status);
/// An OpList of what the plug-in has registered, which lasts as long as
/// `library`.
TF_Buffer TF_GetOpList(TF_Library *library);
/// The plug-in stays loaded.
void TF_DeleteLibraryHandle(TF_Library *library);

//===--- Not implemented -------------------------------------------------===//

// Each sets TF_UNIMPLEMENTED. One that has no status, but would change a graph
// or a node, makes that fail when it is next run, exported or finished.

typedef struct TF_ApiDefMap TF_ApiDefMap;
typedef struct TF_DeprecatedSession TF_DeprecatedSession;
typedef struct TF_Server TF_Server;

void TF_SessionPRunSetup(TF_Session *session, const TF_Output *inputs,
                         int numInputs, const TF_Output *outputs,
                         int numOutputs, const TF_Operation *const *targets,
                         int numTargets, const char **handle,
                         TF_Status *status);
void TF_SessionPRun(TF_Session *session, const char *handle,
                    const TF_Output *inputs, TF_Tensor *const *feeds,
                    int numInputs, const TF_Output *outputs,
                    TF_Tensor **results, int numOutputs,
                    const TF_Operation *const *targets, int numTargets,
                    TF_Status *status);
void TF_DeletePRunHandle(const char *handle);

TF_DeprecatedSession *TF_NewDeprecatedSession(const TF_SessionOptions *options,
                                              TF_Status *status);
void TF_CloseDeprecatedSession(TF_DeprecatedSession *session,
                               TF_Status *status);
void TF_DeleteDeprecatedSession(TF_DeprecatedSession *session,
                                TF_Status *status);
TF_DeviceList *TF_DeprecatedSessionListDevices(TF_DeprecatedSession *session,
                                               TF_Status *status);
void TF_ExtendGraph(TF_DeprecatedSession *session, const void *proto,
                    size_t length, TF_Status *status);
void TF_Run(TF_DeprecatedSession *session, const TF_Buffer *runOptions,
            const char **inputs, TF_Tensor **feeds, int numInputs,
            const char **outputs, TF_Tensor **results, int numOutputs,
            const char **targets, int numTargets, TF_Buffer *metadata,
            TF_Status *status);
void TF_PRunSetup(TF_DeprecatedSession *session, const char **inputs,
                  int numInputs, const char **outputs, int numOutputs,
                  const char **targets, int numTargets, const char **handle,
                  TF_Status *status);
void TF_PRun(TF_DeprecatedSession *session, const char *handle,
             const char **inputs, TF_Tensor **feeds, int numInputs,
             const char **outputs, TF_Tensor **results, int numOutputs,
             const char **targets, int numTargets, TF_Status *status);
void TF_Reset(const TF_SessionOptions *options, const char **containers,
              int count, TF_Status *status);

TF_ApiDefMap *TF_NewApiDefMap(TF_Buffer *ops, TF_Status *status);
void TF_DeleteApiDefMap(TF_ApiDefMap *map);
void TF_ApiDefMapPut(TF_ApiDefMap *map, const char *text, size_t length,
                     TF_Status *status);
TF_Buffer *TF_ApiDefMapGet(TF_ApiDefMap *map, const char *name, size_t length,
                           TF_Status *status);
TF_Buffer *TF_GetAllRegisteredKernels(TF_Status *status);
TF_Buffer *TF_GetRegisteredKernelsForOp(const char *type, TF_Status *status);

TF_Server *TF_NewServer(const void *proto, size_t length, TF_Status *status);
void TF_DeleteServer(TF_Server *server);
void TF_ServerStart(TF_Server *server, TF_Status *status);
void TF_ServerStop(TF_Server *server, TF_Status *status);
void TF_ServerJoin(TF_Server *server, TF_Status *status);
const char *TF_ServerTarget(TF_Server *server);
void TF_RegisterLogListener(void (*listener)(const char *));
void TF_RegisterFilesystemPlugin(const char *path, TF_Status *status);

TF_ImportGraphDefResults *TF_GraphImportGraphDefWithResultsNoSerialization(
    TF_Graph *graph, const TF_Buffer *proto,
    const TF_ImportGraphDefOptions *options, TF_Status *status);
void TF_SetAttrPlaceholder(TF_OperationDescription *node, const char *name,
                           const char *parameter);
void TF_UpdateEdge(TF_Graph *graph, TF_Output source, TF_Input input,
                   TF_Status *status);
void TF_AddWhileInputHack(TF_Graph *graph, TF_Output source, TF_Operation *op,
                          TF_Status *status);
void TF_AddOperationControlInput(TF_Graph *graph, TF_Operation *op,
                                 TF_Operation *predecessor);
void TF_RemoveAllControlInputs(TF_Graph *graph, TF_Operation *op);
void TF_SetRequestedDevice(TF_Graph *graph, TF_Operation *op,
                           const char *device);
void TF_SetFullType(TF_Graph *graph, TF_Operation *op, const TF_Buffer *proto);
void TF_SetAttr(TF_Graph *graph, TF_Operation *op, const char *name,
                TF_Buffer *proto, TF_Status *status);
void TF_ClearAttr(TF_Graph *graph, TF_Operation *op, const char *name,
                  TF_Status *status);
TF_Buffer *TF_GetHandleShapeAndType(TF_Graph *graph, TF_Output output);
void TF_SetHandleShapeAndType(TF_Graph *graph, TF_Output output,
                              const void *proto, size_t length,
                              TF_Status *status);

#ifdef __cplusplus
}
#endif
