// What tfkiln's library does and TensorFlow's does not: it refuses what it
// lacks, survives mistakes that crash the other, and has one more function.
#define _POSIX_C_SOURCE 200809L
#include "check_eager.h"

#include <tensorflow/c/c_api_experimental.h>
#include <tensorflow/c/eager/c_api_experimental.h>
#include <tensorflow/c/kernels.h>
#include <tensorflow/c/ops.h>

#define EXPECT(condition) expectAt(condition, __LINE__)
#define FAILS(code, call) ((void)(call), EXPECT(takeCode() == (code)))
#define LACKS(call) FAILS(TF_UNIMPLEMENTED, call)

static void expectAt(bool holds, int line) {
  if (!holds)
    printf("line %d\n", line);
}

static TF_Code takeCode(void) {
  TF_Code code = TF_GetCode(status);
  TF_SetStatus(status, TF_OK, "");
  return code;
}

static void checkMissingSessions(void) {
  LACKS(TF_SessionPRunSetup(0, 0, 0, 0, 0, 0, 0, 0, status));
  LACKS(TF_SessionPRun(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, status));
  LACKS(TF_NewDeprecatedSession(0, status));
  LACKS(TF_CloseDeprecatedSession(0, status));
  LACKS(TF_DeleteDeprecatedSession(0, status));
  LACKS(TF_DeprecatedSessionListDevices(0, status));
  LACKS(TF_ExtendGraph(0, 0, 0, status));
  LACKS(TF_Run(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, status));
  LACKS(TF_PRunSetup(0, 0, 0, 0, 0, 0, 0, 0, status));
  LACKS(TF_PRun(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, status));
  LACKS(TF_Reset(0, 0, 0, status));
  LACKS(TF_NewServer(0, 0, status));
  LACKS(TF_ServerStart(0, status));
  LACKS(TF_ServerStop(0, status));
  LACKS(TF_ServerJoin(0, status));
  LACKS(TFE_ContextSetServerDef(0, 0, 0, 0, status));
  LACKS(TFE_ContextExportRunMetadata(0, 0, status));
  EXPECT(!TF_ServerTarget(0));
  TF_DeletePRunHandle(0);
  TF_DeleteServer(0);
  TFE_ContextEnableRunMetadata(0);
  TFE_ContextDisableRunMetadata(0);
}

static void checkMissingRegistries(void) {
  LACKS(TF_NewApiDefMap(0, status));
  LACKS(TF_ApiDefMapPut(0, 0, 0, status));
  LACKS(TF_ApiDefMapGet(0, 0, 0, status));
  LACKS(TF_GetAllRegisteredKernels(status));
  LACKS(TF_GetRegisteredKernelsForOp(0, status));
  LACKS(TF_RegisterFilesystemPlugin(0, status));
  LACKS(TF_LoadPluggableDeviceLibrary(0, status));
  LACKS(TF_RegisterKernelBuilderWithKernelDef(0, 0, 0, status));
  LACKS(TF_OpKernelConstruction_GetAttrFunction(0, 0, status));
  LACKS(TF_GetStream(0, status));
  LACKS(TF_GetSerializedConfigProto(0, 0, status));
  LACKS(TF_GetSerializedFunctionDefLibrary(0, 0, status));
  LACKS(TF_GetSerializedResourceHandleProto(0, 0, 0, status));
  LACKS(TF_NewCheckpointReader(0, status));
  LACKS(TF_CheckpointReaderGetTensor(0, 0, status));
  LACKS(TF_CheckpointReaderGetVariableShape(0, 0, 0, 0, status));
  EXPECT(!TF_CheckpointReaderSize(0) && !TF_CheckpointReaderHasTensor(0, 0));
  EXPECT(!TF_CheckpointReaderGetVariable(0, 0) &&
         !TF_CheckpointReaderGetVariableDataType(0, 0));
  EXPECT(!TF_CheckpointReaderGetVariableNumDims(0, 0));
  TF_DeleteCheckpointReader(0);
  TF_DeleteApiDefMap(0);
  TF_DeletePluggableDeviceLibraryHandle(0);
  TF_RegisterLogListener(0);
}

static TF_Code codeOfFetch(TF_Session *session, TF_Output output) {
  Run run = newRun(session);
  fetch(&run, output);
  execute(&run);
  TF_DeleteTensor(run.results[0]);
  return takeCode();
}

static float valueOf(TF_Graph *graph, TF_Output output) {
  TF_Session *session = openSession(graph);
  Run run = newRun(session);
  fetch(&run, output);
  execute(&run);
  MUST();
  closeSession(session);
  return takeFloat(run.results[0]);
}

static void checkMissingChanges(void) {
  for (int change = 0; change < 3; ++change) {
    TF_Graph *graph = TF_NewGraph();
    TF_Output x = constant(graph, "x", TF_FLOAT, "", "1");
    TF_Session *session = openSession(graph);
    LACKS(TF_UpdateEdge(graph, x, inputOf(x.oper, 0), status));
    LACKS(TF_AddWhileInputHack(graph, x, x.oper, status));
    LACKS(TF_SetAttr(graph, x.oper, "_a", 0, status));
    LACKS(TF_ClearAttr(graph, x.oper, "_a", status));
    LACKS(TF_SetHandleShapeAndType(graph, x, 0, 0, status));
    LACKS(TF_GraphRemoveFunction(graph, "f", status));
    LACKS(
        TF_GraphImportGraphDefWithResultsNoSerialization(graph, 0, 0, status));
    EXPECT(!TF_GetHandleShapeAndType(graph, x));
    TF_SetFullType(graph, x.oper, 0);
    TF_OperationDescription *node = TF_NewOperation(graph, "NoOp", "nothing");
    TF_SetAttrPlaceholder(node, "_a", "b");
    LACKS(TF_FinishOperation(node, status));
    EXPECT(codeOfFetch(session, x) == TF_OK);

    if (change == 0)
      TF_AddOperationControlInput(graph, x.oper, noOp(graph, "first"));
    else if (change == 1)
      TF_RemoveAllControlInputs(graph, x.oper);
    else
      TF_SetRequestedDevice(graph, x.oper, CPU0);
    EXPECT(codeOfFetch(session, x) == TF_UNIMPLEMENTED);
    closeSession(session);
    TF_DeleteGraph(graph);
  }
}

static void checkMistakes(void) {
  TF_Graph *graph = TF_NewGraph(), *other = TF_NewGraph();
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "");
  TF_Output absent = outputOf(TF_GraphOperationByName(graph, "absent"), 0);
  TF_Output foreign = constant(other, "x", TF_FLOAT, "", "1");
  TF_Session *session = openSession(graph);
  EXPECT(codeOfFetch(session, absent) == TF_INVALID_ARGUMENT);
  EXPECT(codeOfFetch(session, foreign) == TF_INVALID_ARGUMENT);
  FAILS(TF_INVALID_ARGUMENT, TF_GraphGetTensorNumDims(graph, absent, status));
  FAILS(TF_INVALID_ARGUMENT,
        TF_FinishOperation(describe1(graph, "Neg", "y", absent), status));
  FAILS(TF_INVALID_ARGUMENT,
        TF_FinishOperation(describe1(graph, "Neg", "y", foreign), status));
  // TensorFlow takes such names, and then cannot tell what an input means.
  FAILS(TF_INVALID_ARGUMENT,
        TF_FinishOperation(describe1(graph, "Neg", "x:0", x), status));
  FAILS(TF_INVALID_ARGUMENT,
        TF_FinishOperation(describe1(graph, "Neg", "", x), status));

  Run run = newRun(session);
  feed(&run, x, NULL);
  fetch(&run, unary(graph, "Neg", "y", x));
  FAILS(TF_INVALID_ARGUMENT, execute(&run));
  int64_t negative = -1, huge = INT64_C(1) << 50;
  EXPECT(!TF_AllocateTensor(TF_FLOAT, &negative, 1, 4));
  EXPECT(!TF_AllocateTensor(TF_FLOAT, &huge, 1, 4));

  // TensorFlow would give two nodes one name.
  TF_Buffer *exported = exportGraph(other);
  TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
  TF_ImportGraphDefOptionsSetPrefix(options, "again");
  FAILS(TF_OK, TF_GraphImportGraphDef(graph, exported, options, status));
  FAILS(TF_INVALID_ARGUMENT,
        TF_GraphImportGraphDef(graph, exported, options, status));
  TF_DeleteImportGraphDefOptions(options);
  TF_DeleteBuffer(exported);
  closeSession(session);
  TF_DeleteGraph(other);
  TF_DeleteGraph(graph);
}

static void checkResultOfAResult(void) {
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = constant(graph, "x", TF_FLOAT, "", "2"), powers[2], gradient;
  powers[0] = binary(graph, "Mul", "square", x, x);
  powers[1] = binary(graph, "Mul", "cube", powers[0], x);
  FAILS(TF_OK,
        TF_AddGradients(graph, powers, 2, &x, 1, NULL, status, &gradient));
  EXPECT(valueOf(graph, gradient) == 4 + 12);
  TF_DeleteGraph(graph);
}

// The gradient function is made to disagree with the body.
static void checkGradientFunction(void) {
  TF_Graph *graph = TF_NewGraph(), *body = TF_NewGraph();
  TF_Output given[] = {placeholder(body, "x", TF_FLOAT, ""),
                       placeholder(body, "upstream", TF_FLOAT, "")};
  TF_Output product = binary(body, "Mul", "product", given[0], given[1]);
  TF_Function *slope =
      TF_GraphToFunction(body, "Slope", 0, -1, NULL, 2, given, 1, &product,
                         NULL, NULL, NULL, status);
  TF_Function *with = floatFunction("With", "Mul", "2"),
              *without = floatFunction("Without", "Mul", "2");
  FAILS(TF_OK, TF_GraphCopyFunction(graph, with, slope, status));
  FAILS(TF_OK, TF_GraphCopyFunction(graph, without, NULL, status));
  TF_Output x = constant(graph, "x", TF_FLOAT, "", "7"), gradient;
  TF_Output y =
      unary(graph, "Without", "y", unary(graph, "With", "between", x));
  FAILS(TF_OK, TF_AddGradients(graph, &y, 1, &x, 1, NULL, status, &gradient));
  EXPECT(valueOf(graph, gradient) == 7 * 2);
  TF_DeleteFunction(slope);
  TF_DeleteFunction(with);
  TF_DeleteFunction(without);
  TF_DeleteGraph(body);
  TF_DeleteGraph(graph);
}

static void checkImportOfClashingShapes(void) {
  TF_Graph *graph = TF_NewGraph();
  TF_Output pair = constant(graph, "pair", TF_FLOAT, "2", "");
  binary(graph, "AddV2", "sum", pair,
         constant(graph, "other", TF_FLOAT, "2", ""));
  TF_Buffer *exported = exportGraph(graph);
  TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
  TF_ImportGraphDefOptionsSetPrefix(options, "again");
  TF_ImportGraphDefOptionsAddInputMapping(
      options, "other", 0, constant(graph, "three", TF_FLOAT, "3", ""));
  FAILS(TF_OK, TF_GraphImportGraphDef(graph, exported, options, status));
  TF_Session *session = openSession(graph);
  EXPECT(codeOfFetch(session, named(graph, "again/sum")) ==
         TF_INVALID_ARGUMENT);
  closeSession(session);
  TF_DeleteImportGraphDefOptions(options);
  TF_DeleteBuffer(exported);
  TF_DeleteGraph(graph);
}

static void checkEager(void) {
  openContext(true);
  TFE_Op *op = opOnValue("FloorDiv", TF_INT32, "", "1");
  addValue(op, TF_INT32, "", "0");
  // TensorFlow takes this spelling only for a copy.
  FAILS(TF_OK, TFE_OpSetDevice(op, "CPU:0", status));
  TFE_TensorHandle *failed = resultOf(op);
  FAILS(TF_INVALID_ARGUMENT, TFE_TensorHandleGetStatus(failed, status));
  TFE_DeleteContext(context);
  TFE_DeleteTensorHandle(failed);
}

// Together these variables would go past the limit that `main` sets.
static void checkFunctionsKeepNoVariable(void) {
  TF_Graph *body = TF_NewGraph();
  TF_Output argument = placeholder(body, "v", TF_RESOURCE, "");
  TF_Output size =
      unary(body, "Size", "size", readVariable(body, "read", argument, NULL));
  openContext(false);
  addFunction(TF_GraphToFunction(body, "SizeOf", 0, -1, NULL, 1, &argument, 1,
                                 &size, NULL, NULL, NULL, status));
  for (int round = 0; round < 8; ++round) {
    TFE_Op *op = newOp("VarHandleOp");
    TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
    setOpShape(op, "shape", "?");
    TFE_TensorHandle *variable = resultOf(op);
    op = opOn("AssignVariableOp", variable);
    addValue(op, TF_FLOAT, "4000000", "");
    resultOf(op);
    TFE_DeleteTensorHandle(resultOf(opOn("SizeOf", variable)));
    TFE_DeleteTensorHandle(variable);
  }
  TFE_DeleteContext(context);
  TF_DeleteGraph(body);
}

static void checkSimulatedGpu(void) {
  const char *gpu = "/job:localhost/replica:0/task:0/device:GPU:0";
  setenv("TFKILN_GPU", "sim", 1);
  openContext(false);
  setenv("TFKILN_GPU", "off", 1);
  TF_DeviceList *devices = TFE_ContextListDevices(context, status);
  EXPECT(TF_DeviceListCount(devices) == 2 &&
         !strcmp(TF_DeviceListType(devices, 1, status), "GPU"));
  TF_DeleteDeviceList(devices);

  TFE_TensorHandle *onCpu = makeHandle(TF_FLOAT, "", "3"), *result = NULL;
  TFE_TensorHandle *onGpu =
      TFE_TensorHandleCopyToDevice(onCpu, context, "GPU:0", status);
  TFE_ContextSetThreadLocalDevicePlacementPolicy(context,
                                                 TFE_DEVICE_PLACEMENT_EXPLICIT);
  TFE_Op *op = opOn("Neg", onCpu);
  int count = 1;
  FAILS(TF_INVALID_ARGUMENT, TFE_Execute(op, &result, &count, status));
  TFE_DeleteOp(op);
  result = resultOf(opOn("Neg", onGpu));
  EXPECT(!strcmp(TFE_TensorHandleDeviceName(result, status), gpu));
  EXPECT(takeFloat(TFE_TensorHandleResolve(result, status)) == -3);
  TFE_DeleteTensorHandle(result);
  TFE_DeleteTensorHandle(onGpu);
  TFE_DeleteTensorHandle(onCpu);
  TFE_DeleteContext(context);
}

// Each of these results could share memory that a later run reads.
static void checkResultsCanBeWritten(void) {
  TF_Graph *graph = TF_NewGraph();
  TF_Output two = constant(graph, "two", TF_FLOAT, "", "2");
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "");
  TF_Output handle = resourceVariable(graph, "v", "");
  TF_Output read = readVariable(graph, "read", handle, NULL);
  TF_Output sum = binary(graph, "AddV2", "sum", x, x);
  TF_Output absolute = unary(graph, "Abs", "absolute", read);
  TF_Output assign = binary(graph, "AssignVariableOp", "assign", handle, sum);
  TF_Session *session = openSession(graph);
  for (int round = 0; round < 3; ++round) {
    Run run = newRun(session);
    feed(&run, x, floatScalar(1));
    fetch(&run, two);
    fetch(&run, sum);
    fetch(&run, sum);
    if (round == 0) {
      target(&run, assign.oper);
    } else {
      fetch(&run, read);
      fetch(&run, absolute);
    }
    FAILS(TF_OK, execute(&run));
    for (int i = 0; i < run.numFetches; ++i) {
      float *value = TF_TensorData(run.results[i]);
      EXPECT(*value == 2);
      *value = -1;
      TF_DeleteTensor(run.results[i]);
    }
  }
  closeSession(session);
  TF_DeleteGraph(graph);
}

static void checkVariablesKeepNoFeed(void) {
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "");
  TF_Output handle = resourceVariable(graph, "v", "");
  const TF_Operation *assign =
      binary(graph, "AssignVariableOp", "assign", handle, x).oper;
  TF_Session *session = openSession(graph);
  TF_Tensor *value = floatScalar(1);
  FAILS(TF_OK, TF_SessionRun(session, 0, &x, &value, 1, 0, 0, 0, &assign, 1, 0,
                             status));
  *(float *)TF_TensorData(value) = 2;
  Run run = newRun(session);
  fetch(&run, readVariable(graph, "read", handle, NULL));
  FAILS(TF_OK, execute(&run));
  EXPECT(takeFloat(run.results[0]) == 1);
  TF_DeleteTensor(value);
  closeSession(session);
  TF_DeleteGraph(graph);
}

static TF_Code codeOfWriting(const char *path) {
  openContext(false);
  TFE_Op *op = opOnValue("WriteFile", TF_STRING, "", path);
  addValue(op, TF_STRING, "", "text");
  int count = 0;
  TFE_Execute(op, NULL, &count, status);
  TFE_DeleteOp(op);
  TFE_DeleteContext(context);
  return takeCode();
}

static void checkFileAccess(void) {
  EXPECT(codeOfWriting("written") == TF_PERMISSION_DENIED);
  setenv("TFKILN_ALLOW_WRITE", "elsewhere:.", 1);
  EXPECT(codeOfWriting("written") == TF_OK);
  EXPECT(codeOfWriting("../written") == TF_PERMISSION_DENIED);
}

// With one input it cubes that, and with two it gives the gradient.
static void computeCube(void *state, TF_OpKernelContext *call) {
  (void)state;
  TF_Status *own = TF_NewStatus();
  float inputs[2] = {0, 0};
  for (int i = 0; i < TF_NumInputs(call); ++i) {
    TF_Tensor *input = NULL;
    TF_GetInput(call, i, &input, own);
    inputs[i] = takeFloat(input);
  }
  float x = inputs[0];
  TF_Tensor *result =
      floatScalar(TF_NumInputs(call) == 1 ? x * x * x : 3 * x * x * inputs[1]);
  TF_SetOutput(call, 0, result, own);
  TF_DeleteTensor(result);
  TF_DeleteStatus(own);
}

static void registerCube(const char *name, const char *gradient) {
  TF_OpDefinitionBuilder *op = TF_NewOpDefinitionBuilder(name);
  TF_OpDefinitionBuilderAddInput(op, "x: float");
  if (gradient)
    TF_OpDefinitionBuilderSetGradientOp(op, gradient);
  else
    TF_OpDefinitionBuilderAddInput(op, "upstream: float");
  TF_OpDefinitionBuilderAddOutput(op, "y: float");
  FAILS(TF_OK, TF_RegisterOpDefinition(op, status));
  FAILS(TF_OK,
        TF_RegisterKernelBuilder(
            name, TF_NewKernelBuilder(name, "CPU", NULL, computeCube, NULL),
            status));
}

static void checkGradientOp(void) {
  registerCube("Cube", "CubeGrad");
  registerCube("CubeGrad", NULL);
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = constant(graph, "x", TF_FLOAT, "", "2"), gradient;
  TF_Output y = unary(graph, "Neg", "y", unary(graph, "Cube", "cube", x));
  FAILS(TF_OK, TF_AddGradients(graph, &y, 1, &x, 1, NULL, status, &gradient));
  EXPECT(valueOf(graph, gradient) == -12);
  TF_DeleteGraph(graph);
  LACKS(TF_RegisterKernelBuilder(
      "Neg", TF_NewKernelBuilder("Neg", "CPU", NULL, computeCube, NULL),
      status));
}

static int writeOps(const char *path) {
  TF_Buffer *ops = TF_GetAllOpList();
  FILE *file = fopen(path, "wb");
  bool isWhole = file &&
                 fwrite(ops->data, 1, ops->length, file) == ops->length &&
                 !fclose(file);
  TF_DeleteBuffer(ops);
  return !isWhole;
}

int main(int argc, char **argv) {
  if (argc == 3 && !strcmp(argv[1], "--write-ops"))
    return writeOps(argv[2]);
  setenv("TFKILN_MEMORY_MB", "100", 1);
  beginProgram();
  checkFunctionsKeepNoVariable();
  checkMissingSessions();
  checkMissingRegistries();
  checkMissingChanges();
  checkMistakes();
  checkResultOfAResult();
  checkGradientFunction();
  checkImportOfClashingShapes();
  checkEager();
  checkSimulatedGpu();
  checkResultsCanBeWritten();
  checkVariablesKeepNoFeed();
  checkFileAccess();
  checkGradientOp();
  return endProgram();
}
