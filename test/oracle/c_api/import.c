// Importing GraphDefs.
#include "check_graph.h"

static TF_Buffer *model;
static TF_Graph *graph;
static TF_ImportGraphDefOptions *options;

// sum = a + b, after gate; out = -sum, on the CPU and colocated with a.
static TF_Buffer *exportModel(void) {
  TF_Graph *source = TF_NewGraph();
  TF_Output a = constant(source, "a", TF_FLOAT, "2", "1 2");
  TF_Output b = constant(source, "b", TF_FLOAT, "2", "10 20");
  TF_Operation *gate = noOp(source, "gate");
  TF_OperationDescription *desc = describe2(source, "AddV2", "sum", a, b);
  TF_AddControlInput(desc, gate);
  TF_Output sum = finish(desc);
  desc = describe1(source, "Neg", "out", sum);
  TF_SetDevice(desc, "/device:CPU:0");
  TF_ColocateWith(desc, a.oper);
  finish(desc);
  unary(source, "Unique", "unique", sum);
  TF_Buffer *buffer = exportGraph(source);
  TF_DeleteGraph(source);
  return buffer;
}

static void resetOptions(void) {
  TF_DeleteImportGraphDefOptions(options);
  options = TF_NewImportGraphDefOptions();
}

static void importBuffer(const char *label, const TF_Buffer *buffer) {
  TF_GraphImportGraphDef(graph, buffer, options, status);
  report(label);
  printOperations(label, graph);
  resetOptions();
}

static void importModel(const char *label) { importBuffer(label, model); }

static void importPrefixed(const char *label, const char *prefix) {
  TF_ImportGraphDefOptionsSetPrefix(options, prefix);
  importModel(label);
}

static void checkPlain(void) {
  importModel("plain");
  TF_Output out = named(graph, "out");
  printValue("value", graph, out);
  printShape("shape", graph, out);
  printText("device", TF_OperationDevice(out.oper));
  printAttrProto("colocation", out.oper, "_class");
  printControlInputs("control inputs", named(graph, "sum").oper);
  importModel("collision");
  for (int i = 0; i < 2; ++i) {
    TF_ImportGraphDefOptionsSetUniquifyNames(options, 1);
    importModel("unique names");
  }
  out = named(graph, "out_2");
  printOutput("renamed input", TF_OperationInput(inputOf(out.oper, 0)));
  printAttrProto("renamed colocation", out.oper, "_class");
  printControlInputs("renamed control inputs", named(graph, "sum_2").oper);
}

static void checkPrefixes(void) {
  importPrefixed("prefix", "p");
  printAttrProto("prefixed colocation", named(graph, "p/out").oper, "_class");
  printValue("prefixed value", graph, named(graph, "p/out"));
  TF_ImportGraphDefOptionsSetUniquifyPrefix(options, 1);
  importPrefixed("unique prefix", "p");
  importPrefixed("prefix with a slash", "q/");
  importPrefixed("prefix with a space", "not valid");
  noOp(graph, "taken");
  importPrefixed("prefix names an operation", "taken");
}

static void checkScopeCollision(void) {
  noOp(graph, "sum/inner");
  importModel("name is a scope");
  TF_ImportGraphDefOptionsSetUniquifyNames(options, 1);
  importModel("name is a scope, unique names");
}

static void checkDefaultDevice(void) {
  TF_ImportGraphDefOptionsSetDefaultDevice(options, "/device:CPU:1");
  importModel("default device");
  printText("device given", TF_OperationDevice(named(graph, "sum").oper));
  printText("device kept", TF_OperationDevice(named(graph, "out").oper));
}

static void checkMappings(void) {
  TF_Output mine = constant(graph, "mine", TF_FLOAT, "2", "100 200");
  TF_Operation *ready = noOp(graph, "ready");
  char name[] = "a";
  TF_ImportGraphDefOptionsAddInputMapping(options, name, 0, mine);
  name[0] = 'X';
  TF_ImportGraphDefOptionsRemapControlDependency(options, "gate", ready);
  importPrefixed("mapped", "m");
  TF_Operation *sum = named(graph, "m/sum").oper;
  printOutput("mapped input", TF_OperationInput(inputOf(sum, 0)));
  printOutput("other input", TF_OperationInput(inputOf(sum, 1)));
  printControlInputs("mapped control input", sum);
  printValue("mapped value", graph, named(graph, "m/out"));

  TF_ImportGraphDefOptionsAddInputMapping(
      options, "a", 0, constant(graph, "ints", TF_INT32, "2", ""));
  importPrefixed("mapped to another type", "t");
  TF_ImportGraphDefOptionsAddInputMapping(options, "gate", -1, mine);
  importPrefixed("control mapped to data", "c");
  printInt("consumers after the failures",
           TF_OperationOutputNumConsumers(named(graph, "ints")));
}

static void checkControlDependencies(void) {
  TF_ImportGraphDefOptionsAddControlDependency(options, noOp(graph, "first"));
  TF_ImportGraphDefOptionsAddControlDependency(options, noOp(graph, "second"));
  importModel("control dependencies");
  const char *names[] = {"a", "b", "gate", "sum", "out"};
  for (int i = 0; i < COUNT(names); ++i)
    printControlInputs(names[i], named(graph, names[i]).oper);
}

static void importWithResults(const char *label) {
  printf("%s: asks for %d outputs, %d operations\n", label,
         TF_ImportGraphDefOptionsNumReturnOutputs(options),
         TF_ImportGraphDefOptionsNumReturnOperations(options));
  TF_ImportGraphDefResults *results =
      TF_GraphImportGraphDefWithResults(graph, model, options, status);
  resetOptions();
  if (!report(label)) {
    printBool("no results", !results);
    printOperations(label, graph);
    return;
  }
  int count;
  TF_Output *outputs;
  TF_ImportGraphDefResultsReturnOutputs(results, &count, &outputs);
  for (int i = 0; i < count; ++i)
    printOutput("returned output", outputs[i]);
  TF_Operation **opers;
  TF_ImportGraphDefResultsReturnOperations(results, &count, &opers);
  for (int i = 0; i < count; ++i)
    printText("returned operation", TF_OperationName(opers[i]));
  const char **sources;
  int *indices;
  TF_ImportGraphDefResultsMissingUnusedInputMappings(results, &count, &sources,
                                                     &indices);
  Names names = {0};
  for (int i = 0; i < count; ++i)
    snprintf(nextName(&names), maxText, "%s:%d", sources[i], indices[i]);
  printSorted("missing mappings", &names);
  TF_DeleteImportGraphDefResults(results);
}

static void checkResults(void) {
  TF_ImportGraphDefOptionsAddReturnOutput(options, "absent", 0);
  importWithResults("output of no operation");
  TF_ImportGraphDefOptionsAddReturnOutput(options, "sum", 1);
  importWithResults("output past the end");
  TF_ImportGraphDefOptionsAddReturnOperation(options, "sum:0");
  importWithResults("tensor name for an operation");
  importWithResults("nothing asked");

  TF_Output mine = named(graph, "out");
  TF_ImportGraphDefOptionsSetPrefix(options, "r");
  TF_ImportGraphDefOptionsAddInputMapping(options, "b", 0, mine);
  TF_ImportGraphDefOptionsAddInputMapping(options, "out", 0, mine);
  // With two missing mappings, TensorFlow returns a dangling name.
  TF_ImportGraphDefOptionsAddInputMapping(options, "absent", 2, mine);
  TF_ImportGraphDefOptionsAddReturnOutput(options, "unique", 1);
  TF_ImportGraphDefOptionsAddReturnOutput(options, "b", 0);
  TF_ImportGraphDefOptionsAddReturnOutput(options, "unique", 1);
  TF_ImportGraphDefOptionsAddReturnOperation(options, "gate");
  TF_ImportGraphDefOptionsAddReturnOperation(options, "b");
  importWithResults("results");
}

static void checkReturnOutputs(void) {
  TF_Output outputs[2];
  TF_ImportGraphDefOptionsAddReturnOutput(options, "out", 0);
  TF_ImportGraphDefOptionsAddReturnOutput(options, "unique", 1);
  TF_GraphImportGraphDefWithReturnOutputs(graph, model, options, outputs, 1,
                                          status);
  report("wrong number of outputs");
  TF_GraphImportGraphDefWithReturnOutputs(graph, model, options, NULL, 2,
                                          status);
  report("no room for outputs");
  TF_GraphImportGraphDefWithReturnOutputs(graph, model, options, outputs, 2,
                                          status);
  report("return outputs");
  printValue("first returned", graph, outputs[0]);
  printValue("second returned", graph, outputs[1]);
}

static void importBytes(const char *label, const void *bytes, size_t size) {
  TF_Buffer buffer = {bytes, size, NULL};
  importBuffer(label, &buffer);
}

#define IMPORT(label, bytes) importBytes(label, bytes, sizeof(bytes) - 1)
// A NoOp with a name of one letter, without and with one control input.
#define NO_OP(name) "\x0a\x09\x0a\x01" name "\x12\x04NoOp"
#define NO_OP_AFTER(name, input)                                               \
  "\x0a\x0d\x0a\x01" name "\x12\x04NoOp\x1a\x02^" input

static void checkBytes(void) {
  IMPORT("no bytes", "");
  IMPORT("garbage", GARBAGE);
  IMPORT("text format", "node { name: 'x' op: 'NoOp' }");
  importBytes("cut short", model->data, 10);
  IMPORT("unknown op", NO_OP("x") "\x0a\x09\x0a\x01y\x12\x04Nope");
  IMPORT("name twice", NO_OP("x") NO_OP("x"));
  IMPORT("bad name", NO_OP("?"));
  IMPORT("unknown input", NO_OP_AFTER("x", "y"));
  IMPORT("cycle", NO_OP_AFTER("x", "y") NO_OP_AFTER("y", "x"));
  IMPORT("attribute missing", "\x0a\x10\x0a\x01x\x12\x0bPlaceholder");
  IMPORT("needs a later consumer", NO_OP("x") "\x22\x04\x10\xa0\x8d\x06");
  IMPORT("consumer first", NO_OP_AFTER("x", "y") NO_OP("y"));
  printControlInputs("consumer first", named(graph, "x").oper);
  IMPORT("input only in the graph", NO_OP_AFTER("z", "y"));
}

static void checkNodeDef(void) {
  TF_Graph *source = TF_NewGraph();
  TF_Buffer *node = TF_NewBuffer();
  TF_OperationToNodeDef(constant(source, "lone", TF_INT64, "2", "6 7").oper,
                        node, status);
  report("to NodeDef");
  if (node->length > 127)
    abort();
  char bytes[129] = {0x0a, (char)node->length};
  memcpy(bytes + 2, node->data, node->length);
  importBytes("GraphDef around a NodeDef", bytes, node->length + 2);
  printValue("value of the NodeDef", graph, named(graph, "lone"));
  TF_DeleteBuffer(node);
  TF_DeleteGraph(source);
}

static void checkGrowth(void) {
  importModel("before growth");
  unary(graph, "Square", "grown", named(graph, "out"));
  TF_Graph *copy = roundTrip(graph);
  printOperations("second generation", copy);
  printValue("second generation", copy, named(copy, "grown"));
  TF_DeleteGraph(copy);
}

int main(void) {
  beginProgram();
  model = exportModel();
  void (*checks[])(void) = {
      checkPlain,         checkPrefixes,      checkScopeCollision,
      checkDefaultDevice, checkMappings,      checkControlDependencies,
      checkResults,       checkReturnOutputs, checkBytes,
      checkNodeDef,       checkGrowth};
  for (int i = 0; i < COUNT(checks); ++i) {
    graph = TF_NewGraph();
    resetOptions();
    checks[i]();
    TF_DeleteGraph(graph);
  }
  TF_DeleteImportGraphDefOptions(options);
  TF_DeleteImportGraphDefResults(NULL);
  TF_DeleteBuffer(model);
  return endProgram();
}
