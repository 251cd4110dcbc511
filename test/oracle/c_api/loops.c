// Loops built by TF_NewWhile.
#include "check_graph.h"

static TF_Graph *graph;

static TF_Output integer(TF_Graph *owner, const char *name, const char *word) {
  return constant(owner, name, TF_INT32, "", word);
}

// Starts a loop whose first variable counts up to `limit`, and whose other
// variables stay as they are.
static TF_WhileParams countTo(TF_Graph *owner, const char *name,
                              const char *limit, TF_Output *inputs, int count) {
  TF_WhileParams loop = TF_NewWhile(owner, inputs, count, status);
  MUST();
  loop.name = name;
  loop.cond_output =
      binary(loop.cond_graph, "Less", "less", loop.cond_inputs[0],
             integer(loop.cond_graph, "limit", limit));
  loop.body_outputs[0] =
      binary(loop.body_graph, "AddV2", "next", loop.body_inputs[0],
             integer(loop.body_graph, "one", "1"));
  for (int i = 1; i < count; ++i)
    loop.body_outputs[i] = loop.body_inputs[i];
  return loop;
}

static void finishLoop(const TF_WhileParams *loop, TF_Output *outputs) {
  TF_FinishWhile(loop, status, outputs);
  MUST();
}

static void checkParameters(void) {
  TF_Output inputs[] = {integer(graph, "i", "0"),
                        placeholder(graph, "x", TF_DOUBLE, "2,3")};
  TF_WhileParams loop = TF_NewWhile(graph, inputs, 2, status);
  report("new loop");
  printInt("inputs", loop.ninputs);
  printText("name", loop.name);
  printBool("condition is unset", !loop.cond_output.oper);
  for (int i = 0; i < 2; ++i) {
    printInt("type in the condition",
             TF_OperationOutputType(loop.cond_inputs[i]));
    printInt("type in the body", TF_OperationOutputType(loop.body_inputs[i]));
    printBool("result is unset", !loop.body_outputs[i].oper);
  }
  unary(loop.body_graph, "Neg", "unused", loop.body_inputs[1]);
  TF_AbortWhile(&loop);
  printOperations("after the abort", graph);
  printValue("after the abort", graph, inputs[0]);
}

static void checkValues(void) {
  TF_Output inputs[] = {placeholder(graph, "start", TF_INT32, ""),
                        constant(graph, "x", TF_FLOAT, "2", "1 -0.5"),
                        constant(graph, "text", TF_STRING, "", "kept")};
  TF_WhileParams loop = countTo(graph, "doubling", "5", inputs, 3);
  loop.body_outputs[1] =
      binary(loop.body_graph, "Mul", "twice", loop.body_inputs[1],
             constant(loop.body_graph, "two", TF_FLOAT, "", "2"));
  TF_Output outputs[3];
  finishLoop(&loop, outputs);
  printInt("operations without the prefix",
           countOperations(graph, "") - countOperations(graph, "doubling/"));
  printBool("result has the prefix",
            startsWith(TF_OperationName(outputs[1].oper), "doubling/"));
  printInt("type of a result", TF_OperationOutputType(outputs[1]));
  TF_Output after = unary(graph, "Neg", "after", outputs[1]);
  Run run = newRun(openSession(graph));
  const char *starts[] = {"0", "4", "9"};
  for (int i = 0; i < COUNT(starts); ++i) {
    feed(&run, inputs[0], makeTensor(TF_INT32, "", starts[i]));
    fetch(&run, outputs[0]);
    fetch(&run, after);
    fetch(&run, outputs[2]);
    printRun(starts[i], &run);
  }
  printFetch("start not fed", run.session, after);
  closeSession(run.session);

  TF_Graph *copy = roundTrip(graph);
  TF_Session *session = openSession(copy);
  printFed("after a round trip", session, named(copy, "after"),
           named(copy, "start"), makeTensor(TF_INT32, "", "2"));
  closeSession(session);
  TF_DeleteGraph(copy);
}

static void checkSequence(void) {
  TF_Output zero = integer(graph, "zero", "0");
  TF_Output inputs[] = {zero, zero, integer(graph, "one", "1")}, outputs[3],
            last;
  TF_WhileParams first = countTo(graph, "fibonacci", "10", inputs, 3);
  first.body_outputs[1] = first.body_inputs[2];
  first.body_outputs[2] = binary(first.body_graph, "AddV2", "sum",
                                 first.body_inputs[1], first.body_inputs[2]);
  finishLoop(&first, outputs);
  TF_Session *session = openSession(graph);
  printFetch("fibonacci", session, outputs[1]);
  TF_WhileParams second = countTo(graph, "onwards", "60", outputs + 1, 1);
  finishLoop(&second, &last);
  printFetch("loop after a loop", session, last);
  closeSession(session);
}

// Sums i + j over 0 <= i < 4 and i <= j < 3.
static void checkNesting(void) {
  TF_Output zero = integer(graph, "zero", "0");
  TF_WhileParams outer =
      countTo(graph, "outer", "4", (TF_Output[]){zero, zero}, 2);
  TF_Output inputs[] = {outer.body_inputs[0], outer.body_inputs[1],
                        outer.body_inputs[0]},
            outputs[3];
  TF_WhileParams inner = countTo(outer.body_graph, "inner", "3", inputs, 3);
  TF_Output term = binary(inner.body_graph, "AddV2", "term",
                          inner.body_inputs[0], inner.body_inputs[2]);
  inner.body_outputs[1] =
      binary(inner.body_graph, "AddV2", "sum", inner.body_inputs[1], term);
  finishLoop(&inner, outputs);
  outer.body_outputs[1] = outputs[1];
  finishLoop(&outer, outputs);
  printValue("nested", graph, outputs[1]);
  printInt("operations outside the outer prefix",
           countOperations(graph, "") - countOperations(graph, "outer/"));
}

static void checkVariable(void) {
  TF_Output v = resourceVariable(graph, "v", ""), outputs[3];
  TF_Output ten = constant(graph, "ten", TF_FLOAT, "", "10");
  TF_WhileParams loop =
      countTo(graph, "reading", "3",
              (TF_Output[]){integer(graph, "zero", "0"), v, ten}, 3);
  TF_Output read =
      readVariable(loop.body_graph, "read", loop.body_inputs[1], NULL);
  loop.body_outputs[2] =
      binary(loop.body_graph, "Mul", "product", loop.body_inputs[2], read);
  finishLoop(&loop, outputs);
  TF_Session *session = openSession(graph);
  printFetch("variable not initialised", session, outputs[2]);
  printTarget("initialise", session,
              binary(graph, "AssignVariableOp", "init", v,
                     constant(graph, "half", TF_FLOAT, "", "0.5"))
                  .oper);
  printFetch("variable in the body", session, outputs[2]);
  closeSession(session);
}

static void checkFailingBody(void) {
  TF_Output inputs[] = {integer(graph, "start", "-2"),
                        integer(graph, "x", "100")},
            outputs[2];
  TF_WhileParams loop = countTo(graph, "dividing", "3", inputs, 2);
  loop.body_outputs[1] = binary(loop.body_graph, "FloorDiv", "divide",
                                loop.body_inputs[1], loop.body_inputs[0]);
  finishLoop(&loop, outputs);
  printValue("division by zero in the body", graph, outputs[1]);
}

static void checkNoInputs(void) {
  TF_NewWhile(graph, NULL, 0, status);
  report("no inputs");
}

typedef enum {
  noName,
  noCondition,
  noResult,
  integerCondition,
  vectorCondition,
  foreignCondition,
  resultPastEnd,
  numMistakes
} Mistake;

static void checkMistake(Mistake mistake) {
  const char *labels[] = {"no name",
                          "no condition",
                          "no result",
                          "integer condition",
                          "vector condition",
                          "condition from the body",
                          "result past the end"};
  TF_Output zero = integer(graph, "zero", "0"), output;
  TF_WhileParams loop = countTo(graph, "loop", "3", &zero, 1);
  switch (mistake) {
  case noName:
    loop.name = NULL;
    break;
  case noCondition:
    loop.cond_output.oper = NULL;
    break;
  case noResult:
    loop.body_outputs[0].oper = NULL;
    break;
  case integerCondition:
    loop.cond_output = loop.cond_inputs[0];
    break;
  case vectorCondition:
    loop.cond_output = constant(loop.cond_graph, "flags", TF_BOOL, "2", "0 0");
    break;
  case foreignCondition:
    loop.cond_output = constant(loop.body_graph, "flag", TF_BOOL, "", "0");
    break;
  default:
    loop.body_outputs[0].index = 1;
  }
  TF_FinishWhile(&loop, status, &output);
  report(labels[mistake]);
}

int main(void) {
  beginProgram();
  void (*checks[])(void) = {checkParameters, checkValues,   checkSequence,
                            checkNesting,    checkVariable, checkFailingBody,
                            checkNoInputs};
  for (int i = 0; i < COUNT(checks); ++i) {
    graph = TF_NewGraph();
    checks[i]();
    TF_DeleteGraph(graph);
  }
  for (Mistake mistake = 0; mistake < numMistakes; ++mistake) {
    graph = TF_NewGraph();
    checkMistake(mistake);
    TF_DeleteGraph(graph);
  }
  return endProgram();
}
