// Helpers for graphs and sessions. Valid as C11 and as C++17.
#pragma once

#include "check.h"

// Graphs.

static inline TF_Output outputOf(TF_Operation *oper, int index) {
  TF_Output output = {oper, index};
  return output;
}

static inline TF_Input inputOf(TF_Operation *oper, int index) {
  TF_Input input = {oper, index};
  return input;
}

static inline TF_Output named(TF_Graph *graph, const char *name) {
  TF_Operation *oper = TF_GraphOperationByName(graph, name);
  if (!oper) {
    fprintf(stderr, "the graph has no operation %s\n", name);
    exit(1);
  }
  return outputOf(oper, 0);
}

static inline TF_Output finish(TF_OperationDescription *desc) {
  TF_Operation *oper = TF_FinishOperation(desc, status);
  MUST();
  return outputOf(oper, 0);
}

static inline TF_Operation *tryFinish(const char *label,
                                      TF_OperationDescription *desc) {
  TF_Operation *oper = TF_FinishOperation(desc, status);
  if (report(label) != (oper != NULL))
    printf("%s: the result contradicts the status\n", label);
  return oper;
}

static inline void setShape(TF_OperationDescription *desc, const char *name,
                            const char *dims) {
  Shape shape = parseShape(dims);
  TF_SetAttrShape(desc, name, shape.dims, shape.rank);
}

static inline void setString(TF_OperationDescription *desc, const char *name,
                             const char *text) {
  TF_SetAttrString(desc, name, text, strlen(text));
}

// Describes a placeholder or a variable.
static inline TF_OperationDescription *
describeSource(TF_Graph *graph, const char *op, const char *name,
               TF_DataType type, const char *dims) {
  TF_OperationDescription *desc = TF_NewOperation(graph, op, name);
  TF_SetAttrType(desc, "dtype", type);
  setShape(desc, "shape", dims);
  return desc;
}

static inline TF_Output placeholder(TF_Graph *graph, const char *name,
                                    TF_DataType type, const char *dims) {
  return finish(describeSource(graph, "Placeholder", name, type, dims));
}

static inline TF_Output constant(TF_Graph *graph, const char *name,
                                 TF_DataType type, const char *dims,
                                 const char *words) {
  TF_Tensor *value = makeTensor(type, dims, words);
  TF_OperationDescription *desc = TF_NewOperation(graph, "Const", name);
  TF_SetAttrType(desc, "dtype", type);
  TF_SetAttrTensor(desc, "value", value, status);
  MUST();
  TF_DeleteTensor(value);
  return finish(desc);
}

static inline TF_OperationDescription *
describe1(TF_Graph *graph, const char *op, const char *name, TF_Output x) {
  TF_OperationDescription *desc = TF_NewOperation(graph, op, name);
  TF_AddInput(desc, x);
  return desc;
}

static inline TF_OperationDescription *describe2(TF_Graph *graph,
                                                 const char *op,
                                                 const char *name, TF_Output x,
                                                 TF_Output y) {
  TF_OperationDescription *desc = describe1(graph, op, name, x);
  TF_AddInput(desc, y);
  return desc;
}

static inline TF_Output unary(TF_Graph *graph, const char *op, const char *name,
                              TF_Output x) {
  return finish(describe1(graph, op, name, x));
}

static inline TF_Output binary(TF_Graph *graph, const char *op,
                               const char *name, TF_Output x, TF_Output y) {
  return finish(describe2(graph, op, name, x, y));
}

static inline TF_Operation *noOp(TF_Graph *graph, const char *name) {
  return finish(TF_NewOperation(graph, "NoOp", name)).oper;
}

static inline TF_Output resourceVariable(TF_Graph *graph, const char *name,
                                         const char *dims) {
  TF_OperationDescription *desc =
      describeSource(graph, "VarHandleOp", name, TF_FLOAT, dims);
  setString(desc, "shared_name", name);
  return finish(desc);
}

static inline TF_Output readVariable(TF_Graph *graph, const char *name,
                                     TF_Output handle, TF_Operation *after) {
  TF_OperationDescription *desc =
      describe1(graph, "ReadVariableOp", name, handle);
  TF_SetAttrType(desc, "dtype", TF_FLOAT);
  if (after)
    TF_AddControlInput(desc, after);
  return finish(desc);
}

static inline int countOperations(TF_Graph *graph, const char *prefix) {
  int count = 0;
  size_t position = 0;
  for (TF_Operation *oper; (oper = TF_GraphNextOperation(graph, &position));)
    count += startsWith(TF_OperationName(oper), prefix);
  return count;
}

static inline void printOperations(const char *label, TF_Graph *graph) {
  Names names = {{{0}}, 0};
  size_t position = 0;
  for (TF_Operation *oper; (oper = TF_GraphNextOperation(graph, &position));)
    snprintf(nextName(&names), maxText, "%s", TF_OperationName(oper));
  printSorted(label, &names);
}

static inline void printOperationSet(const char *label, TF_Operation **opers,
                                     int count) {
  Names names = {{{0}}, 0};
  for (int i = 0; i < count; ++i)
    snprintf(nextName(&names), maxText, "%s", TF_OperationName(opers[i]));
  printSorted(label, &names);
}

static inline void printControlInputs(const char *label, TF_Operation *oper) {
  TF_Operation *opers[maxItems];
  printOperationSet(label, opers,
                    TF_OperationGetControlInputs(oper, opers, maxItems));
}

static inline void printOutput(const char *label, TF_Output output) {
  printf("%s: %s:%d\n", label, TF_OperationName(output.oper), output.index);
}

static inline void printShape(const char *label, TF_Graph *graph,
                              TF_Output output) {
  Shape shape = {{0}, TF_GraphGetTensorNumDims(graph, output, status)};
  if (!succeeded(label))
    return;
  TF_GraphGetTensorShape(graph, output, shape.dims, shape.rank, status);
  MUST();
  printf("%s: ", label);
  putDims(shape.dims, shape.rank);
  putchar('\n');
}

static inline void printAttrProto(const char *label, TF_Operation *oper,
                                  const char *name) {
  TF_Buffer *buffer = TF_NewBuffer();
  TF_OperationGetAttrValueProto(oper, name, buffer, status);
  if (succeeded(label))
    printBytes(label, buffer->data, buffer->length);
  TF_DeleteBuffer(buffer);
}

static inline TF_Buffer *exportGraph(TF_Graph *graph) {
  TF_Buffer *buffer = TF_NewBuffer();
  TF_GraphToGraphDef(graph, buffer, status);
  MUST();
  return buffer;
}

// A new graph, imported from the export of `graph`.
static inline TF_Graph *roundTrip(TF_Graph *graph) {
  TF_Buffer *buffer = exportGraph(graph);
  TF_Graph *copy = TF_NewGraph();
  TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
  TF_GraphImportGraphDef(copy, buffer, options, status);
  MUST();
  TF_DeleteImportGraphDefOptions(options);
  TF_DeleteBuffer(buffer);
  return copy;
}

// Makes a function of the whole of `body`, which it deletes.
static inline TF_Function *toFunction(TF_Graph *body, const char *name,
                                      int numInputs, const TF_Output *inputs,
                                      int numOutputs,
                                      const TF_Output *outputs) {
  TF_Function *function =
      TF_GraphToFunction(body, name, 0, -1, NULL, numInputs, inputs, numOutputs,
                         outputs, NULL, NULL, NULL, status);
  MUST();
  TF_DeleteGraph(body);
  return function;
}

// The function op(x, operand) of a float x.
static inline TF_Function *floatFunction(const char *name, const char *op,
                                         const char *operand) {
  TF_Graph *body = TF_NewGraph();
  TF_Output x = placeholder(body, "x", TF_FLOAT, "*");
  TF_Output y =
      binary(body, op, "y", x, constant(body, "k", TF_FLOAT, "", operand));
  return toFunction(body, name, 1, &x, 1, &y);
}

// Sessions.

static inline TF_Session *openSession(TF_Graph *graph) {
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_Session *session = TF_NewSession(graph, options, status);
  MUST();
  TF_DeleteSessionOptions(options);
  return session;
}

static inline void closeSession(TF_Session *session) {
  TF_CloseSession(session, status);
  MUST();
  TF_DeleteSession(session, status);
  MUST();
}

// The arguments of one TF_SessionRun. It owns the tensors that are fed.
typedef struct {
  TF_Session *session;
  const TF_Buffer *options;
  TF_Buffer *metadata;
  TF_Output feeds[maxItems], fetches[maxItems];
  TF_Tensor *values[maxItems], *results[maxItems];
  const TF_Operation *targets[maxItems];
  int numFeeds, numFetches, numTargets;
} Run;

static inline Run newRun(TF_Session *session) {
  Run run;
  memset(&run, 0, sizeof run);
  run.session = session;
  return run;
}

static inline void feed(Run *run, TF_Output output, TF_Tensor *value) {
  run->feeds[run->numFeeds] = output;
  run->values[run->numFeeds++] = value;
}

static inline void fetch(Run *run, TF_Output output) {
  run->fetches[run->numFetches++] = output;
}

static inline void target(Run *run, TF_Operation *oper) {
  run->targets[run->numTargets++] = oper;
}

static inline void execute(Run *run) {
  TF_SessionRun(run->session, run->options, run->feeds, run->values,
                run->numFeeds, run->fetches, run->results, run->numFetches,
                run->targets, run->numTargets, run->metadata, status);
  for (int i = 0; i < run->numFeeds; ++i)
    TF_DeleteTensor(run->values[i]);
}

// Executes, prints the results or the error, and empties `run` for reuse.
static inline void printRun(const char *label, Run *run) {
  execute(run);
  if (run->numFetches == 0 || TF_GetCode(status) != TF_OK)
    report(label);
  for (int i = 0; i < run->numFetches; ++i) {
    char item[maxText];
    snprintf(item, sizeof item, "%s #%d", label, i);
    if (run->results[i])
      printAndDelete(run->numFetches > 1 ? item : label, run->results[i]);
  }
  *run = newRun(run->session);
}

static inline void printFetch(const char *label, TF_Session *session,
                              TF_Output output) {
  Run run = newRun(session);
  fetch(&run, output);
  printRun(label, &run);
}

static inline void printFed(const char *label, TF_Session *session,
                            TF_Output output, TF_Output input,
                            TF_Tensor *value) {
  Run run = newRun(session);
  feed(&run, input, value);
  fetch(&run, output);
  printRun(label, &run);
}

static inline void printTarget(const char *label, TF_Session *session,
                               TF_Operation *oper) {
  Run run = newRun(session);
  target(&run, oper);
  printRun(label, &run);
}

// Prints a value from a session of its own.
static inline void printValue(const char *label, TF_Graph *graph,
                              TF_Output output) {
  TF_Session *session = openSession(graph);
  printFetch(label, session, output);
  closeSession(session);
}

// Prints the CPUs of a list, which it deletes.
static inline void printDevices(const char *label, TF_DeviceList *devices) {
  MUST();
  for (int i = 0; i < TF_DeviceListCount(devices); ++i) {
    if (strcmp(TF_DeviceListType(devices, i, status), "CPU") != 0)
      continue;
    printf("%s: %s, has memory %d, has incarnation %d\n", label,
           TF_DeviceListName(devices, i, status),
           TF_DeviceListMemoryBytes(devices, i, status) != 0,
           TF_DeviceListIncarnation(devices, i, status) != 0);
    MUST();
  }
  TF_DeleteDeviceList(devices);
}
