// Patterns of TensorFlow 1's models, and what only some bindings call.
#include "check_eager.h"

#include <tensorflow/c/c_api_experimental.h>

static TF_Output withDefault(TF_Graph *graph, const char *name, TF_Output value,
                             const char *dims) {
  TF_OperationDescription *desc =
      describe1(graph, "PlaceholderWithDefault", name, value);
  setShape(desc, "shape", dims);
  return finish(desc);
}

static void checkDefaults(TF_Graph *graph) {
  TF_Output x = withDefault(
      graph, "x", constant(graph, "zeros", TF_FLOAT, "1,2", ""), "?,2");
  TF_Output bias = constant(graph, "bias", TF_FLOAT, "1,2", "1 2"), gradient;
  TF_Output y = binary(graph, "Mul", "y", x, bias);
  printShape("shape with a default", graph, y);
  TF_AddGradients(graph, &y, 1, &bias, 1, NULL, status, &gradient);
  MUST();
  TF_Session *session = openSession(graph);
  printFed("gradient past a default", session, gradient, x,
           makeTensor(TF_FLOAT, "2,2", "1 2 3 4"));
  closeSession(session);
  TF_Output size = withDefault(graph, "size",
                               constant(graph, "one", TF_INT32, "1", "1"), "1");
  printShape("size with a default", graph,
             binary(graph, "Fill", "filled", size,
                    constant(graph, "half", TF_FLOAT, "", "0.5")));
}

static void checkSaver(TF_Graph *graph) {
  TF_DataType type = TF_FLOAT;
  TF_Output prefix = placeholder(graph, "prefix", TF_STRING, "");
  TF_Output keys = constant(graph, "keys", TF_STRING, "1", "w"),
            slices = constant(graph, "slices", TF_STRING, "1", "");
  TF_Output value = constant(graph, "value", TF_FLOAT, "2,1", "3 4");
  TF_OperationDescription *desc =
      describe2(graph, "SaveV2", "save", prefix, keys);
  TF_AddInput(desc, slices);
  TF_AddInputList(desc, &value, 1);
  TF_Operation *save = finish(desc).oper;
  desc = describe2(graph, "RestoreV2", "restore", prefix, keys);
  TF_AddInput(desc, slices);
  TF_SetAttrTypeList(desc, "dtypes", &type, 1);
  TF_Output restored = finish(desc);
  TF_Output variable =
      finish(describeSource(graph, "VariableV2", "w", type, "2,1"));
  TF_Output assign = binary(graph, "Assign", "assign", variable, restored);

  TF_Session *session = openSession(graph);
  Run run = newRun(session);
  feed(&run, prefix, makeTensor(TF_STRING, "", "./saved"));
  target(&run, save);
  printRun("save", &run);
  printFed("restore", session, restored, prefix,
           makeTensor(TF_STRING, "", "./saved"));
  printFed("restore and assign", session, assign, prefix,
           makeTensor(TF_STRING, "", "./saved"));
  closeSession(session);
}

static void checkQuantizedDefaults(TF_Graph *graph) {
  TF_Output bound = constant(graph, "bound", TF_FLOAT, "", "1");
  TF_OperationDescription *desc =
      describe2(graph, "QuantizedRelu", "relu",
                placeholder(graph, "bytes", TF_QUINT8, "2"), bound);
  TF_AddInput(desc, bound);
  printInt("quantised default", TF_OperationOutputType(finish(desc)));
}

static void checkUnneededOp(TF_Graph *graph) {
  static const char reader[] = "\x0a\x15\x0a\x01r\x12\x10IdentityReaderV2";
  TF_Buffer bytes = {reader, sizeof reader - 1, NULL};
  TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
  TF_ImportGraphDefOptionsSetValidateColocationConstraints(options, 0);
  TF_GraphImportGraphDef(graph, &bytes, options, status);
  report("import of a reader");
  TF_DeleteImportGraphDefOptions(options);
  printValue("beside a reader", graph,
             constant(graph, "beside", TF_FLOAT, "", "2"));
  size_t length = 0;
  const char *text = TF_GraphDebugString(graph, &length);
  printBool("text names the op",
            strstr(text, "IdentityReaderV2") && length == strlen(text));
  free((void *)text);
}

static void checkRanksFromData(void) {
  openContext(false);
  TFE_TensorHandle *bytes =
      resultOf(opOnValue("SerializeTensor", TF_FLOAT, "2,1,2", "1 2 3 4"));
  TFE_Op *op = opOn("ParseTensor", bytes);
  TFE_OpSetAttrType(op, "out_type", TF_FLOAT);
  printOp("parsed", op);
  TFE_DeleteTensorHandle(bytes);
  op = opOnValue("Reshape", TF_FLOAT, "0,4,3", "");
  addValue(op, TF_INT32, "2", "0 -1");
  printOp("empty batch", op);
  TFE_DeleteContext(context);
}

int main(void) {
  beginProgram();
  TF_Graph *graph = TF_NewGraph();
  checkDefaults(graph);
  checkSaver(graph);
  checkQuantizedDefaults(graph);
  checkUnneededOp(graph);
  TF_DeleteGraph(graph);
  checkRanksFromData();
  return endProgram();
}
