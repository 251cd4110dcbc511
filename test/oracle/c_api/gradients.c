// TF_AddGradients and TF_AddGradientsWithPrefix.
#include "check_graph.h"

static TF_Graph *graph;

static TF_Output floats(const char *name, const char *dims, const char *words) {
  return constant(graph, name, TF_FLOAT, dims, words);
}

static TF_Output ints(const char *name, const char *dims, const char *words) {
  return constant(graph, name, TF_INT32, dims, words);
}

static void printGradients(const char *label, TF_Output *ys, int numYs,
                           TF_Output *xs, int numXs, TF_Output *weights) {
  TF_Output gradients[maxItems];
  TF_AddGradients(graph, ys, numYs, xs, numXs, weights, status, gradients);
  if (!succeeded(label))
    return;
  Run run = newRun(openSession(graph));
  for (int i = 0; i < numXs; ++i)
    if (gradients[i].oper)
      fetch(&run, gradients[i]);
    else
      printf("%s: no gradient for input %d\n", label, i);
  printRun(label, &run);
  closeSession(run.session);
}

static void printGradient(const char *label, TF_Output y, TF_Output x) {
  printGradients(label, &y, 1, &x, 1, NULL);
}

// Squares `y` first, so that the gradient which reaches it is not uniform.
static void printSquared(TF_Output y, TF_Output *xs, int numXs) {
  char name[maxText];
  snprintf(name, sizeof name, "%s/square", TF_OperationName(y.oper));
  TF_Output square = unary(graph, "Square", name, y);
  printGradients(TF_OperationName(y.oper), &square, 1, xs, numXs, NULL);
}

static void checkUnary(void) {
  const char *ops[] = {
      "Identity", "Neg",        "Abs",     "Square",     "Exp",    "Sin",
      "Cos",      "Tanh",       "Sigmoid", "Relu",       "Relu6",  "Elu",
      "Softplus", "Reciprocal", "Softmax", "LogSoftmax", "L2Loss", "Erf"};
  TF_Output x = floats("x", "1,3", "-0.75 0.25 2");
  for (int i = 0; i < COUNT(ops); ++i)
    printSquared(unary(graph, ops[i], ops[i], x), &x, 1);
  const char *positiveOps[] = {"Log", "Log1p", "Sqrt", "Rsqrt"};
  x = floats("positive", "2", "0.25 3");
  for (int i = 0; i < COUNT(positiveOps); ++i)
    printSquared(unary(graph, positiveOps[i], positiveOps[i], x), &x, 1);
}

static void checkBroadcasting(void) {
  const char *ops[] = {"Add",     "AddV2",   "Sub",
                       "Mul",     "RealDiv", "Maximum",
                       "Minimum", "Pow",     "SquaredDifference",
                       "BiasAdd"};
  TF_Output xs[] = {floats("x", "2,2", "1 2 3 4"), floats("y", "2", "2 0.5")};
  for (int i = 0; i < COUNT(ops); ++i)
    printSquared(binary(graph, ops[i], ops[i], xs[0], xs[1]), xs, 2);
}

static void checkArrays(void) {
  TF_Output xs[] = {floats("x", "2,3", "1 2 3 4 5 6"),
                    floats("y", "2,3", "1 0 -1 2 0 1")};
  TF_Output one = ints("one", "", "1");
  const char *ops[] = {"Sum", "Mean", "Max", "Prod", "ExpandDims"};
  for (int i = 0; i < COUNT(ops); ++i)
    printSquared(binary(graph, ops[i], ops[i], xs[0], one), xs, 1);
  printSquared(
      binary(graph, "Reshape", "Reshape", xs[0], ints("flat", "1", "-1")), xs,
      1);
  printSquared(
      binary(graph, "Transpose", "Transpose", xs[0], ints("order", "2", "1 0")),
      xs, 1);
  TF_OperationDescription *desc =
      describe2(graph, "MatMul", "MatMul", xs[0], xs[1]);
  TF_SetAttrBool(desc, "transpose_b", 1);
  printSquared(finish(desc), xs, 2);
  desc = TF_NewOperation(graph, "ConcatV2", "ConcatV2");
  TF_AddInputList(desc, xs, 2);
  TF_AddInput(desc, one);
  printSquared(finish(desc), xs, 2);
  desc = describe1(graph, "Unpack", "Unpack", xs[0]);
  TF_SetAttrInt(desc, "num", 2);
  printSquared(outputOf(finish(desc).oper, 1), xs, 1);
}

static void checkPaths(void) {
  TF_Output x = floats("x", "2", "2 3");
  TF_Output square = binary(graph, "Mul", "square", x, x);
  TF_Output cube = binary(graph, "Mul", "cube", square, x);
  // TensorFlow loses a path if one result is computed from another.
  TF_Output ys[] = {unary(graph, "Identity", "copy", square), cube};
  TF_Output weights[] = {floats("w0", "2", "1 0"), floats("w1", "2", "0.5 -1")};
  printGradient("several paths", cube, x);
  printGradient("of itself", x, x);
  printGradients("two results", ys, 2, &x, 1, NULL);
  printGradients("weighted", ys, 2, &x, 1, weights);
  printGradients("intermediate", &cube, 1, (TF_Output[]){square, x}, 2, NULL);
  TF_Output stopped = unary(graph, "StopGradient", "stopped", square);
  printGradient("one path stopped", binary(graph, "Mul", "partly", stopped, x),
                x);
  TF_Output slope;
  TF_AddGradients(graph, &cube, 1, &x, 1, &weights[1], status, &slope);
  MUST();
  printGradient("second derivative", slope, x);
}

static void addPrefixed(const char *prefix, const char *expected) {
  TF_Output x = named(graph, "x"), y = named(graph, "y"), gradient;
  int before = countOperations(graph, "") - countOperations(graph, expected);
  TF_AddGradientsWithPrefix(graph, prefix, &y, 1, &x, 1, NULL, status,
                            &gradient);
  if (!report(expected))
    return;
  printBool("the gradient has the prefix",
            startsWith(TF_OperationName(gradient.oper), expected));
  printBool("all new operations have it",
            countOperations(graph, "") - countOperations(graph, expected) ==
                before);
  printBool("found by name",
            TF_GraphOperationByName(graph, TF_OperationName(gradient.oper)) ==
                gradient.oper);
  printValue(expected, graph, gradient);
}

static void checkPrefixes(void) {
  unary(graph, "Square", "y", floats("x", "", "3"));
  noOp(graph, "scope/idle");
  addPrefixed(NULL, "gradients");
  addPrefixed(NULL, "gradients");
  addPrefixed("slope", "slope/");
  addPrefixed("slope", "slope/");
  addPrefixed("slo", "slo/");
  addPrefixed("slope/inner", "slope/inner/");
  addPrefixed("scope", "scope/");
  addPrefixed("y", "y/");
}

static void checkUnconnected(void) {
  TF_Output y = unary(graph, "Square", "y", floats("x", "", "3"));
  printGradient("unconnected", y, floats("other", "", "1"));
}

static void checkReversed(void) {
  TF_Output x = floats("x", "", "3");
  printGradient("arguments swapped", x, unary(graph, "Square", "y", x));
}

static void checkNoGradient(void) {
  TF_Output x = floats("x", "2", "1 2");
  printGradient("op without a gradient", unary(graph, "Unique", "unique", x),
                x);
}

static void checkBadWeights(void) {
  TF_Output x = floats("x", "2", "1 2");
  TF_Output y = unary(graph, "Square", "y", x);
  TF_Output weight = ints("weight", "2", "1 1");
  printGradients("weight of another type", &y, 1, &x, 1, &weight);
}

static void checkRoundTrip(void) {
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "?"), gradient;
  TF_Output y = binary(graph, "Mul", "y", x, x);
  TF_AddGradients(graph, &y, 1, &x, 1, NULL, status, &gradient);
  MUST();
  unary(graph, "Identity", "result", gradient);
  TF_Graph *copy = roundTrip(graph);
  TF_Session *session = openSession(copy);
  printFed("imported gradient", session, named(copy, "result"),
           named(copy, "x"), makeTensor(TF_FLOAT, "3", "1 2 3"));
  closeSession(session);
  TF_DeleteGraph(copy);
}

// Fits y = 2 * x + 1. The updates wait for the loss and both gradients.
static void checkTraining(void) {
  TF_Output x = placeholder(graph, "x", TF_FLOAT, "?");
  TF_Output handle = resourceVariable(graph, "w", "");
  TF_Output b = finish(describeSource(graph, "VariableV2", "b", TF_FLOAT, ""));
  TF_Output w = readVariable(graph, "read", handle, NULL);
  TF_Output guess =
      binary(graph, "AddV2", "guess", binary(graph, "Mul", "wx", w, x), b);
  TF_Output errors = binary(graph, "SquaredDifference", "errors", guess,
                            floats("y", "4", "-1 1 3 5"));
  TF_Output loss = binary(graph, "Mean", "loss", errors, ints("axis", "", "0"));
  TF_Output gradients[2];
  TF_AddGradients(graph, &loss, 1, (TF_Output[]){w, b}, 2, NULL, status,
                  gradients);
  MUST();
  TF_Output rate = floats("rate", "", "0.125"), zero = floats("zero", "", "0");
  const char *ops[] = {"ResourceApplyGradientDescent", "ApplyGradientDescent"};
  TF_Operation *updates[2];
  for (int i = 0; i < 2; ++i) {
    TF_OperationDescription *desc =
        describe2(graph, ops[i], ops[i], i ? b : handle, rate);
    TF_AddInput(desc, gradients[i]);
    TF_AddControlInput(desc, gradients[1 - i].oper);
    TF_AddControlInput(desc, loss.oper);
    updates[i] = finish(desc).oper;
  }
  Run run = newRun(openSession(graph));
  target(&run, binary(graph, "AssignVariableOp", "initW", handle, zero).oper);
  target(&run, binary(graph, "Assign", "initB", b, zero).oper);
  printRun("initialise", &run);
  for (int step = 0; step < 5; ++step) {
    feed(&run, x, makeTensor(TF_FLOAT, "4", "-1 0 1 2"));
    fetch(&run, loss);
    target(&run, updates[0]);
    target(&run, updates[1]);
    printRun("loss", &run);
  }
  printFetch("w", run.session, w);
  printFetch("b", run.session, b);
  closeSession(run.session);
}

int main(void) {
  beginProgram();
  void (*checks[])(void) = {checkUnary,     checkBroadcasting, checkArrays,
                            checkPaths,     checkPrefixes,     checkUnconnected,
                            checkReversed,  checkNoGradient,   checkBadWeights,
                            checkRoundTrip, checkTraining};
  for (int i = 0; i < COUNT(checks); ++i) {
    graph = TF_NewGraph();
    checks[i]();
    TF_DeleteGraph(graph);
  }
  return endProgram();
}
