// Helpers of the C API's differential test. Valid as C11 and as C++17.
//
// Shapes are written as "2,?,3", "" (a scalar) or "*" (an unknown rank), and
// the elements of a tensor as words between spaces.
#ifndef TFKILN_TEST_C_API_CHECK_H
#define TFKILN_TEST_C_API_CHECK_H

#include <tensorflow/c/c_api.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define GARBAGE "\xff\xff\xff"
#define CPU0 "/job:localhost/replica:0/task:0/device:CPU:0"
#define CPU1 "/job:localhost/replica:0/task:0/device:CPU:1"
// Fails the program unless the last call succeeded.
#define MUST() mustAt(__FILE__, __LINE__)

enum { maxItems = 16, maxText = 128, numThreads = 4 };

static __thread TF_Status *status;

static inline void beginThread(void) { status = TF_NewStatus(); }
static inline void endThread(void) { TF_DeleteStatus(status); }

static inline void beginProgram(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  beginThread();
}

static inline int endProgram(void) {
  endThread();
  puts("done");
  return 0;
}

static inline void mustAt(const char *file, int line) {
  if (TF_GetCode(status) == TF_OK)
    return;
  fprintf(stderr, "%s:%d: %s\n", file, line, TF_Message(status));
  exit(1);
}

static inline void printStatus(const char *label, const TF_Status *s) {
  printf("%s: code %d, %s\n", label, (int)TF_GetCode(s),
         *TF_Message(s) ? "message" : "no message");
}

// Prints and clears the thread's status, and returns whether it was OK. The
// message goes to standard error, which is not compared.
static inline bool report(const char *label) {
  bool ok = TF_GetCode(status) == TF_OK;
  printStatus(label, status);
  if (!ok)
    fprintf(stderr, "[%s] %s\n", label, TF_Message(status));
  TF_SetStatus(status, TF_OK, "");
  return ok;
}

// Reports the status only if it is an error.
static inline bool succeeded(const char *label) {
  return TF_GetCode(status) == TF_OK || report(label);
}

static inline void printInt(const char *label, int64_t value) {
  printf("%s: %" PRId64 "\n", label, value);
}

static inline void printBool(const char *label, bool value) {
  printf("%s: %s\n", label, value ? "yes" : "no");
}

static inline void printText(const char *label, const char *text) {
  if (text)
    printf("%s: \"%s\"\n", label, text);
  else
    printf("%s: null\n", label);
}

static inline void putBytes(const void *data, size_t size) {
  putchar('"');
  for (size_t i = 0; i < size; ++i) {
    unsigned char c = ((const unsigned char *)data)[i];
    printf(c >= ' ' && c <= '~' ? "%c" : "\\x%02x", c);
  }
  putchar('"');
}

static inline void printBytes(const char *label, const void *data,
                              size_t size) {
  printf("%s: ", label);
  putBytes(data, size);
  putchar('\n');
}

static inline bool startsWith(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool holdsText(TF_Buffer buffer, const char *text) {
  size_t size = strlen(text);
  for (size_t i = 0; i + size <= buffer.length; ++i)
    if (memcmp((const char *)buffer.data + i, text, size) == 0)
      return true;
  return false;
}

typedef struct {
  char items[4 * maxItems][maxText];
  int size;
} Names;

static inline char *nextName(Names *names) {
  if (names->size == COUNT(names->items))
    abort();
  return names->items[names->size++];
}

static inline int compareNames(const void *a, const void *b) {
  return strcmp((const char *)a, (const char *)b);
}

static inline void printSorted(const char *label, Names *names) {
  qsort(names->items, names->size, maxText, compareNames);
  printf("%s:", label);
  for (int i = 0; i < names->size; ++i)
    printf(" %s", names->items[i]);
  putchar('\n');
}

// Shapes and tensors.

typedef struct {
  int64_t dims[maxItems];
  int rank;
} Shape;

static inline Shape parseShape(const char *text) {
  Shape shape = {{0}, *text == '*' ? -1 : 0};
  while (shape.rank >= 0 && *text) {
    shape.dims[shape.rank++] = *text == '?' ? -1 : atoll(text);
    text += strcspn(text, ",");
    text += *text == ',';
  }
  return shape;
}

static inline void putDims(const int64_t *dims, int rank) {
  if (rank < 0) {
    printf("unknown rank");
    return;
  }
  putchar('[');
  for (int i = 0; i < rank; ++i)
    printf("%s%" PRId64, i ? "," : "", dims[i]);
  putchar(']');
}

static inline void parseElement(TF_DataType type, void *data, int64_t i,
                                const char *word, size_t size) {
  switch (type) {
  case TF_FLOAT:
    ((float *)data)[i] = strtof(word, NULL);
    break;
  case TF_DOUBLE:
    ((double *)data)[i] = strtod(word, NULL);
    break;
  case TF_INT32:
    ((int32_t *)data)[i] = atoi(word);
    break;
  case TF_INT64:
    ((int64_t *)data)[i] = atoll(word);
    break;
  case TF_BOOL:
  case TF_UINT8:
    ((uint8_t *)data)[i] = (uint8_t)atoi(word);
    break;
  case TF_STRING:
    TF_StringInit((TF_TString *)data + i);
    TF_StringAssignView((TF_TString *)data + i, word, size);
    break;
  default:
    abort();
  }
}

// Missing elements are zero or empty. Strings are views of `words`.
static inline TF_Tensor *makeTensor(TF_DataType type, const char *dims,
                                    const char *words) {
  Shape shape = parseShape(dims);
  int64_t count = 1;
  for (int i = 0; i < shape.rank; ++i)
    count *= shape.dims[i];
  size_t width = type == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(type);
  TF_Tensor *tensor =
      TF_AllocateTensor(type, shape.dims, shape.rank, count * width);
  for (int64_t i = 0; i < count; ++i) {
    size_t size = strcspn(words, " ");
    parseElement(type, TF_TensorData(tensor), i, words, size);
    words += size + (words[size] == ' ');
  }
  return tensor;
}

// Adding zero hides the sign of a zero.
static inline void putElement(TF_DataType type, const void *data, int64_t i) {
  switch (type) {
  case TF_FLOAT:
    printf("%.4g", ((const float *)data)[i] + 0.0);
    break;
  case TF_DOUBLE:
    printf("%.4g", ((const double *)data)[i] + 0.0);
    break;
  case TF_INT32:
    printf("%" PRId32, ((const int32_t *)data)[i]);
    break;
  case TF_INT64:
    printf("%" PRId64, ((const int64_t *)data)[i]);
    break;
  case TF_BOOL:
  case TF_UINT8:
    printf("%d", ((const uint8_t *)data)[i]);
    break;
  case TF_STRING:
    putBytes(TF_StringGetDataPointer((const TF_TString *)data + i),
             TF_StringGetSize((const TF_TString *)data + i));
    break;
  default:
    putchar('_');
  }
}

static inline void printTensor(const char *label, const TF_Tensor *tensor) {
  if (!tensor) {
    printText(label, NULL);
    return;
  }
  Shape shape = {{0}, TF_NumDims(tensor)};
  for (int i = 0; i < shape.rank; ++i)
    shape.dims[i] = TF_Dim(tensor, i);
  printf("%s: type %d ", label, (int)TF_TensorType(tensor));
  putDims(shape.dims, shape.rank);
  for (int64_t i = 0; i < TF_TensorElementCount(tensor); ++i) {
    putchar(' ');
    putElement(TF_TensorType(tensor), TF_TensorData(tensor), i);
  }
  putchar('\n');
}

static inline void printAndDelete(const char *label, TF_Tensor *tensor) {
  printTensor(label, tensor);
  TF_DeleteTensor(tensor);
}

static inline TF_Tensor *floatScalar(float value) {
  TF_Tensor *tensor = makeTensor(TF_FLOAT, "", "");
  *(float *)TF_TensorData(tensor) = value;
  return tensor;
}

static inline float takeFloat(TF_Tensor *tensor) {
  float value = *(const float *)TF_TensorData(tensor);
  TF_DeleteTensor(tensor);
  return value;
}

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

// Threads.

typedef double (*Work)(void *shared, int index);

typedef struct {
  Work work;
  void *shared;
  int index;
  double result;
} Worker;

static inline void *runWorker(void *argument) {
  Worker *worker = (Worker *)argument;
  beginThread();
  worker->result = worker->work(worker->shared, worker->index);
  endThread();
  return NULL;
}

// Runs `work` on several threads at once, and prints what each returned.
static inline void printThreads(const char *label, Work work, void *shared) {
  pthread_t threads[numThreads];
  Worker workers[numThreads];
  for (int i = 0; i < numThreads; ++i) {
    Worker worker = {work, shared, i, 0};
    workers[i] = worker;
    if (pthread_create(&threads[i], NULL, runWorker, &workers[i]) != 0)
      abort();
  }
  printf("%s:", label);
  for (int i = 0; i < numThreads; ++i) {
    pthread_join(threads[i], NULL);
    printf(" %.4g", workers[i].result);
  }
  putchar('\n');
}

#endif
