// Making functions of graphs, and calling them from graphs.
#include "check_graph.h"

static TF_Graph *graph, *body;

// Adds a function to the graph, and deletes it.
static void install(TF_Function *function) {
  MUST();
  TF_GraphCopyFunction(graph, function, NULL, status);
  MUST();
  TF_DeleteFunction(function);
}

static void tryFunction(const char *label, TF_Function *function) {
  if (report(label) != (function != NULL))
    printf("%s: the result contradicts the status\n", label);
  TF_DeleteFunction(function);
}

static void printFunctions(const char *label, TF_Graph *owner) {
  TF_Function *functions[maxItems];
  int count = TF_GraphGetFunctions(owner, functions, maxItems, status);
  MUST();
  Names names = {0};
  for (int i = 0; i < count; ++i) {
    snprintf(nextName(&names), maxText, "%s", TF_FunctionName(functions[i]));
    TF_DeleteFunction(functions[i]);
  }
  printSorted(label, &names);
  printInt(label, TF_GraphNumFunctions(owner));
}

static void checkCall(void) {
  TF_Output in[] = {placeholder(body, "x", TF_FLOAT, "*"),
                    placeholder(body, "y", TF_FLOAT, "*")};
  TF_Output out[] = {binary(body, "Sub", "sub", in[0], in[1]),
                     binary(body, "Less", "less", in[0], in[1]), in[1]};
  const char *names[] = {"difference", "smaller", "same"};
  TF_Function *function =
      TF_GraphToFunction(body, "Compare", 0, -1, NULL, 2, in, 3, out, names,
                         NULL, "Compares two tensors.", status);
  printText("name", TF_FunctionName(function));
  TF_Output a = constant(graph, "a", TF_FLOAT, "2", "1 5");
  TF_Output b = constant(graph, "b", TF_FLOAT, "", "3");
  tryFinish("call before the copy", describe2(graph, "Compare", "early", a, b));
  install(function);
  TF_Operation *call = binary(graph, "Compare", "call", a, b).oper;
  printText("op of a call", TF_OperationOpType(call));
  for (int i = 0; i < TF_OperationNumOutputs(call); ++i) {
    printInt("output type", TF_OperationOutputType(outputOf(call, i)));
    printValue(names[i], graph, outputOf(call, i));
  }
  printInt("length of a named output",
           TF_OperationOutputListLength(call, "smaller", status));
  printInt("length of a named input",
           TF_OperationInputListLength(call, "y", status));
  TF_Buffer *definition = TF_NewBuffer();
  TF_GraphGetOpDef(graph, "Compare", definition, status);
  report("definition of a function");
  printBool("definition is filled", definition->length > 0);
  TF_DeleteBuffer(definition);
  tryFinish("too few arguments", describe1(graph, "Compare", "few", a));
  tryFinish("argument of another type",
            describe2(graph, "Compare", "type", a, outputOf(call, 1)));
  TF_Graph *copy = roundTrip(graph);
  printFunctions("functions after a round trip", copy);
  printValue("call after a round trip", copy, named(copy, "call"));
  TF_DeleteGraph(copy);
}

static void checkPartOfGraph(void) {
  TF_Output c = constant(body, "c", TF_FLOAT, "", "2");
  TF_Output neg = unary(body, "Neg", "scope/Neg-1", c);
  TF_Output square = unary(body, "Square", "square", neg);
  const TF_Operation *opers[] = {square.oper};
  install(TF_GraphToFunction(body, "Part", 0, 1, opers, 1, &neg, 2,
                             (TF_Output[]){square, square}, NULL, NULL, NULL,
                             status));
  install(TF_GraphToFunction(body, "Whole", 0, -1, NULL, 0, NULL, 1, &square,
                             NULL, NULL, NULL, status));
  install(TF_GraphToFunction(body, "Swap", 0, 0, NULL, 2, (TF_Output[]){c, neg},
                             2, (TF_Output[]){neg, c}, NULL, NULL, NULL,
                             status));
  TF_Output whole = finish(TF_NewOperation(graph, "Whole", "whole"));
  TF_Output part = outputOf(unary(graph, "Part", "part", whole).oper, 1);
  printValue("no arguments", graph, whole);
  printValue("part of a graph", graph, part);
  printValue("no operations", graph,
             binary(graph, "Swap", "swap", whole, part));
}

static void checkHashedName(void) {
  TF_Output x = placeholder(body, "x", TF_FLOAT, "");
  TF_Output y = unary(body, "Neg", "y", x);
  TF_Function *functions[3];
  for (int i = 0; i < 3; ++i)
    functions[i] =
        TF_GraphToFunction(body, "Hashed", 1, -1, NULL, 1, &x, 1,
                           i < 2 ? &y : &x, NULL, NULL, NULL, status);
  const char *name = TF_FunctionName(functions[0]);
  printBool("hashed name has the prefix", startsWith(name, "Hashed_"));
  printBool("same body, same name",
            !strcmp(name, TF_FunctionName(functions[1])));
  printBool("other body, same name",
            !strcmp(name, TF_FunctionName(functions[2])));
  TF_GraphCopyFunction(graph, functions[0], NULL, status);
  printValue(
      "call by a hashed name", graph,
      unary(graph, name, "call", constant(graph, "c", TF_FLOAT, "", "8")));
  for (int i = 0; i < 3; ++i)
    TF_DeleteFunction(functions[i]);
}

static void checkControlOutputs(void) {
  TF_Output in[] = {placeholder(body, "handle", TF_RESOURCE, ""),
                    placeholder(body, "x", TF_FLOAT, "")};
  const TF_Operation *update =
      binary(body, "AssignAddVariableOp", "update", in[0], in[1]).oper;
  install(TF_GraphToFunctionWithControlOutputs(
      body, "Bump", 0, -1, NULL, 2, in, 1, in + 1, NULL, 1, &update,
      (const char *[]){"bumped"}, NULL, NULL, status));
  tryFunction("control output named twice",
              TF_GraphToFunctionWithControlOutputs(
                  body, "Twice", 0, -1, NULL, 2, in, 0, NULL, NULL, 2,
                  (const TF_Operation *[]){update, update},
                  (const char *[]){"a", "a"}, NULL, NULL, status));
  TF_Output v = resourceVariable(graph, "v", "");
  TF_Output three = constant(graph, "three", TF_FLOAT, "", "3");
  TF_Session *session = openSession(graph);
  printTarget("initialise", session,
              binary(graph, "AssignVariableOp", "init", v, three).oper);
  printFetch("call with an effect", session,
             binary(graph, "Bump", "bump", v, three));
  printFetch("the effect", session, readVariable(graph, "read", v, NULL));
  closeSession(session);
}

static void tryBody(const char *label, int numOpers, const TF_Operation *oper,
                    int numInputs, const TF_Output *inputs, TF_Output output,
                    const char *outputName) {
  tryFunction(label, TF_GraphToFunction(
                         body, "Bad", 0, numOpers, numOpers > 0 ? &oper : NULL,
                         numInputs, inputs, 1, &output,
                         outputName ? &outputName : NULL, NULL, NULL, status));
}

static void checkBadBodies(void) {
  TF_Output x = placeholder(body, "x", TF_FLOAT, "2");
  TF_Output y = placeholder(body, "y", TF_FLOAT, "2");
  TF_Output sum = binary(body, "AddV2", "sum", x, y);
  TF_Output both[] = {x, y};
  tryBody("input twice", -1, NULL, 2, (TF_Output[]){x, x}, sum, NULL);
  tryBody("input left out", 1, sum.oper, 1, &x, sum, NULL);
  tryBody("placeholder left in", -1, NULL, 1, &x, sum, NULL);
  tryBody("output outside the body", 0, NULL, 2, both, sum, NULL);
  tryBody("output past the end", -1, NULL, 2, both, outputOf(sum.oper, 1),
          NULL);
  tryBody("input past the end", -1, NULL, 1, (TF_Output[]){{x.oper, 1}}, sum,
          NULL);
  tryBody("null output", -1, NULL, 2, both, outputOf(NULL, 0), NULL);
  tryBody("output named like an input", -1, NULL, 2, both, sum, "x");
  tryFunction("output names repeat",
              TF_GraphToFunction(body, "Bad", 0, -1, NULL, 2, both, 2, both,
                                 (const char *[]){"a", "a"}, NULL, NULL,
                                 status));
  TF_Output unique = unary(body, "Unique", "unique", x);
  tryBody("one of two outputs as input", -1, NULL, 1, &unique, unique, NULL);
  TF_OperationDescription *desc = describe1(body, "Neg", "gated", x);
  TF_AddControlInput(desc, sum.oper);
  TF_Output gated = finish(desc);
  tryBody("control input outside the body", 1, gated.oper, 1, &x, gated, NULL);
  TF_Output reference =
      finish(describeSource(body, "VariableV2", "v", TF_FLOAT, ""));
  tryBody("reference as input", 0, NULL, 1, &reference, reference, NULL);
}

static void tryCopy(const char *label, TF_Function *function,
                    TF_Function *gradient) {
  TF_GraphCopyFunction(graph, function, gradient, status);
  report(label);
  TF_DeleteFunction(function);
  TF_DeleteFunction(gradient);
}

static void checkLibrary(void) {
  printFunctions("no functions", graph);
  tryCopy("first copy", floatFunction("Scale", "Mul", "2"), NULL);
  tryCopy("equal copy", floatFunction("Scale", "Mul", "2"), NULL);
  tryCopy("different copy", floatFunction("Scale", "Mul", "3"), NULL);
  tryCopy("name of an op", floatFunction("Neg", "Mul", "-1"), NULL);
  tryCopy("null function", NULL, NULL);
  tryCopy("with a gradient", floatFunction("Scale", "Mul", "2"),
          floatFunction("Slope", "Mul", "5"));
  tryCopy("same gradient", floatFunction("Scale", "Mul", "2"),
          floatFunction("Slope", "Mul", "5"));
  printFunctions("functions", graph);
  TF_Function *one;
  printInt("functions with room for one",
           TF_GraphGetFunctions(graph, &one, 1, status));
  TF_DeleteFunction(one);
  // TensorFlow refuses this one, but keeps it.
  tryCopy("another gradient", floatFunction("Scale", "Mul", "2"),
          floatFunction("Other", "Mul", "6"));
}

static void printFunctionAttr(const char *label, TF_Function *function,
                              const char *name) {
  TF_Buffer *value = TF_NewBuffer();
  TF_FunctionGetAttrValueProto(function, name, value, status);
  if (succeeded(label))
    printBytes(label, value->data, value->length);
  TF_DeleteBuffer(value);
}

static void checkDefinitions(void) {
  TF_Function *function = floatFunction("Shift", "AddV2", "0.5");
  printFunctionAttr("absent attribute", function, "_note");
  TF_FunctionSetAttrValueProto(function, "_note", "\x18\x01", 2, status);
  TF_FunctionSetAttrValueProto(function, "_note", "\x12\x02hi", 4, status);
  report("set an attribute");
  TF_FunctionSetAttrValueProto(function, "_note", GARBAGE, 3, status);
  report("set garbage");
  TF_Buffer *buffer = TF_NewBuffer();
  TF_FunctionToFunctionDef(function, buffer, status);
  report("export");
  TF_DeleteFunction(function);
  function = TF_FunctionImportFunctionDef(buffer->data, buffer->length, status);
  TF_DeleteBuffer(buffer);
  printText("imported name", TF_FunctionName(function));
  printFunctionAttr("imported attribute", function, "_note");
  install(function);
  printValue("imported function", graph,
             unary(graph, "Shift", "call",
                   constant(graph, "c", TF_FLOAT, "2", "1 2")));
  tryFunction("import garbage",
              TF_FunctionImportFunctionDef(GARBAGE, 3, status));
}

static void checkNesting(void) {
  TF_Function *inner = floatFunction("Inner", "Mul", "3");
  TF_GraphCopyFunction(body, inner, NULL, status);
  TF_Output x = placeholder(body, "x", TF_FLOAT, "*");
  TF_Output y = unary(body, "Inner", "twice", unary(body, "Inner", "once", x));
  install(TF_GraphToFunction(body, "Outer", 0, -1, NULL, 1, &x, 1, &y, NULL,
                             NULL, NULL, status));
  printFunctions("callees are not copied", graph);
  install(inner);
  printValue(
      "nested", graph,
      unary(graph, "Outer", "call", constant(graph, "c", TF_FLOAT, "", "2")));
}

static void setFunction(TF_OperationDescription *desc, const char *attribute,
                        const char *name) {
  TF_SetAttrFuncName(desc, attribute, name, strlen(name));
}

static void checkFunctionalOps(void) {
  install(floatFunction("Double", "Mul", "2"));
  install(floatFunction("Lower", "Sub", "1"));
  install(floatFunction("Small", "Less", "100"));
  TF_DataType type = TF_FLOAT;
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "");
  TF_OperationDescription *desc =
      describe1(graph, "If", "if", unary(graph, "Small", "small", x));
  TF_AddInputList(desc, &x, 1);
  TF_SetAttrTypeList(desc, "Tout", &type, 1);
  setFunction(desc, "then_branch", "Double");
  setFunction(desc, "else_branch", "Lower");
  TF_Output branch = finish(desc);
  desc = TF_NewOperation(graph, "While", "while");
  TF_AddInputList(desc, &x, 1);
  setFunction(desc, "cond", "Small");
  setFunction(desc, "body", "Double");
  TF_Output loop = finish(desc);
  desc = TF_NewOperation(graph, "PartitionedCall", "call");
  TF_AddInputList(desc, &x, 1);
  TF_SetAttrTypeList(desc, "Tout", &type, 1);
  setFunction(desc, "f", "Lower");
  TF_Output call = finish(desc);
  TF_Session *session = openSession(graph);
  printFed("then", session, branch, x, floatScalar(7));
  printFed("else", session, branch, x, floatScalar(700));
  printFed("while", session, loop, x, floatScalar(7));
  printFed("partitioned call", session, call, x, floatScalar(7));
  closeSession(session);
}

int main(void) {
  beginProgram();
  void (*checks[])(void) = {
      checkCall,           checkPartOfGraph, checkHashedName,
      checkControlOutputs, checkBadBodies,   checkLibrary,
      checkDefinitions,    checkNesting,     checkFunctionalOps};
  for (int i = 0; i < COUNT(checks); ++i) {
    graph = TF_NewGraph();
    body = TF_NewGraph();
    checks[i]();
    TF_DeleteGraph(body);
    TF_DeleteGraph(graph);
  }
  return endProgram();
}
