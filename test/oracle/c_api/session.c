// Sessions: running graphs, options, SavedModels and threads.
#include "check_graph.h"

#include <tensorflow/c/c_api_experimental.h>

static const char *root;
static TF_Graph *graph;
static TF_Session *session;

static TF_Output floats(const char *name, const char *dims, const char *words) {
  return constant(graph, name, TF_FLOAT, dims, words);
}

static void checkFeedsAndFetches(void) {
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "?");
  TF_Output two = floats("two", "", "2");
  TF_Output product = binary(graph, "Mul", "product", x, two);
  TF_Output y = unary(graph, "Neg", "y", product);
  printFed("fed", session, y, x, makeTensor(TF_FLOAT, "2", "1 2"));
  printFed("fed another size", session, y, x,
           makeTensor(TF_FLOAT, "3", "1 2 3"));
  printFed("fed nothing", session, y, x, makeTensor(TF_FLOAT, "0", ""));
  printFed("fed in the middle", session, y, product,
           makeTensor(TF_FLOAT, "1", "7"));
  printFed("fetched feed", session, x, x, makeTensor(TF_FLOAT, "1", "7"));
  printFed("needless feed", session, two, x, makeTensor(TF_FLOAT, "1", "7"));
  Run run = newRun(session);
  feed(&run, two, floatScalar(10));
  feed(&run, x, makeTensor(TF_FLOAT, "1", "3"));
  fetch(&run, y);
  fetch(&run, product);
  fetch(&run, y);
  printRun("fed constant, repeated fetch", &run);
  TF_OperationDescription *desc =
      describe1(graph, "PlaceholderWithDefault", "optional", two);
  setShape(desc, "shape", "");
  TF_Output optional = finish(desc);
  printFetch("default", session, optional);
  printFed("default replaced", session,
           unary(graph, "Neg", "negated", optional), optional, floatScalar(5));

  printFetch("feed missing", session, y);
  printTarget("feed missing for a target", session, y.oper);
  printFed("feed of another type", session, y, x,
           makeTensor(TF_INT32, "1", "1"));
  printFetch("fetch past the end", session, outputOf(two.oper, 1));
  printFed("feed past the end", session, two, outputOf(x.oper, 1),
           floatScalar(1));
  printFetch("fetch of a NoOp", session, outputOf(noOp(graph, "idle"), 0));
  feed(&run, x, makeTensor(TF_FLOAT, "1", "1"));
  feed(&run, x, makeTensor(TF_FLOAT, "1", "2"));
  fetch(&run, y);
  printRun("fed twice", &run);
  printRun("nothing asked", &run);
  printFetch("after the errors", session, two);
}

static void checkFailingOps(void) {
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "?");
  TF_Output sum = binary(graph, "AddV2", "sum", x, floats("pair", "2", "1 2"));
  printFed("shapes clash in the run", session, sum, x,
           makeTensor(TF_FLOAT, "3", ""));
  TF_Output flag = placeholder(graph, "flag", TF_BOOL, "");
  TF_OperationDescription *desc = describe1(graph, "Assert", "assert", flag);
  TF_AddInputList(desc, &flag, 1);
  TF_Operation *assertion = finish(desc).oper;
  desc = describe1(graph, "Identity", "checked", flag);
  TF_AddControlInput(desc, assertion);
  TF_Output checked = finish(desc);
  printFed("assertion fails", session, checked, flag,
           makeTensor(TF_BOOL, "", "0"));
  printFed("assertion holds", session, checked, flag,
           makeTensor(TF_BOOL, "", "1"));
  TF_Output branch =
      binary(graph, "Switch", "switch", named(graph, "pair"), flag);
  printFed("live branch", session, branch, flag, makeTensor(TF_BOOL, "", "0"));
  printFed("dead branch", session, branch, flag, makeTensor(TF_BOOL, "", "1"));
}

static void checkStrings(void) {
  static const char text[] = "a long string \0 with a zero in its middle";
  TF_Output x = placeholder(graph, "x", TF_STRING, "?");
  TF_Output outputs[] = {binary(graph, "Add", "joined", x,
                                constant(graph, "tail", TF_STRING, "", "!")),
                         unary(graph, "StringLength", "length", x)};
  TF_Tensor *input = makeTensor(TF_STRING, "3", "view"), *results[2];
  TF_TString *owned = (TF_TString *)TF_TensorData(input) + 2;
  TF_StringCopy(owned, text, sizeof text - 1);
  TF_SessionRun(session, NULL, &x, &input, 1, outputs, results, 2, NULL, 0,
                NULL, status);
  MUST();
  printTensor("input after the run", input);
  TF_StringDealloc(owned);
  TF_DeleteTensor(input);
  printAndDelete("joined", results[0]);
  printAndDelete("lengths", results[1]);
  printFed("not a number", session, unary(graph, "StringToNumber", "number", x),
           x, makeTensor(TF_STRING, "2", "1.5 many"));
}

static void checkResourceVariables(void) {
  TF_Output v = resourceVariable(graph, "v", "2");
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "2");
  TF_Output read = readVariable(graph, "read", v, NULL);
  TF_Output ready = unary(graph, "VarIsInitializedOp", "ready", v);
  TF_Operation *assign = binary(graph, "AssignVariableOp", "assign", v, x).oper;
  TF_Operation *bump = binary(graph, "AssignAddVariableOp", "bump", v,
                              floats("step", "2", "1 1"))
                           .oper;
  printFetch("initialised at first", session, ready);
  printFetch("read too early", session, read);
  printTarget("update too early", session, bump);
  TF_Tensor *input = makeTensor(TF_FLOAT, "2", "5 6");
  TF_SessionRun(session, NULL, &x, &input, 1, NULL, NULL, 0,
                (const TF_Operation *[]){assign}, 1, NULL, status);
  report("assign");
  Run run = newRun(session);
  fetch(&run, read);
  execute(&run);
  printTarget("update", session, bump);
  printAndDelete("input after the update", input);
  printAndDelete("earlier result after the update", run.results[0]);
  printFetch("read after an update", session,
             readVariable(graph, "later", v, bump));
  printValue("initialised in another session", graph, ready);
  printTarget("destroy", session,
              unary(graph, "DestroyResourceOp", "destroy", v).oper);
  printFetch("initialised at last", session, ready);
}

static void checkReferenceVariables(void) {
  TF_Output v = finish(describeSource(graph, "VariableV2", "v", TF_FLOAT, "2"));
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "?");
  TF_Output assign = binary(graph, "Assign", "assign", v, x);
  TF_Output bump = binary(graph, "AssignAdd", "bump", v, x);
  printFetch("reference too early", session, unary(graph, "Neg", "neg", v));
  printFetch("reference initialised", session,
             unary(graph, "IsVariableInitialized", "ready", v));
  printFed("assign a reference", session, assign, x,
           makeTensor(TF_FLOAT, "2", "1 2"));
  printFed("add to a reference", session, bump, x,
           makeTensor(TF_FLOAT, "2", "10 10"));
  printFed("assign another shape", session, assign, x,
           makeTensor(TF_FLOAT, "3", ""));
  printFed("feed a reference", session, named(graph, "neg"), v,
           makeTensor(TF_FLOAT, "2", "3 4"));
  printFetch("fetch a reference", session, v);
}

static void checkExplicitExtension(void) {
  TF_Output c = floats("c", "", "3");
  printFetch("before growth", session, c);
  TF_Output square = unary(graph, "Square", "square", c);
  TF_ExtendSession(session, status);
  report("extend");
  printFetch("after growth", session, square);
}

static void checkLifetimes(void) {
  TF_Graph *early = TF_NewGraph();
  TF_Output c = constant(early, "c", TF_INT64, "2", "8 9");
  Run run = newRun(openSession(early));
  TF_DeleteGraph(early);
  printFetch("graph deleted first", run.session, c);
  fetch(&run, c);
  execute(&run);
  TF_CloseSession(run.session, status);
  report("close");
  printFetch("run after closing", run.session, c);
  TF_CloseSession(run.session, status);
  report("close again");
  TF_DeleteSession(run.session, status);
  report("delete");
  printAndDelete("result outlives the session", run.results[0]);
  TF_DeleteSession(openSession(graph), status);
  report("delete without closing");
  TF_DeleteSession(NULL, status);
  report("delete null");
  TF_DeleteSessionOptions(NULL);
  TF_DeleteDeviceList(NULL);
}

static TF_Session *configured(TF_Graph *owner, const void *config,
                              size_t size) {
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_SetTarget(options, "");
  TF_SetConfig(options, config, size, status);
  MUST();
  TF_EnableXLACompilation(options, 0);
  TF_Session *result = TF_NewSession(owner, options, status);
  MUST();
  TF_DeleteSessionOptions(options);
  return result;
}

static void runOn(const char *label, const char *device, const void *config,
                  size_t size) {
  TF_Graph *placed = TF_NewGraph();
  TF_OperationDescription *desc =
      describe1(placed, "Neg", "neg", constant(placed, "c", TF_FLOAT, "", "1"));
  TF_SetDevice(desc, device);
  TF_Output neg = finish(desc);
  TF_Session *own = configured(placed, config, size);
  printFetch(label, own, neg);
  closeSession(own);
  TF_DeleteGraph(placed);
}

static void checkDevices(void) {
  static const char softPlacement[] = "\x38\x01";
  static const char twoCpus[] = "\x0a\x07\x0a\x03"
                                "CPU\x10\x02";
  static const char oneThread[] = "\x10\x01\x28\x01";
  printDevices("default devices", TF_SessionListDevices(session, status));
  TF_DeviceList *devices = TF_SessionListDevices(session, status);
  printText("name past the end", TF_DeviceListName(devices, 99, status));
  report("name past the end");
  printText("type before the start", TF_DeviceListType(devices, -1, status));
  report("type before the start");
  printInt("memory past the end",
           TF_DeviceListMemoryBytes(devices, 99, status));
  report("memory past the end");
  printInt("incarnation past the end",
           TF_DeviceListIncarnation(devices, 99, status));
  report("incarnation past the end");
  TF_DeleteDeviceList(devices);
  runOn("short device name", "/cpu:0", oneThread, 4);
  runOn("absent device", "/device:GPU:9", "", 0);
  runOn("absent device, soft placement", "/device:GPU:9", softPlacement, 2);
  runOn("malformed device", "nonsense", "", 0);
  runOn("absent second CPU", CPU1, "", 0);
  runOn("second CPU", CPU1, twoCpus, 9);
  TF_Buffer *config = TF_CreateConfig(0, 1, 3);
  TF_Session *own = configured(graph, config->data, config->length);
  TF_DeleteBuffer(config);
  printDevices("created config", TF_SessionListDevices(own, status));
  closeSession(own);
}

static void checkBadOptions(void) {
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_SetConfig(options, GARBAGE, 3, status);
  report("garbage for a config");
  TF_SetTarget(options, "no such runtime");
  printBool("no session", !TF_NewSession(graph, options, status));
  report("unknown target");
  TF_DeleteSessionOptions(options);
}

static void runWith(const char *label, TF_Output output, TF_Buffer *options,
                    TF_Buffer *metadata) {
  Run run = newRun(session);
  run.options = options;
  run.metadata = metadata;
  fetch(&run, output);
  printRun(label, &run);
  TF_DeleteBuffer(options);
  TF_DeleteBuffer(metadata);
}

static void checkRunOptions(void) {
  TF_Output c = floats("c", "", "4");
  runWith("no trace", c, TF_CreateRunOptions(0), NULL);
  runWith("full trace", c, TF_CreateRunOptions(1), TF_NewBuffer());
  runWith("generous timeout", c, TF_NewBufferFromString("\x10\xe0\xa7\x12", 4),
          NULL);
  runWith("garbage for run options", c, TF_NewBufferFromString(GARBAGE, 3),
          NULL);
  runWith("used buffer for metadata", c, NULL,
          TF_NewBufferFromString("used", 4));
}

static void checkTimeouts(void) {
  TF_Output start = floats("start", "", "1"), end;
  TF_WhileParams loop = TF_NewWhile(graph, &start, 1, status);
  loop.name = "endless";
  loop.cond_output =
      binary(loop.cond_graph, "Less", "less", loop.cond_inputs[0],
             constant(loop.cond_graph, "two", TF_FLOAT, "", "2"));
  loop.body_outputs[0] =
      unary(loop.body_graph, "Neg", "flip", loop.body_inputs[0]);
  TF_FinishWhile(&loop, status, &end);
  MUST();
  // RunOptions.timeout_in_ms and ConfigProto.operation_timeout_in_ms of 100.
  runWith("timeout of a run", end, TF_NewBufferFromString("\x10\x64", 2), NULL);
  printFetch("after the timeout", session, start);
  TF_Session *own = configured(graph, "\x58\x64", 2);
  printFetch("timeout of a session", own, end);
  closeSession(own);
}

static TF_Session *load(const char *label, const char *folder,
                        const char *const *tags, int numTags, TF_Graph *into,
                        TF_Buffer *metaGraph) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", root, folder);
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_Session *loaded = TF_LoadSessionFromSavedModel(
      options, NULL, path, tags, numTags, into, metaGraph, status);
  TF_DeleteSessionOptions(options);
  if (report(label) != (loaded != NULL))
    printf("%s: the result contradicts the status\n", label);
  return loaded;
}

// A vertical stroke and a horizontal one.
static TF_Tensor *strokes(void) {
  TF_Tensor *images = makeTensor(TF_FLOAT, "2,8,8,1", "");
  float *pixels = TF_TensorData(images);
  for (int i = 0; i < 8; ++i)
    pixels[8 * i + 3] = pixels[8 * i + 4] = pixels[64 + 8 + i] = 1;
  return images;
}

static void checkSavedModel(void) {
  const char *model = "examples/digits/model", *tags[] = {"serve", "train"};
  load("no such folder", "examples/absent", tags, 1, graph, NULL);
  load("folder without a model", "examples", tags, 1, graph, NULL);
  load("file for a folder", "examples/digits/model/saved_model.pb", tags, 1,
       graph, NULL);
  load("wrong tag", model, tags + 1, 1, graph, NULL);
  load("extra tag", model, tags, 2, graph, NULL);
  load("no tags", model, tags, 0, graph, NULL);
  TF_Buffer *metaGraph = TF_NewBuffer();
  TF_Session *loaded = load("load", model, tags, 1, graph, metaGraph);
  printBool("has the signature",
            holdsText(*metaGraph, "serving_default_image:0"));
  TF_DeleteBuffer(metaGraph);
  load("load into a used graph", model, tags, 1, graph, NULL);
  printOperations("loaded operations", graph);
  printInt("loaded functions", TF_GraphNumFunctions(graph));
  TF_Output image = named(graph, "serving_default_image");
  TF_Output digit = named(graph, "StatefulPartitionedCall");
  printShape("shape of the image", graph, image);
  printShape("shape of the probabilities", graph, outputOf(digit.oper, 1));
  printFed("digits", loaded, digit, image, strokes());
  TF_Output best = binary(graph, "Max", "best", outputOf(digit.oper, 1),
                          constant(graph, "axis", TF_INT32, "", "1"));
  printFed("added to the model", loaded, best, image, strokes());
  printFetch("restored variable", loaded,
             named(graph, "sequential_1/dense_1/bias/Read/ReadVariableOp"));
  printFetch("no image", loaded, digit);
  printFed("model in a fresh session", session, digit, image, strokes());
  closeSession(loaded);
}

static double runRepeatedly(void *shared, int index) {
  (void)shared;
  double total = 0;
  for (int i = 0; i < 25; ++i) {
    Run run = newRun(session);
    feed(&run, named(graph, "x"), floatScalar(index));
    fetch(&run, named(graph, index % 2 ? "square" : "neg"));
    target(&run, named(graph, "bump").oper);
    execute(&run);
    MUST();
    total += takeFloat(run.results[0]);
  }
  return total;
}

static double growAndRun(void *shared, int index) {
  (void)shared;
  TF_Output x = named(graph, "x"), sum = x;
  float last = 0;
  for (int i = 0; i < 4; ++i) {
    char name[maxText];
    snprintf(name, sizeof name, "thread/%d_%d", index, i);
    sum = binary(graph, "AddV2", name, sum, x);
    Run run = newRun(index % 2 ? openSession(graph) : session);
    feed(&run, x, floatScalar(index + 1));
    fetch(&run, sum);
    execute(&run);
    MUST();
    last = takeFloat(run.results[0]);
    if (run.session != session)
      closeSession(run.session);
  }
  return last;
}

static void checkThreads(void) {
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "");
  TF_Output v = resourceVariable(graph, "v", ""), one = floats("one", "", "1");
  unary(graph, "Square", "square", x);
  unary(graph, "Neg", "neg", x);
  binary(graph, "AssignAddVariableOp", "bump", v, one);
  printTarget("initialise", session,
              binary(graph, "AssignVariableOp", "init", v, one).oper);
  printThreads("threads on one session", runRepeatedly, NULL);
  printFetch("updates of all threads", session,
             readVariable(graph, "read", v, NULL));
  printThreads("threads on one graph", growAndRun, NULL);
  printInt("operations of all threads", countOperations(graph, "thread/"));
}

int main(int argc, char **argv) {
  if (argc < 2)
    return 2;
  root = argv[1];
  beginProgram();
  void (*checks[])(void) = {checkFeedsAndFetches,
                            checkFailingOps,
                            checkStrings,
                            checkResourceVariables,
                            checkReferenceVariables,
                            checkExplicitExtension,
                            checkLifetimes,
                            checkDevices,
                            checkBadOptions,
                            checkRunOptions,
                            checkTimeouts,
                            checkSavedModel,
                            checkThreads};
  for (int i = 0; i < COUNT(checks); ++i) {
    graph = TF_NewGraph();
    session = openSession(graph);
    checks[i]();
    closeSession(session);
    TF_DeleteGraph(graph);
  }
  return endProgram();
}
