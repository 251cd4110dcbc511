// Building and inspecting graphs.
#include "check_graph.h"

static void printConsumers(const char *label, TF_Output output) {
  TF_Input consumers[maxItems];
  int count = TF_OperationOutputConsumers(output, consumers, maxItems);
  Names names = {0};
  for (int i = 0; i < count; ++i)
    snprintf(nextName(&names), maxText, "%s:%d",
             TF_OperationName(consumers[i].oper), consumers[i].index);
  printSorted(label, &names);
  printInt(label, TF_OperationOutputNumConsumers(output));
}

static void printOperation(TF_Operation *oper) {
  printf("%s: %s on \"%s\", inputs", TF_OperationName(oper),
         TF_OperationOpType(oper), TF_OperationDevice(oper));
  TF_Output inputs[maxItems];
  TF_OperationAllInputs(oper, inputs, TF_OperationNumInputs(oper));
  for (int i = 0; i < TF_OperationNumInputs(oper); ++i)
    printf(" %s:%d as %d", TF_OperationName(inputs[i].oper), inputs[i].index,
           (int)TF_OperationInputType(inputOf(oper, i)));
  printf(", outputs");
  for (int i = 0; i < TF_OperationNumOutputs(oper); ++i)
    printf(" %d", (int)TF_OperationOutputType(outputOf(oper, i)));
  putchar('\n');
}

static void checkInspection(TF_Graph *graph) {
  printOperations("empty graph", graph);
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "2");
  TF_Output square = binary(graph, "Mul", "scope/square", x, x);
  TF_Output less = binary(graph, "Less", "less", square, x);
  printOperation(x.oper);
  printOperation(square.oper);
  printOperation(less.oper);
  printOperation(unary(graph, "Unique", "unique", x).oper);
  printOperation(noOp(graph, "idle"));
  printOutput("second input", TF_OperationInput(inputOf(less.oper, 1)));
  printConsumers("consumers of x", x);
  printConsumers("consumers of less", less);
  TF_Input one;
  printInt("consumers with room for one",
           TF_OperationOutputConsumers(x, &one, 1));
  printBool("found by name",
            TF_GraphOperationByName(graph, "scope/square") == square.oper);
  printBool("found by tensor name", TF_GraphOperationByName(graph, "x:0"));
  printBool("found by scope", TF_GraphOperationByName(graph, "scope"));
  size_t position = 0;
  for (TF_Operation *oper; (oper = TF_GraphNextOperation(graph, &position));)
    printText("next operation", TF_OperationName(oper));
  printBool("iteration stays ended", !TF_GraphNextOperation(graph, &position));
}

static void checkControlEdges(TF_Graph *graph) {
  TF_Operation *first = noOp(graph, "first");
  TF_Output second = constant(graph, "second", TF_INT32, "", "1");
  TF_OperationDescription *desc = describe1(graph, "Neg", "last", second);
  TF_AddControlInput(desc, first);
  TF_AddControlInput(desc, second.oper);
  TF_AddControlInput(desc, first);
  TF_Operation *last = finish(desc).oper;
  desc = TF_NewOperation(graph, "NoOp", "other");
  TF_AddControlInput(desc, first);
  finish(desc);
  printOperation(last);
  printInt("control inputs of last", TF_OperationNumControlInputs(last));
  printControlInputs("control inputs of last", last);
  printInt("control inputs of first", TF_OperationNumControlInputs(first));
  printInt("control outputs of first", TF_OperationNumControlOutputs(first));
  printInt("control outputs of last", TF_OperationNumControlOutputs(last));
  TF_Operation *opers[maxItems];
  printOperationSet("control outputs of first", opers,
                    TF_OperationGetControlOutputs(first, opers, maxItems));
  printInt("control inputs with room for one",
           TF_OperationGetControlInputs(last, opers, 1));
  printInt("control outputs with room for one",
           TF_OperationGetControlOutputs(first, opers, 1));
  printConsumers("data consumers only", second);
}

static void checkPlacement(TF_Graph *graph) {
  const char *devices[] = {"/cpu:0", "/device:GPU:3", CPU0, "", "nonsense"};
  for (int i = 0; i < COUNT(devices); ++i) {
    char name[] = {(char)('a' + i), 0};
    TF_OperationDescription *desc = TF_NewOperation(graph, "NoOp", name);
    TF_SetDevice(desc, "/device:CPU:7");
    TF_SetDevice(desc, devices[i]);
    printOperation(finish(desc).oper);
  }
  TF_OperationDescription *desc = TF_NewOperation(graph, "NoOp", "near");
  TF_ColocateWith(desc, named(graph, "c").oper);
  TF_ColocateWith(desc, named(graph, "a").oper);
  TF_ColocateWith(desc, named(graph, "c").oper);
  TF_Operation *near = finish(desc).oper;
  printOperation(near);
  printAttrProto("colocation", near, "_class");
  printAttrProto("no colocation", named(graph, "a").oper, "_class");

  desc = TF_NewOperation(graph, "NoOp", "replaced");
  TF_ColocateWith(desc, near);
  TF_SetAttrStringList(desc, "_class", (const void *[]){"loc:@b"},
                       (size_t[]){6}, 1);
  TF_ColocateWith(desc, named(graph, "d").oper);
  printAttrProto("colocation through _class", finish(desc).oper, "_class");
}

static TF_OperationDescription *describeList(TF_Graph *graph, const char *op,
                                             const char *name,
                                             const TF_Output *inputs,
                                             int count) {
  TF_OperationDescription *desc = TF_NewOperation(graph, op, name);
  TF_AddInputList(desc, inputs, count);
  return desc;
}

static void checkLists(TF_Graph *graph) {
  TF_Output x = constant(graph, "x", TF_FLOAT, "2", "1 2");
  TF_Output axis = constant(graph, "axis", TF_INT32, "", "0");
  TF_OperationDescription *desc =
      describeList(graph, "ConcatV2", "concat", (TF_Output[]){x, x, x}, 3);
  TF_AddInput(desc, axis);
  TF_Output concat = finish(desc);
  desc = describe2(graph, "Split", "split", axis, concat);
  TF_SetAttrInt(desc, "num_split", 2);
  TF_Operation *split = finish(desc).oper;
  TF_Output mixed[] = {outputOf(split, 1), axis};
  TF_Output both = finish(describeList(graph, "IdentityN", "both", mixed, 2));
  printOperation(concat.oper);
  printOperation(split);
  printOperation(both.oper);
  printValue("second half", graph, both);
  printInt("length of values",
           TF_OperationInputListLength(concat.oper, "values", status));
  printInt("length of axis",
           TF_OperationInputListLength(concat.oper, "axis", status));
  printInt("length of output",
           TF_OperationOutputListLength(split, "output", status));
  printInt("length of mixed output",
           TF_OperationOutputListLength(both.oper, "output", status));
  MUST();
  printInt("length of no input",
           TF_OperationInputListLength(split, "output", status));
  report("length of no input");
  printInt("length of no output",
           TF_OperationOutputListLength(split, "value", status));
  report("length of no output");

  tryFinish("list of two types", describeList(graph, "AddN", "a", mixed, 2));
  tryFinish("empty list", describeList(graph, "AddN", "b", mixed, 0));
  tryFinish("list for a tensor", describeList(graph, "Neg", "c", mixed, 1));
  tryFinish("tensor for a list", describe1(graph, "AddN", "d", x));
  desc = describeList(graph, "AddN", "e", mixed, 1);
  TF_SetAttrInt(desc, "N", 2);
  tryFinish("length contradicts N", desc);
}

static void checkReferences(TF_Graph *graph) {
  TF_Output variable =
      finish(describeSource(graph, "VariableV2", "v", TF_FLOAT, "2"));
  TF_Output value = constant(graph, "value", TF_FLOAT, "2", "1 2");
  printOperation(variable.oper);
  printOperation(binary(graph, "Assign", "assign", variable, value).oper);
  printOperation(unary(graph, "Identity", "read", variable).oper);
  printOperation(unary(graph, "RefIdentity", "alias", variable).oper);
  printShape("shape of a reference", graph, variable);
  tryFinish("assign to a constant",
            describe2(graph, "Assign", "a", value, value));
  TF_Output handle = resourceVariable(graph, "handle", "3,4");
  TF_Output read = readVariable(graph, "readHandle", handle, NULL);
  printOperation(read.oper);
  printShape("shape of a handle", graph, handle);
  printShape("shape through a handle", graph, read);
}

static void checkOddNames(TF_Graph *graph) {
  const char *names[] = {"two words", "/a", "_a", "9.a-b_c/d", ".a"};
  for (int i = 0; i < COUNT(names); ++i) {
    char label[maxText];
    snprintf(label, sizeof label, "name \"%s\"", names[i]);
    tryFinish(label, TF_NewOperation(graph, "NoOp", names[i]));
  }
}

static void checkMistakes(TF_Graph *graph) {
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "2,3");
  TF_Output y = placeholder(graph, "y", TF_FLOAT, "4");
  TF_Output n = placeholder(graph, "n", TF_INT32, "");
  TF_Output text = placeholder(graph, "text", TF_STRING, "");
  tryFinish("unknown op", TF_NewOperation(graph, "Frobnicate", "a"));
  tryFinish("op in lower case", describe1(graph, "neg", "a", x));
  tryFinish("name taken", TF_NewOperation(graph, "NoOp", "x"));
  tryFinish("no inputs", TF_NewOperation(graph, "Neg", "a"));
  tryFinish("too few inputs", describe1(graph, "AddV2", "a", x));
  tryFinish("too many inputs", describe2(graph, "Neg", "a", x, x));
  tryFinish("types differ", describe2(graph, "AddV2", "a", x, n));
  tryFinish("type not allowed", describe1(graph, "Sqrt", "a", text));
  tryFinish("fixed type differs", describe1(graph, "LogicalNot", "a", x));
  tryFinish("no such output",
            describe1(graph, "Neg", "a", outputOf(x.oper, 1)));
  tryFinish("shapes do not broadcast", describe2(graph, "AddV2", "a", x, y));
  tryFinish("inner sizes differ", describe2(graph, "MatMul", "a", x, x));
  tryFinish("rank is wrong", describe2(graph, "MatMul", "a", x, y));
  printOperations("after the mistakes", graph);
  printConsumers("consumers after the mistakes", x);
  tryFinish("name of a failure is free", describe1(graph, "Neg", "a", x));
}

static void checkInference(TF_Graph *graph) {
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "?,6");
  TF_Output w = placeholder(graph, "w", TF_FLOAT, "6,4");
  TF_Output one = constant(graph, "one", TF_INT32, "", "1");
  printShape("scalar", graph, one);
  printShape("partly known", graph, x);
  printShape("unknown", graph, placeholder(graph, "any", TF_FLOAT, "*"));
  printShape("product", graph, binary(graph, "MatMul", "product", x, w));
  printShape("sum", graph, binary(graph, "Sum", "sum", w, one));
  printShape("expanded", graph,
             binary(graph, "ExpandDims", "expanded", x, one));
  printShape("reshaped", graph,
             binary(graph, "Reshape", "reshaped", w,
                    constant(graph, "sizes", TF_INT32, "2", "-1 8")));
  printShape(
      "filled", graph,
      binary(graph, "Fill", "filled", unary(graph, "Shape", "shape", w), one));
  printShape("data decides", graph, unary(graph, "Where", "where", w));
  int64_t dims[3];
  TF_GraphGetTensorShape(graph, x, dims, 1, status);
  report("shape with too small a rank");
  TF_GraphGetTensorShape(graph, x, dims, 3, status);
  report("shape with too large a rank");
}

static void refine(const char *label, TF_Graph *graph, TF_Output output,
                   const char *dims) {
  Shape shape = parseShape(dims);
  TF_GraphSetTensorShape(graph, output, shape.dims, shape.rank, status);
  report(label);
  printShape(label, graph, output);
}

static void checkRefinement(TF_Graph *graph) {
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "*");
  refine("set unknown", graph, x, "*");
  refine("set the rank", graph, x, "?,?");
  TF_Output before = unary(graph, "Neg", "before", x);
  refine("set one size", graph, x, "2,?");
  refine("set the other", graph, x, "?,5");
  refine("set unknown again", graph, x, "*");
  refine("set another size", graph, x, "3,5");
  refine("set another rank", graph, x, "10");
  printShape("consumer made before", graph, before);
  printShape("consumer made after", graph, unary(graph, "Neg", "after", x));
  refine("set a scalar", graph, placeholder(graph, "s", TF_FLOAT, "*"), "");
  refine("contradict a constant", graph,
         constant(graph, "c", TF_INT32, "2", ""), "3");
}

static void checkForeignOutput(TF_Graph *graph) {
  TF_Graph *other = TF_NewGraph();
  TF_Output foreign = placeholder(other, "foreign", TF_FLOAT, "2");
  printShape("shape in another graph", graph, foreign);
  TF_GraphSetTensorShape(graph, foreign, (int64_t[]){2}, 1, status);
  report("set a shape in another graph");
  TF_DeleteGraph(other);
}

static void evaluate(const char *label, TF_Graph *graph, TF_Output output) {
  TF_Tensor *value = NULL;
  printBool(label, TF_TryEvaluateConstant(graph, output, &value, status));
  report(label);
  printAndDelete(label, value);
}

static void checkConstants(TF_Graph *graph) {
  TF_Output c = constant(graph, "c", TF_FLOAT, "2", "1.5 -2");
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "3,2");
  TF_Output y = placeholder(graph, "y", TF_FLOAT, "?,2");
  evaluate("constant", graph, c);
  evaluate("string constant", graph,
           constant(graph, "text", TF_STRING, "2", "to be"));
  evaluate("arithmetic", graph,
           unary(graph, "Neg", "neg", binary(graph, "Mul", "mul", c, c)));
  evaluate("placeholder", graph, x);
  evaluate("needs a placeholder", graph, binary(graph, "AddV2", "add", x, c));
  evaluate("known shape", graph, unary(graph, "Shape", "shapeX", x));
  evaluate("known size", graph, unary(graph, "Size", "sizeX", x));
  evaluate("partly known shape", graph, unary(graph, "Shape", "shapeY", y));
  evaluate("known rank", graph, unary(graph, "Rank", "rankY", y));
  evaluate("variable", graph,
           readVariable(graph, "read", resourceVariable(graph, "v", ""), NULL));
  TF_OperationDescription *desc =
      describe1(graph, "RandomUniform", "random", named(graph, "shapeX"));
  TF_SetAttrType(desc, "dtype", TF_FLOAT);
  evaluate("random", graph, finish(desc));
}

static void reportBuffer(const char *label, TF_Buffer *buffer) {
  report(label);
  printBool(label, buffer->length > 0);
  TF_DeleteBuffer(buffer);
}

static void checkDefinitions(TF_Graph *graph) {
  TF_Buffer *buffer = TF_NewBuffer();
  TF_GraphGetOpDef(graph, "MatMul", buffer, status);
  reportBuffer("op definition", buffer);
  buffer = TF_NewBuffer();
  TF_GraphGetOpDef(graph, "Frobnicate", buffer, status);
  reportBuffer("definition of an unknown op", buffer);
  buffer = TF_NewBuffer();
  TF_GraphVersions(graph, buffer, status);
  reportBuffer("versions", buffer);
  buffer = TF_NewBufferFromString("used", 4);
  TF_GraphToGraphDef(graph, buffer, status);
  reportBuffer("export to a used buffer", buffer);
  reportBuffer("all ops", TF_GetAllOpList());
}

static void checkLocked(TF_Graph *graph) {
  TF_SetRequireShapeInferenceFns(graph, false);
  TF_Output c = constant(graph, "c", TF_INT32, "", "4");
  TF_SetRequireShapeInferenceFns(graph, true);
  TF_OperationDescription *desc = TF_NewOperationLocked(graph, "Neg", "neg");
  TF_AddInput(desc, c);
  TF_Operation *neg = TF_FinishOperationLocked(desc, status);
  report("locked");
  printValue("locked", graph, outputOf(neg, 0));
  TF_FinishOperationLocked(TF_NewOperationLocked(graph, "NoOp", "neg"), status);
  report("locked with a taken name");
}

int main(void) {
  beginProgram();
  void (*checks[])(TF_Graph *) = {
      checkInspection, checkControlEdges,  checkPlacement, checkLists,
      checkReferences, checkOddNames,      checkMistakes,  checkInference,
      checkRefinement, checkForeignOutput, checkConstants, checkDefinitions,
      checkLocked};
  for (int i = 0; i < COUNT(checks); ++i) {
    TF_Graph *graph = TF_NewGraph();
    checks[i](graph);
    TF_DeleteGraph(graph);
  }
  TF_DeleteGraph(NULL);
  return endProgram();
}
