// Eager contexts, handles and ops. Valid as C11 and as C++17, which
// TensorFlow's eager/c_api_experimental.h needs.
#include "check_eager.h"

#include <tensorflow/c/eager/c_api_experimental.h>

static void checkHandles(void) {
  TFE_TensorHandle *handle = makeHandle(TF_INT64, "2,3", "1 2 3 4 5 6");
  printInt("type", TFE_TensorHandleDataType(handle));
  printInt("rank", TFE_TensorHandleNumDims(handle, status));
  printInt("elements", TFE_TensorHandleNumElements(handle, status));
  printInt("second size", TFE_TensorHandleDim(handle, 1, status));
  printText("device", TFE_TensorHandleDeviceName(handle, status));
  printText("backing device",
            TFE_TensorHandleBackingDeviceName(handle, status));
  printText("device type", TFE_TensorHandleDeviceType(handle, status));
  printInt("device id", TFE_TensorHandleDeviceID(handle, status));
  TFE_TensorHandleGetStatus(handle, status);
  report("status of a handle");
  TFE_TensorDebugInfo *info = TFE_TensorHandleTensorDebugInfo(handle, status);
  MUST();
  for (int i = 0; i < TFE_TensorDebugInfoOnDeviceNumDims(info); ++i)
    printInt("size on the device", TFE_TensorDebugInfoOnDeviceDim(info, i));
  TFE_DeleteTensorDebugInfo(info);
  TFE_TensorHandle *alias = TFE_TensorHandleCopySharingTensor(handle, status);
  TFE_DeleteTensorHandle(handle);
  printHandle("alias outlives its source", alias);
  TFE_DeleteTensorHandle(alias);

  TF_Tensor *tensor = makeTensor(TF_STRING, "2", "first second");
  handle = TFE_NewTensorHandleFromTensor(context, tensor, status);
  TF_DeleteTensor(tensor);
  printHandle("handle from a tensor", handle);
  TFE_DeleteTensorHandle(handle);
  printOp("no elements", opOnValue("Neg", TF_FLOAT, "0,2", ""));
}

static void checkNullHandles(void) {
#define TRY(label, call) (printInt(label, call), report(label))
  TRY("rank of null", TFE_TensorHandleNumDims(NULL, status));
  TRY("elements of null", TFE_TensorHandleNumElements(NULL, status));
  TRY("size of null", TFE_TensorHandleDim(NULL, 0, status));
  TRY("id of null", TFE_TensorHandleDeviceID(NULL, status));
  TRY("device of null", !TFE_TensorHandleDeviceName(NULL, status));
  TRY("device type of null", !TFE_TensorHandleDeviceType(NULL, status));
  TRY("backing of null", !TFE_TensorHandleBackingDeviceName(NULL, status));
  TRY("alias of null", !TFE_TensorHandleCopySharingTensor(NULL, status));
  TRY("value of null", !TFE_TensorHandleResolve(NULL, status));
  TRY("copy of null",
      !TFE_TensorHandleCopyToDevice(NULL, context, CPU0, status));
#undef TRY
  TFE_DeleteTensorHandle(NULL);
  TFE_DeleteOp(NULL);
  TFE_DeleteContext(NULL);
  TFE_DeleteContextOptions(NULL);
}

static void checkOps(void) {
  TFE_TensorHandle *x = makeHandle(TF_FLOAT, "2,2", "1 2 3 4");
  TFE_Op *op = opOn("MatMul", x);
  addInput(op, x);
  printText("op name", TFE_OpGetName(op, status));
  printBool("op context", TFE_OpGetContext(op, status) == context);
  printText("op device", TFE_OpGetDevice(op, status));
  printInt("flat inputs", TFE_OpGetFlatInputCount(op, status));
  printHandle("flat input", TFE_OpGetFlatInput(op, 1, status));
  printResults("product", op);
  printInt("flat inputs after executing", TFE_OpGetFlatInputCount(op, status));
  TFE_OpReset(op, "Neg", "/cpu:0", status);
  report("reset");
  printText("name after the reset", TFE_OpGetName(op, status));
  printText("device after the reset", TFE_OpGetDevice(op, status));
  addValue(op, TF_INT32, "", "3");
  printResults("after the reset", op);
  TFE_OpReset(op, "Frobnicate", NULL, status);
  report("reset to an unknown op");
  TFE_DeleteOp(op);
  TFE_ContextStartStep(context);
  printOp("within a step", opOn("Square", x));
  TFE_ContextEndStep(context);
  TFE_ContextClearCaches(context);
  printOp("after clearing caches", opOn("Square", x));
  printHandle("input is unchanged", x);
  printOp("two results", opOnValue("Unique", TF_INT32, "4", "7 8 7 9"));
  printOp("no results", newOp("NoOp"));
  TFE_DeleteTensorHandle(x);
}

static void checkMistakes(void) {
  printBool("no op", !TFE_NewOp(context, "Frobnicate", status));
  report("unknown op");
  printOp("no inputs", newOp("Neg"));
  printOp("too few inputs", opOnValue("AddV2", TF_FLOAT, "", "1"));
  TFE_Op *op = opOnValue("AddV2", TF_FLOAT, "", "1");
  addValue(op, TF_INT32, "", "2");
  printOp("types differ", op);
  op = opOnValue("AddV2", TF_FLOAT, "2", "");
  addValue(op, TF_FLOAT, "3", "");
  printOp("shapes differ", op);
  printOp("type not allowed", opOnValue("Sqrt", TF_STRING, "", "four"));
  printOp("fixed type differs", opOnValue("LogicalNot", TF_FLOAT, "", "1"));
  op = opOnValue("FloorDiv", TF_INT32, "", "1");
  addValue(op, TF_INT32, "", "0");
  printOp("division by zero", op);
  op = opOnValue("Unique", TF_INT32, "1", "7");
  TFE_TensorHandle *result = NULL;
  int count = 1;
  TFE_Execute(op, &result, &count, status);
  report("too little room for results");
  TFE_DeleteOp(op);
  printOp("after the mistakes", opOnValue("Neg", TF_FLOAT, "", "1"));
}

static TFE_TensorHandle *newVariable(const char *name) {
  TFE_Op *op = newOp("VarHandleOp");
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  setOpShape(op, "shape", "");
  setOpString(op, "shared_name", name);
  return resultOf(op);
}

static TFE_Op *readOp(TFE_TensorHandle *variable, TF_DataType type) {
  TFE_Op *op = opOn("ReadVariableOp", variable);
  TFE_OpSetAttrType(op, "dtype", type);
  return op;
}

static TFE_Op *updateOp(const char *name, TFE_TensorHandle *variable,
                        const char *word) {
  TFE_Op *op = opOn(name, variable);
  addValue(op, TF_FLOAT, "", word);
  return op;
}

static void checkVariables(void) {
  TFE_TensorHandle *v = newVariable("v"), *same = newVariable("v");
  TFE_TensorHandle *other = newVariable("other");
  printInt("type of a variable", TFE_TensorHandleDataType(v));
  printInt("rank of a variable", TFE_TensorHandleNumDims(v, status));
  printOp("assign", updateOp("AssignVariableOp", v, "2"));
  TFE_TensorHandle *before = resultOf(readOp(v, TF_FLOAT));
  printOp("add", updateOp("AssignAddVariableOp", same, "0.5"));
  printOp("read", readOp(v, TF_FLOAT));
  printHandle("earlier read", before);
  printOp("other is initialised", opOn("VarIsInitializedOp", other));
  printOp("destroy", opOn("DestroyResourceOp", same));
  printOp("initialised after destruction", opOn("VarIsInitializedOp", v));
  TFE_DeleteTensorHandle(before);
  TFE_DeleteTensorHandle(other);
  TFE_DeleteTensorHandle(same);
  TFE_DeleteTensorHandle(v);
}

static void checkVariableMistakes(void) {
  TFE_TensorHandle *v = newVariable("v");
  printOp("read too early", readOp(v, TF_FLOAT));
  printOp("add too early", updateOp("AssignAddVariableOp", v, "1"));
  resultOf(updateOp("AssignVariableOp", v, "2"));
  printOp("read as another type", readOp(v, TF_INT32));
  TFE_Op *op = opOn("AssignAddVariableOp", v);
  addValue(op, TF_FLOAT, "2", "");
  printOp("add another shape", op);
  TFE_DeleteTensorHandle(v);
}

static void checkFunctions(void) {
  printBool("has the function at first",
            TFE_ContextHasFunction(context, "Scale"));
  addFunction(floatFunction("Scale", "Mul", "2"));
  printBool("has the function", TFE_ContextHasFunction(context, "Scale"));
  printBool("has an op as a function", TFE_ContextHasFunction(context, "Neg"));
  printOp("call", opOnValue("Scale", TF_FLOAT, "2", "1 2"));
  printOp("call with another rank", opOnValue("Scale", TF_FLOAT, "", "4"));
  printOp("call with another type", opOnValue("Scale", TF_INT32, "", "4"));
  printOp("call without arguments", newOp("Scale"));
  TF_Function *other = floatFunction("Scale", "Mul", "3");
  TFE_ContextRemoveFunction(context, "Scale", status);
  report("remove");
  printBool("has the function after removal",
            TFE_ContextHasFunction(context, "Scale"));
  TFE_ContextRemoveFunction(context, "Scale", status);
  report("remove again");
  TFE_NewOp(context, "Scale", status);
  report("op of a removed function");
  TF_Buffer *buffer = TF_NewBuffer();
  TF_FunctionToFunctionDef(other, buffer, status);
  TFE_ContextAddFunctionDef(context, (const char *)buffer->data, buffer->length,
                            status);
  report("add a definition");
  TF_DeleteBuffer(buffer);
  printOp("call of the new body", opOnValue("Scale", TF_FLOAT, "", "4"));
  addFunction(other);
  TFE_ContextRemoveFunction(context, "Scale", status);
  printBool("added twice, removed once",
            TFE_ContextHasFunction(context, "Scale"));
  other = floatFunction("Scale", "Mul", "5");
  TFE_ContextAddFunction(context, other, status);
  report("another body of the same name");
  TF_DeleteFunction(other);
  TFE_ContextAddFunctionDef(context, GARBAGE, 3, status);
  report("garbage for a definition");
}

static void checkStatefulFunction(void) {
  TF_Graph *body = TF_NewGraph();
  TF_Output inputs[] = {placeholder(body, "v", TF_RESOURCE, ""),
                        placeholder(body, "x", TF_FLOAT, "")};
  TF_Operation *bump =
      binary(body, "AssignAddVariableOp", "bump", inputs[0], inputs[1]).oper;
  TF_Output read = readVariable(body, "read", inputs[0], bump);
  addFunction(toFunction(body, "Bump", 2, inputs, 1, &read));
  TFE_TensorHandle *v = newVariable("counter");
  resultOf(updateOp("AssignVariableOp", v, "1"));
  printOp("first bump", updateOp("Bump", v, "2"));
  printOp("second bump", updateOp("Bump", v, "4"));
  printOp("after the bumps", readOp(v, TF_FLOAT));
  TFE_DeleteTensorHandle(v);
}

static void *printPolicy(void *label) {
  printInt((const char *)label, TFE_ContextGetDevicePlacementPolicy(context));
  return NULL;
}

static void checkPolicies(void) {
  printInt("default policy", TFE_ContextGetDevicePlacementPolicy(context));
  TFE_ContextSetThreadLocalDevicePlacementPolicy(context,
                                                 TFE_DEVICE_PLACEMENT_WARN);
  printInt("policy of this thread",
           TFE_ContextGetDevicePlacementPolicy(context));
  pthread_t thread;
  char label[] = "policy of another thread";
  if (pthread_create(&thread, NULL, printPolicy, label) != 0)
    abort();
  pthread_join(thread, NULL);
}

static void runOn(const char *device) {
  TFE_Op *op = opOnValue("Neg", TF_FLOAT, "", "1");
  TFE_OpSetDevice(op, device, status);
  printText("run on", device);
  if (report("device set")) {
    printText("requested", TFE_OpGetDevice(op, status));
    TFE_TensorHandle *result = NULL;
    int count = 1;
    TFE_Execute(op, &result, &count, status);
    if (report("executed"))
      printText("placed", TFE_TensorHandleDeviceName(result, status));
    TFE_DeleteTensorHandle(result);
  }
  TFE_DeleteOp(op);
}

static void copyTo(const char *device) {
  TFE_TensorHandle *x = makeHandle(TF_FLOAT, "2", "1 2");
  TFE_TensorHandle *copy =
      TFE_TensorHandleCopyToDevice(x, context, device, status);
  TFE_DeleteTensorHandle(x);
  printText("copy to", device);
  if (!report("copied"))
    return;
  printText("copied to", TFE_TensorHandleBackingDeviceName(copy, status));
  printInt("copied to id", TFE_TensorHandleDeviceID(copy, status));
  printOp("op on the copy", opOn("Neg", copy));
  TFE_DeleteTensorHandle(copy);
}

static void checkPlacement(void) {
  printDevices("devices", TFE_ContextListDevices(context, status));
  TFE_ContextSetLogDevicePlacement(context, 0, status);
  report("no logging");
  const char *devices[] = {CPU0, CPU1, "/device:GPU:9", "nonsense"};
  TFE_ContextSetSoftDevicePlacement(context, 0, status);
  report("hard placement");
  runOn("/cpu:0");
  copyTo("CPU:0");
  for (int i = 0; i < COUNT(devices); ++i) {
    runOn(devices[i]);
    copyTo(devices[i]);
  }
  TFE_ContextSetSoftDevicePlacement(context, 1, status);
  report("soft placement");
  runOn("/device:GPU:9");
}

static void checkOptions(TFE_ContextDevicePlacementPolicy policy) {
  static const char twoCpus[] = "\x0a\x07\x0a\x03"
                                "CPU\x10\x02";
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_ContextOptionsSetConfig(options, GARBAGE, 3, status);
  report("garbage for a config");
  TFE_ContextOptionsSetConfig(options, twoCpus, 9, status);
  TFE_ContextOptionsSetDevicePlacementPolicy(options, policy);
  context = TFE_NewContext(options, status);
  TFE_DeleteContextOptions(options);
  printDevices("configured devices", TFE_ContextListDevices(context, status));
  printInt("configured policy", TFE_ContextGetDevicePlacementPolicy(context));
  runOn(CPU1);
  copyTo(CPU1);
  TFE_DeleteContext(context);
}

static void checkExecutor(void) {
  TFE_Executor *executor = TFE_ContextGetExecutorForThread(context);
  printBool("executor is async", TFE_ExecutorIsAsync(executor));
  TFE_TensorHandle *x = makeHandle(TF_INT32, "2", "1 -1");
  for (int i = 0; i < 10; ++i) {
    TFE_Op *op = opOn("AddV2", x);
    addInput(op, x);
    TFE_DeleteTensorHandle(x);
    x = resultOf(op);
  }
  printInt("size of a chain's end", TFE_TensorHandleDim(x, 0, status));
  TFE_ExecutorWaitForAllPendingNodes(executor, status);
  report("wait for the executor");
  TFE_ContextAsyncWait(context, status);
  report("wait for the context");
  printHandle("end of a chain", x);
  TFE_DeleteTensorHandle(x);
  TFE_DeleteExecutor(executor);
}

static void checkOwnExecutor(void) {
  TFE_Executor *usual = TFE_ContextGetExecutorForThread(context),
               *own = TFE_NewExecutor(false, false, 0);
  TFE_ContextSetExecutorForThread(context, own);
  TFE_Op *op = opOnValue("FloorDiv", TF_INT32, "", "1");
  addValue(op, TF_INT32, "", "0");
  TFE_TensorHandle *result = NULL;
  int count = 1;
  TFE_Execute(op, &result, &count, status);
  report("failure without a queue");
  TFE_DeleteOp(op);
  printOp("next op without a queue", opOnValue("Neg", TF_INT32, "", "1"));
  printBool("custom device", TFE_IsCustomDevice(context, CPU0));
  TFE_ContextSetExecutorForThread(context, usual);
  TFE_DeleteExecutor(own);
  TFE_DeleteExecutor(usual);
}

static void checkLateError(void) {
  TFE_Executor *executor = TFE_ContextGetExecutorForThread(context);
  TFE_Op *op = opOnValue("FloorDiv", TF_INT32, "", "1");
  addValue(op, TF_INT32, "", "0");
  TFE_TensorHandle *result = resultOf(op);
  TFE_ExecutorWaitForAllPendingNodes(executor, status);
  report("wait after a failure");
  printHandle("value of a failure", result);
  printOp("op before clearing", opOnValue("Neg", TF_INT32, "", "1"));
  TFE_ExecutorClearError(executor);
  TFE_ExecutorWaitForAllPendingNodes(executor, status);
  report("wait after clearing");
  printOp("op after clearing", opOnValue("Neg", TF_INT32, "", "1"));
  TFE_DeleteTensorHandle(result);
  TFE_DeleteExecutor(executor);
}

static double computeRepeatedly(void *variable, int index) {
  double total = 0;
  for (int i = 0; i < 25; ++i) {
    TFE_TensorHandle *x = toHandle(floatScalar((float)index));
    TFE_TensorHandle *y = resultOf(opOn(i % 2 ? "Square" : "Triple", x));
    resultOf(
        updateOp("AssignAddVariableOp", (TFE_TensorHandle *)variable, "1"));
    total += takeFloat(TFE_TensorHandleResolve(y, status));
    TFE_DeleteTensorHandle(x);
    TFE_DeleteTensorHandle(y);
  }
  return total;
}

static void checkThreads(void) {
  addFunction(floatFunction("Triple", "Mul", "3"));
  TFE_TensorHandle *v = newVariable("shared");
  resultOf(updateOp("AssignVariableOp", v, "0"));
  printThreads("threads", computeRepeatedly, v);
  printOp("updates of all threads", readOp(v, TF_FLOAT));
  TFE_DeleteTensorHandle(v);
}

static void inContext(bool async, void (*check)(void)) {
  openContext(async);
  check();
  TFE_DeleteContext(context);
}

int main(void) {
  beginProgram();
  void (*inBothModes[])(void) = {checkHandles, checkVariables,
                                 checkStatefulFunction, checkExecutor,
                                 checkThreads};
  void (*inSyncMode[])(void) = {
      checkNullHandles, checkOps,      checkMistakes, checkVariableMistakes,
      checkFunctions,   checkPolicies, checkPlacement};
  for (int async = 0; async < 2; ++async) {
    printBool("async", async);
    for (int i = 0; i < COUNT(inBothModes); ++i)
      inContext(async, inBothModes[i]);
  }
  inContext(true, checkLateError);
  inContext(true, checkOwnExecutor);
  for (int i = 0; i < COUNT(inSyncMode); ++i)
    inContext(false, inSyncMode[i]);
  checkOptions(TFE_DEVICE_PLACEMENT_EXPLICIT);
  checkOptions(TFE_DEVICE_PLACEMENT_SILENT);
  checkOptions(TFE_DEVICE_PLACEMENT_SILENT_FOR_INT32);
  return endProgram();
}
