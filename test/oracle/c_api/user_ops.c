// The ops of plugin.c in graphs, in shape inference and in eager execution.
#define _POSIX_C_SOURCE 200809L

#include "check_eager.h"

#include <sys/wait.h>
#include <unistd.h>

static TF_Graph *graph;

// A library's constructor runs once in a process, so each spec gets its own.
static void loadWithSpec(const char *path, const char *spec) {
  pid_t child = fork();
  if (child == 0) {
    setenv("KILN_EXTRA_SPEC", spec, 1);
    TF_DeleteLibraryHandle(TF_LoadLibrary(path, status));
    report(spec);
    _exit(0);
  }
  int outcome;
  if (waitpid(child, &outcome, 0) != child || outcome != 0)
    printf("%s: the process failed\n", spec);
}

static void checkSpecs(const char *path) {
  const char *specs[] = {"size: int = 3",
                         "size int",
                         "size: integer",
                         "size: int = 'three'",
                         "size: int >= 4 = 3",
                         "sizes: list(int",
                         "<z: T",
                         "<Upper: float",
                         "<x: int32"};
  for (int i = 0; i < COUNT(specs); ++i)
    loadWithSpec(path, specs[i]);
}

static void checkLoading(const char *root, const char *path) {
  printBool("no library", !TF_LoadLibrary("/absent/plugin.so", status));
  report("absent library");
  char other[4096];
  snprintf(other, sizeof other, "%s/README.md", root);
  TF_LoadLibrary(other, status);
  report("not a library");
  TF_Graph *early = TF_NewGraph();
  tryFinish("op before loading", TF_NewOperation(early, "KilnWhich", "a"));
  for (int i = 0; i < 2; ++i) {
    TF_Library *library = TF_LoadLibrary(path, status);
    MUST();
    TF_Buffer ops = TF_GetOpList(library);
    printBool("lists its op", holdsText(ops, "KilnScale"));
    printBool("lists a discarded op", holdsText(ops, "KilnDiscarded"));
    printBool("lists a built-in op", holdsText(ops, "MatMul"));
    TF_DeleteLibraryHandle(library);
  }
  TF_DeleteLibraryHandle(NULL);
  tryFinish("op after loading", TF_NewOperation(early, "KilnWhich", "a"));
  TF_DeleteGraph(early);
  TF_Buffer *all = TF_GetAllOpList();
  printBool("among all ops", holdsText(*all, "KilnScale"));
  TF_DeleteBuffer(all);
}

static TF_Output scale(const char *name, TF_Output x, float factor) {
  TF_OperationDescription *desc = describe1(graph, "KilnScale", name, x);
  TF_SetAttrFloat(desc, "factor", factor);
  return finish(desc);
}

static void checkScale(void) {
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "?,2");
  TF_Output twice = unary(graph, "KilnScale", "twice", x);
  TF_Output square = unary(graph, "Square", "square", twice);
  TF_Output y = binary(graph, "Sub", "y", scale("half", square, 0.5f), square);
  printAttrProto("default factor", twice.oper, "factor");
  printShape("shape through user ops", graph, y);
  TF_Session *session = openSession(graph);
  printFed("between built-in ops", session, y, x,
           makeTensor(TF_FLOAT, "1,2", "1 2"));
  printFed("kernel fails", session, y, x, makeTensor(TF_FLOAT, "1,2", "1 -2"));
  printFed("after the failure", session, y, x,
           makeTensor(TF_FLOAT, "2,2", "1 2 3 4"));
  printFed("no elements", session, twice, x, makeTensor(TF_FLOAT, "0,2", ""));
  TF_Output ints =
      scale("ints", constant(graph, "n", TF_INT32, "2", "1 -2"), 3);
  printFetch("kernel of another type", session, ints);
  printFed("constructor fails", session, scale("zero", x, 0), x,
           makeTensor(TF_FLOAT, "1,2", ""));
  printFetch("failing constructor is not needed", session, ints);
  closeSession(session);
  TF_Graph *copy = roundTrip(graph);
  printValue("after a round trip", copy, named(copy, "ints"));
  TF_DeleteGraph(copy);
  TF_Output gradient;
  TF_AddGradients(graph, &twice, 1, &x, 1, NULL, status, &gradient);
  report("gradient of a user op");
}

static void checkMissingKernel(void) {
  tryFinish("type not allowed",
            describe1(graph, "KilnScale", "a",
                      constant(graph, "n", TF_INT64, "", "1")));
  tryFinish("discarded op", TF_NewOperation(graph, "KilnDiscarded", "a"));
  printValue("type without a kernel", graph,
             scale("y", constant(graph, "x", TF_DOUBLE, "", "1"), 2));
}

static void checkRetired(void) {
  TF_Output x = constant(graph, "x", TF_FLOAT, "", "1");
  tryFinish("deprecated op", describe2(graph, "KilnRetired", "y", x, x));
}

static void checkAttributes(void) {
  TF_Output defaults =
      finish(TF_NewOperation(graph, "KilnAttributes", "defaults"));
  const char *names[] = {"i",     "f",     "b",       "t",
                         "s",     "shape", "ints",    "floats",
                         "bools", "types", "strings", "shapes"};
  for (int i = 0; i < COUNT(names); ++i)
    printAttrProto(names[i], defaults.oper, names[i]);
  printValue("defaults", graph, defaults);

  TF_OperationDescription *desc =
      TF_NewOperation(graph, "KilnAttributes", "set");
  TF_Tensor *tensors[] = {makeTensor(TF_INT32, "2", "11 12"),
                          makeTensor(TF_INT32, "1,1", "13")};
  TF_SetAttrInt(desc, "i", 5000000000);
  TF_SetAttrFloat(desc, "f", -3);
  TF_SetAttrBool(desc, "b", 0);
  TF_SetAttrType(desc, "t", TF_STRING);
  setString(desc, "s", "fancy");
  setShape(desc, "shape", "*");
  TF_SetAttrTensor(desc, "value", tensors[0], status);
  TF_SetAttrIntList(desc, "ints", (int64_t[]){9, 8, 7, 6}, 4);
  TF_SetAttrFloatList(desc, "floats", NULL, 0);
  TF_SetAttrBoolList(desc, "bools", (unsigned char[]){1, 0, 1}, 3);
  TF_SetAttrTypeList(desc, "types", (TF_DataType[]){TF_HALF, TF_INT64}, 2);
  TF_SetAttrStringList(desc, "strings", (const void *[]){"", "word"},
                       (size_t[]){0, 4}, 2);
  TF_SetAttrShapeList(desc, "shapes",
                      (const int64_t *[]){(int64_t[]){1, 2}, (int64_t[]){3}},
                      (int[]){2, 1}, 2);
  TF_SetAttrTensorList(desc, "values", tensors, 2, status);
  TF_DeleteTensor(tensors[0]);
  TF_DeleteTensor(tensors[1]);
  printValue("set", graph, finish(desc));

  desc = TF_NewOperation(graph, "KilnAttributes", "a");
  TF_SetAttrInt(desc, "i", -2);
  tryFinish("below the minimum", desc);
  desc = TF_NewOperation(graph, "KilnAttributes", "a");
  setString(desc, "s", "odd");
  tryFinish("not among the choices", desc);
  desc = TF_NewOperation(graph, "KilnAttributes", "a");
  TF_SetAttrIntList(desc, "ints", NULL, 0);
  tryFinish("list too short", desc);
}

static TF_OperationDescription *describeProbe(const char *name, TF_Output same,
                                              const TF_Output *mixed,
                                              int numMixed) {
  TF_OperationDescription *desc = TF_NewOperation(graph, "KilnProbe", name);
  TF_AddInputList(desc, (TF_Output[]){same, same}, 2);
  TF_AddInputList(desc, mixed, numMixed);
  return desc;
}

static void checkProbe(void) {
  TF_Output x = placeholder(graph, "x", TF_DOUBLE, "3");
  TF_Output mixed[] = {constant(graph, "text", TF_STRING, "", "hi"),
                       constant(graph, "flag", TF_BOOL, "", "1")};
  Run run = newRun(openSession(graph));
  for (int count = 0; count <= 2; count += 2) {
    TF_Output probe =
        finish(describeProbe(count ? "full" : "bare", x, mixed, count));
    feed(&run, x, makeTensor(TF_DOUBLE, "3", "1 2 3"));
    fetch(&run, probe);
    fetch(&run, outputOf(probe.oper, 1));
    printRun("probe", &run);
  }
  closeSession(run.session);
  printShape("shape that is set", graph, named(graph, "full"));
  tryFinish("string for a number type", describeProbe("a", mixed[0], mixed, 0));
}

static void checkWords(void) {
  TF_Output x = placeholder(graph, "x", TF_STRING, "?");
  TF_Output words = unary(graph, "KilnWords", "words", x);
  TF_Output lengths = unary(graph, "StringLength", "lengths", words);
  printShape("unknown shape", graph, words);
  TF_Session *session = openSession(graph);
  printFed("words", session, words, x,
           makeTensor(TF_STRING, "3", "ab  incomprehensibilities"));
  printFed("no words", session, words, x, makeTensor(TF_STRING, "2", ""));
  printFed("op after an unknown shape", session, lengths, x,
           makeTensor(TF_STRING, "3", "a  bcd"));
  closeSession(session);
}

static double countRepeatedly(void *session, int index) {
  for (int i = 0; i < 10; ++i) {
    Run run = newRun(session);
    target(&run, named(graph, "first").oper);
    execute(&run);
    MUST();
  }
  return index;
}

static void checkCounters(void) {
  TF_Output first = finish(TF_NewOperation(graph, "KilnCounter", "first"));
  TF_Output second = finish(TF_NewOperation(graph, "KilnCounter", "second"));
  TF_Output sum = binary(graph, "AddV2", "sum", first, second);
  TF_Session *session = openSession(graph);
  printFetch("count", session, first);
  printFetch("count again", session, first);
  printFetch("two counters", session, sum);
  printValue("count in another session", graph, first);
  printFetch("count after growth", session, unary(graph, "Neg", "neg", first));
  printThreads("counting threads", countRepeatedly, session);
  printFetch("count after the threads", session, first);
  closeSession(session);
}

static void checkChoice(void) {
  printValue("by priority", graph,
             finish(TF_NewOperation(graph, "KilnWhich", "plain")));
  const char *labels[] = {"special", "absent"};
  for (int i = 0; i < COUNT(labels); ++i) {
    TF_Graph *own = TF_NewGraph();
    TF_OperationDescription *desc = TF_NewOperation(own, "KilnWhich", "which");
    setString(desc, "_kernel", labels[i]);
    printValue(labels[i], own, finish(desc));
    TF_DeleteGraph(own);
  }
}

static void inferFrom(const char *xDims, const char *yDims) {
  char label[maxText];
  snprintf(label, sizeof label, "shapes of [%s] and [%s]", xDims, yDims);
  TF_Graph *own = TF_NewGraph();
  TF_Output x = placeholder(own, "x", TF_INT64, xDims),
            y = placeholder(own, "y", TF_FLOAT, yDims);
  TF_Operation *oper =
      tryFinish(label, describe2(own, "KilnShapes", "shapes", x, y));
  for (int i = 0; oper && i < TF_OperationNumOutputs(oper); ++i)
    if (*xDims != '*')
      printShape(label, own, outputOf(oper, i));
  TF_DeleteGraph(own);
}

static void checkShapes(void) {
  inferFrom("2,3", "4");
  inferFrom("2,5,?", "?");
  inferFrom("*", "4");
  inferFrom("2", "4");
  inferFrom("2,3,4,5", "4");
  inferFrom("2,3", "");
  tryFinish("shape function asks for no input",
            TF_NewOperation(graph, "KilnBadShape", "a"));
}

static void checkLoop(void) {
  TF_Output x = constant(graph, "x", TF_FLOAT, "", "3"), y;
  TF_WhileParams loop = TF_NewWhile(graph, &x, 1, status);
  loop.name = "loop";
  loop.cond_output =
      binary(loop.cond_graph, "Less", "less", loop.cond_inputs[0],
             constant(loop.cond_graph, "limit", TF_FLOAT, "", "50"));
  loop.body_outputs[0] =
      unary(loop.body_graph, "KilnScale", "twice", loop.body_inputs[0]);
  TF_FinishWhile(&loop, status, &y);
  MUST();
  printValue("user op in a loop", graph, y);
}

static void checkEagerScale(void) {
  TFE_TensorHandle *x = makeHandle(TF_FLOAT, "2", "1 2");
  printOp("eager", opOn("KilnScale", x));
  const float factors[] = {10, 0, 10};
  for (int i = 0; i < COUNT(factors); ++i) {
    TFE_Op *op = opOn("KilnScale", x);
    TFE_OpSetAttrFloat(op, "factor", factors[i]);
    printOp(factors[i] ? "eager factor" : "eager constructor fails", op);
  }
  printHandle("eager input is unchanged", x);
  printOp("eager ints", opOnValue("KilnScale", TF_INT32, "", "-4"));
  printOp("eager kernel fails", opOnValue("KilnScale", TF_FLOAT, "", "-4"));
  printOp("eager type without a kernel",
          opOnValue("KilnScale", TF_DOUBLE, "", "4"));
  TF_Graph *body = TF_NewGraph();
  TF_Output in = placeholder(body, "x", TF_FLOAT, "*");
  TF_Output out =
      unary(body, "Neg", "y", unary(body, "KilnScale", "twice", in));
  addFunction(toFunction(body, "UsesPlugin", 1, &in, 1, &out));
  printOp("user op in a function", opOn("UsesPlugin", x));
  TFE_DeleteTensorHandle(x);
}

static void checkEagerOthers(void) {
  printOp("eager defaults", newOp("KilnAttributes"));
  TFE_Op *op = newOp("KilnAttributes");
  unsigned char isList;
  printInt("kind of bools", TFE_OpGetAttrType(op, "bools", &isList, status));
  TFE_OpSetAttrInt(op, "i", -1);
  TFE_OpSetAttrBoolList(op, "bools", (unsigned char[]){1, 1, 1}, 3);
  TFE_OpSetAttrFloatList(op, "floats", (float[]){4, 5}, 2);
  printOp("eager attributes", op);
  TFE_TensorHandle *inputs[] = {makeHandle(TF_INT32, "2", "1 2"),
                                makeHandle(TF_STRING, "2", "to be")};
  op = newOp("KilnProbe");
  TFE_OpAddInputList(op, inputs, 1, status);
  TFE_OpAddInputList(op, inputs, 2, status);
  printOp("eager probe", op);
  printOp("eager words", opOn("KilnWords", inputs[1]));
  TFE_DeleteTensorHandle(inputs[0]);
  TFE_DeleteTensorHandle(inputs[1]);
  printOp("eager choice", newOp("KilnWhich"));
  printOp("eager count", newOp("KilnCounter"));
}

int main(int argc, char **argv) {
  if (argc < 3)
    return 2;
  beginProgram();
  checkSpecs(argv[2]);
  checkLoading(argv[1], argv[2]);
  void (*checks[])(void) = {
      checkScale, checkMissingKernel, checkRetired, checkAttributes, checkProbe,
      checkWords, checkCounters,      checkChoice,  checkShapes,     checkLoop};
  for (int i = 0; i < COUNT(checks); ++i) {
    graph = TF_NewGraph();
    checks[i]();
    TF_DeleteGraph(graph);
  }
  openContext(false);
  checkEagerScale();
  checkEagerOthers();
  TFE_DeleteContext(context);
  return endProgram();
}
