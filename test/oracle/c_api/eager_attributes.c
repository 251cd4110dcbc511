// Attributes and lists of eager ops. Valid as C11 and as C++17, which
// TensorFlow's eager/c_api_experimental.h needs.
#include "check_eager.h"

#include <tensorflow/c/eager/c_api_experimental.h>

static const TF_DataType floatType = TF_FLOAT;

static void printKind(const char *opName, const char *attribute) {
  char label[maxText];
  snprintf(label, sizeof label, "%s.%s", opName, attribute);
  unsigned char isList = 0;
  TF_AttrType kind =
      TFE_OpNameGetAttrType(context, opName, attribute, &isList, status);
  if (succeeded(label))
    printf("%s: kind %d, list %d\n", label, (int)kind, isList);
}

static void checkKinds(void) {
  const char *pairs[][2] = {{"Conv2D", "padding"},
                            {"Pack", "axis"},
                            {"LeakyRelu", "alpha"},
                            {"MatMul", "transpose_a"},
                            {"Cast", "DstT"},
                            {"EnsureShape", "shape"},
                            {"Const", "value"},
                            {"If", "then_branch"},
                            {"VarHandleOp", "allowed_devices"},
                            {"Conv2D", "strides"},
                            {"Bucketize", "boundaries"},
                            {"If", "Tout"},
                            {"If", "output_shapes"},
                            {"Case", "branches"},
                            {"Neg", "colour"},
                            {"Frobnicate", "T"},
                            {"Double", "executor_type"},
                            {"Double", "T"}};
  for (int i = 0; i < COUNT(pairs); ++i)
    printKind(pairs[i][0], pairs[i][1]);
  TFE_Op *op = newOp("Squeeze");
  unsigned char isList = 0;
  printInt("kind from an op",
           TFE_OpGetAttrType(op, "squeeze_dims", &isList, status));
  printBool("is a list", isList);
  TFE_OpGetAttrType(op, "axis", &isList, status);
  report("kind of the Python name");
  TFE_DeleteOp(op);
}

static TFE_Op *matrixOp(const char *name) {
  return opOnValue(name, TF_FLOAT, "2,2", "1.5 -2 3 -4");
}

static void checkScalars(void) {
  printOp("default float", matrixOp("LeakyRelu"));
  TFE_Op *op = matrixOp("LeakyRelu");
  TFE_OpSetAttrFloat(op, "alpha", 0.5f);
  printOp("float", op);
  op = matrixOp("Unpack");
  TFE_OpSetAttrInt(op, "num", 2);
  TFE_OpSetAttrInt(op, "axis", -1);
  printOp("int", op);
  op = matrixOp("MatMul");
  addValue(op, TF_FLOAT, "2,1", "1 10");
  TFE_OpSetAttrBool(op, "transpose_a", 2);
  printOp("bool", op);
  op = matrixOp("Cast");
  TFE_OpSetAttrType(op, "DstT", TF_INT64);
  printOp("type", op);
  op = opOnValue("StaticRegexReplace", TF_STRING, "", "banana");
  TFE_OpSetAttrString(op, "pattern", "ananas", 2);
  TFE_OpSetAttrString(op, "rewrite", "\0", 1);
  printOp("string", op);
  const char *shapes[] = {"2,2", "?,2", "*", "4", ""};
  for (int i = 0; i < COUNT(shapes); ++i) {
    printText("shape", shapes[i]);
    op = matrixOp("EnsureShape");
    setOpShape(op, "shape", shapes[i]);
    printOp("ensured", op);
  }
}

static void checkTensors(void) {
  const char *words[] = {"1 2", "3 4"};
  for (int i = 0; i < COUNT(words); ++i) {
    TFE_Op *op = newOp("Const");
    TF_Tensor *tensor = makeTensor(TF_DOUBLE, "2", words[i]);
    TFE_OpSetAttrTensor(op, "value", tensor, status);
    MUST();
    TF_DeleteTensor(tensor);
    TFE_OpSetAttrType(op, "dtype", TF_DOUBLE);
    printOp("tensor", op);
  }
}

static TFE_Op *poolOp(const char *padding, int numSizes) {
  int64_t sizes[] = {1, 2, 1, 1}, strides[] = {1, 1, 1, 1};
  TFE_Op *op = opOnValue("MaxPool", TF_FLOAT, "1,2,2,1", "1 4 3 2");
  TFE_OpSetAttrIntList(op, "ksize", sizes, numSizes);
  TFE_OpSetAttrIntList(op, "strides", strides, 4);
  setOpString(op, "padding", padding);
  return op;
}

// Parses an Example whose one feature is the float k = 2.
static TFE_Op *parseOp(void) {
  static const char example[] =
      "\x0a\x0f\x0a\x0d\x0a\x01k\x12\x08\x12\x06\x0a\x04\0\0\0\x40";
  TF_Tensor *serialized = makeTensor(TF_STRING, "", "");
  TF_StringAssignView((TF_TString *)TF_TensorData(serialized), example,
                      sizeof example - 1);
  TFE_TensorHandle *inputs[] = {toHandle(serialized),
                                makeHandle(TF_FLOAT, "", "0"),
                                makeHandle(TF_INT64, "2", "7 8")};
  TFE_Op *op = opOn("ParseSingleExample", inputs[0]);
  TFE_OpAddInputList(op, inputs + 1, 2, status);
  MUST();
  for (int i = 0; i < COUNT(inputs); ++i)
    TFE_DeleteTensorHandle(inputs[i]);
  const void *keys[] = {"k and more", "absent"};
  size_t lengths[] = {1, 6};
  int64_t pair[] = {2};
  const int64_t *dims[] = {NULL, pair};
  int ranks[] = {0, 1};
  TFE_OpSetAttrInt(op, "num_sparse", 0);
  TFE_OpSetAttrStringList(op, "sparse_keys", keys, lengths, 0);
  TFE_OpSetAttrTypeList(op, "sparse_types", &floatType, 0);
  TFE_OpSetAttrStringList(op, "dense_keys", keys, lengths, 2);
  TFE_OpSetAttrShapeList(op, "dense_shapes", dims, ranks, 2, status);
  MUST();
  return op;
}

static void checkLists(void) {
  printOp("int list", poolOp("VALID", 4));
  TFE_Op *op = matrixOp("Bucketize");
  float boundaries[] = {-3, 0, 2};
  TFE_OpSetAttrFloatList(op, "boundaries", boundaries, 3);
  printOp("float list", op);
  op = matrixOp("Neg");
  unsigned char flags[] = {1, 0};
  TFE_OpSetAttrBoolList(op, "_flags", flags, 2);
  printOp("private bool list", op);
  printOp("string, type and shape lists", parseOp());
}

static void checkProtos(void) {
  TFE_Op *op = matrixOp("Cast");
  TFE_OpSetAttrValueProto(op, "DstT", GARBAGE, 3, status);
  report("garbage for a value");
  TFE_OpSetAttrValueProto(op, "DstT", "\x30\x03", 2, status);
  report("value");
  printOp("type from a proto", op);
  op = opOnValue("Squeeze", TF_INT32, "1,2,1", "5 6");
  TFE_OpSetAttrValueProto(op, "squeeze_dims", "\x0a\x03\x1a\x01\x02", 5,
                          status);
  printOp("list from a proto", op);
}

static void checkMistakes(void) {
  printOp("required attribute missing", matrixOp("Cast"));
  TFE_Op *op = matrixOp("Neg");
  TFE_OpSetAttrInt(op, "colour", 1);
  printOp("unknown attribute", op);
  op = matrixOp("LeakyRelu");
  TFE_OpSetAttrInt(op, "alpha", 1);
  printOp("int for a float", op);
  op = matrixOp("LeakyRelu");
  TFE_OpSetAttrFloat(op, "alpha", 0.5f);
  TFE_OpSetAttrFloat(op, "alpha", 0.25f);
  printOp("set twice", op);
  op = newOp("Neg");
  TFE_OpSetAttrType(op, "T", TF_DOUBLE);
  addValue(op, TF_FLOAT, "", "1");
  printOp("type contradicts the input", op);
  op = matrixOp("Shape");
  TFE_OpSetAttrType(op, "out_type", TF_FLOAT);
  printOp("type not among the choices", op);
  printOp("string not among the choices", poolOp("valid", 4));
  printOp("list too short", poolOp("VALID", 2));
}

static void printLength(const char *label, int length) {
  if (succeeded(label))
    printInt(label, length);
}

static TFE_Op *listOp(const char *name, TFE_TensorHandle **inputs, int count) {
  TFE_Op *op = newOp(name);
  TFE_OpAddInputList(op, inputs, count, status);
  MUST();
  return op;
}

static void checkInputLists(void) {
  TFE_TensorHandle *x = makeHandle(TF_FLOAT, "2", "1 2");
  TFE_TensorHandle *axis = makeHandle(TF_INT32, "", "0");
  TFE_TensorHandle *inputs[] = {x, x, x, axis};
  TFE_Op *op = listOp("ConcatV2", inputs, 3);
  addInput(op, axis);
  printLength("length of values", TFE_OpGetInputLength(op, "values", status));
  printLength("length of axis", TFE_OpGetInputLength(op, "axis", status));
  printLength("length of no input", TFE_OpGetInputLength(op, "output", status));
  printLength("length of no output", TFE_OpGetOutputLength(op, "axis", status));
  printInt("flat inputs", TFE_OpGetFlatInputCount(op, status));
  printOp("list and tensor", op);
  op = listOp("IdentityN", inputs + 2, 2);
  printLength("length of a mixed output",
              TFE_OpGetOutputLength(op, "output", status));
  printOp("mixed list", op);
  op = opOn("Split", axis);
  addInput(op, x);
  printLength("length before its attribute",
              TFE_OpGetOutputLength(op, "output", status));
  TFE_OpSetAttrInt(op, "num_split", 2);
  printLength("length after its attribute",
              TFE_OpGetOutputLength(op, "output", status));
  printOp("list of results", op);
  printOp("list of two types", listOp("AddN", inputs + 2, 2));
  op = opOn("AddN", x);
  addInput(op, x);
  printOp("list one by one", op);
  op = opOn("AddN", x);
  addInput(op, x);
  TFE_OpSetAttrInt(op, "N", 2);
  TFE_OpSetAttrType(op, "T", TF_FLOAT);
  printOp("list one by one, with attributes", op);
  op = newOp("Neg");
  TFE_OpAddInputList(op, inputs, 1, status);
  report("list for a tensor");
  TFE_DeleteOp(op);
  TFE_DeleteTensorHandle(axis);
  TFE_DeleteTensorHandle(x);
}

static void addArgument(TFE_Op *op, const char *word) {
  TFE_TensorHandle *x = makeHandle(TF_FLOAT, "", word);
  TFE_OpAddInputList(op, &x, 1, status);
  MUST();
  TFE_DeleteTensorHandle(x);
}

static void setFunction(TFE_Op *op, const char *attribute, const char *name) {
  TFE_OpSetAttrFunctionName(op, attribute, name, strlen(name));
}

static TFE_Op *ifOp(const char *flag) {
  TFE_Op *op = opOnValue("If", TF_BOOL, "", flag);
  addArgument(op, "7");
  TFE_OpSetAttrTypeList(op, "Tout", &floatType, 1);
  TFE_Op *branch = newOp("Double");
  TFE_OpSetAttrFunction(op, "then_branch", branch);
  TFE_DeleteOp(branch);
  setFunction(op, "else_branch", "Lower");
  return op;
}

static TFE_Op *caseOp(const char *index) {
  TFE_Op *op = opOnValue("Case", TF_INT32, "", index);
  addArgument(op, "7");
  TFE_OpSetAttrTypeList(op, "Tout", &floatType, 1);
  TFE_Op *first = newOp("Double"), *second = newOp("Lower");
  const TFE_Op *branches[] = {first, second};
  TFE_OpSetAttrFunctionList(op, "branches", branches, 2);
  TFE_DeleteOp(first);
  TFE_DeleteOp(second);
  return op;
}

static TFE_Op *whileOp(const char *start) {
  TFE_Op *op = newOp("While");
  addArgument(op, start);
  setFunction(op, "cond", "Small");
  setFunction(op, "body", "Double");
  return op;
}

static TFE_Op *callOp(const char *name, const char *function) {
  TFE_Op *op = newOp(name);
  addArgument(op, "7");
  TFE_OpSetAttrTypeList(op, "Tout", &floatType, 1);
  setFunction(op, "f", function);
  return op;
}

static void checkFunctions(void) {
  printOp("then", ifOp("1"));
  printOp("else", ifOp("0"));
  printOp("first case", caseOp("0"));
  printOp("case past the end", caseOp("5"));
  printOp("while", whileOp("7"));
  printOp("while without iterations", whileOp("700"));
  printOp("call", callOp("PartitionedCall", "Double"));
  printOp("call of another function", callOp("PartitionedCall", "Lower"));
  printOp("stateful call", callOp("StatefulPartitionedCall", "Double"));
  printOp("call of no function", callOp("PartitionedCall", "Absent"));
}

int main(void) {
  beginProgram();
  openContext(false);
  addFunction(floatFunction("Double", "Mul", "2"));
  addFunction(floatFunction("Lower", "Sub", "1"));
  addFunction(floatFunction("Small", "Less", "100"));
  checkKinds();
  checkScalars();
  checkTensors();
  checkLists();
  checkProtos();
  checkMistakes();
  checkInputLists();
  checkFunctions();
  TFE_DeleteContext(context);
  return endProgram();
}
