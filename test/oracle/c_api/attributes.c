// Setting and reading the attributes of a graph's operations.
#include "check_graph.h"

// The TensorShapeProtos of [2,3] and of an unknown rank.
static const char matrixProto[] = "\x12\x02\x08\x02\x12\x02\x08\x03";
static const char unknownProto[] = "\x18\x01";

static void printMetadata(TF_Operation *oper, const char *name) {
  TF_AttrMetadata m = TF_OperationGetAttrMetadata(oper, name, status);
  if (!succeeded(name))
    return;
  printf("%s: list %d of %" PRId64 ", kind %d", name, m.is_list, m.list_size,
         (int)m.type);
  if (m.type == TF_ATTR_STRING || m.type == TF_ATTR_SHAPE)
    printf(", total size %" PRId64, m.total_size);
  putchar('\n');
}

static void printNames(const char *label, TF_Operation *oper) {
  Names names = {0};
  for (int i = 0; i < TF_OperationGetNumAttrs(oper); ++i) {
    char *name = nextName(&names);
    TF_OperationGetAttrName(oper, i, name, status);
    MUST();
    name[TF_OperationGetAttrNameLength(oper, i)] = 0;
  }
  printSorted(label, &names);
}

static void setScalars(TF_OperationDescription *desc) {
  TF_SetAttrString(desc, "_string", "ab\0cd", 5);
  TF_SetAttrString(desc, "_blank", "", 0);
  TF_SetAttrInt(desc, "_int", -5000000000);
  TF_SetAttrFloat(desc, "_float", 0.375f);
  TF_SetAttrBool(desc, "_bool", 7);
  TF_SetAttrType(desc, "_type", TF_BFLOAT16);
  TF_SetAttrFuncName(desc, "_function", "callee and more", 6);
  setShape(desc, "_shape", "4,?,0");
  setShape(desc, "_scalar", "");
  setShape(desc, "_unranked", "*");
  TF_SetAttrTensorShapeProto(desc, "_shapeProto", matrixProto, 8, status);
  MUST();
  TF_SetAttrValueProto(desc, "_proto", "\x18\x2a", 2, status);
  MUST();
}

static void setLists(TF_OperationDescription *desc) {
  TF_SetAttrStringList(desc, "_strings", (const void *[]){"one", "", "three"},
                       (size_t[]){3, 0, 5}, 3);
  TF_SetAttrIntList(desc, "_ints", (int64_t[]){1, -2, INT64_MAX}, 3);
  TF_SetAttrFloatList(desc, "_floats", (float[]){0.5f, -1e10f}, 2);
  TF_SetAttrBoolList(desc, "_bools", (unsigned char[]){1, 0, 2}, 3);
  TF_SetAttrTypeList(desc, "_types", (TF_DataType[]){TF_STRING, TF_HALF}, 2);
  TF_SetAttrShapeList(
      desc, "_shapes",
      (const int64_t *[]){(int64_t[]){7, -1}, NULL, (int64_t[]){9}},
      (int[]){2, 0, 1}, 3);
  TF_SetAttrTensorShapeProtoList(desc, "_shapeProtos",
                                 (const void *[]){matrixProto, unknownProto},
                                 (size_t[]){8, 2}, 2, status);
  MUST();
}

static void setTensors(TF_OperationDescription *desc) {
  TF_Tensor *tensors[] = {makeTensor(TF_INT32, "2,2", "1 2 3 4"),
                          makeTensor(TF_STRING, "2", "left right"),
                          makeTensor(TF_DOUBLE, "0,3", "")};
  TF_SetAttrTensor(desc, "_tensor", tensors[0], status);
  MUST();
  TF_SetAttrTensorList(desc, "_tensors", tensors, 3, status);
  MUST();
  *(int32_t *)TF_TensorData(tensors[0]) = 99;
  for (int i = 0; i < COUNT(tensors); ++i)
    TF_DeleteTensor(tensors[i]);
}

static void printProtos(TF_Operation *oper) {
  const char *names[] = {"_string",  "_blank",    "_int",         "_float",
                         "_bool",    "_type",     "_function",    "_shape",
                         "_scalar",  "_unranked", "_shapeProto",  "_proto",
                         "_strings", "_ints",     "_floats",      "_bools",
                         "_types",   "_shapes",   "_shapeProtos", "_absent"};
  for (int i = 0; i < COUNT(names); ++i) {
    printMetadata(oper, names[i]);
    printAttrProto(names[i], oper, names[i]);
  }
  printMetadata(oper, "_tensor");
  printMetadata(oper, "_tensors");
}

static void getScalars(TF_Operation *oper) {
  char text[] = "........";
  TF_OperationGetAttrString(oper, "_string", text, 2, status);
  printBytes("string cut short", text, 8);
  TF_OperationGetAttrString(oper, "_string", text, 8, status);
  printBytes("string", text, 8);
  int64_t integer = 0;
  TF_OperationGetAttrInt(oper, "_int", &integer, status);
  printInt("int", integer);
  float real = 0;
  TF_OperationGetAttrFloat(oper, "_float", &real, status);
  printf("float: %.4g\n", real);
  unsigned char flag = 0;
  TF_OperationGetAttrBool(oper, "_bool", &flag, status);
  printInt("bool", flag);
  TF_DataType type = TF_FLOAT;
  TF_OperationGetAttrType(oper, "_type", &type, status);
  printInt("type", type);
  MUST();
}

static void getLists(TF_Operation *oper, int room) {
  printInt("room in lists", room);
  int64_t ints[4] = {9, 9, 9, 9};
  float floats[4] = {9, 9, 9, 9};
  unsigned char bools[4] = {9, 9, 9, 9};
  TF_DataType types[4] = {TF_INT64, TF_INT64, TF_INT64, TF_INT64};
  TF_OperationGetAttrIntList(oper, "_ints", ints, room, status);
  TF_OperationGetAttrFloatList(oper, "_floats", floats, room, status);
  TF_OperationGetAttrBoolList(oper, "_bools", bools, room, status);
  TF_OperationGetAttrTypeList(oper, "_types", types, room, status);
  MUST();
  for (int i = 0; i < 4; ++i)
    printf("item %d: int %" PRId64 ", float %.4g, bool %d, type %d\n", i,
           ints[i], floats[i], bools[i], (int)types[i]);
}

static void getStrings(TF_Operation *oper) {
  void *values[3];
  size_t lengths[3];
  char storage[8];
  TF_OperationGetAttrStringList(oper, "_strings", values, lengths, 3, storage,
                                8, status);
  MUST();
  for (int i = 0; i < 3; ++i)
    printBytes("string in a list", values[i], lengths[i]);
  TF_OperationGetAttrStringList(oper, "_strings", values, lengths, 3, storage,
                                7, status);
  report("strings with too little storage");
  TF_OperationGetAttrStringList(oper, "_strings", values, lengths, 1, storage,
                                3, status);
  report("first string only");
}

static void printDims(const char *label, const int64_t *dims, int rank) {
  printf("%s: ", label);
  putDims(dims, rank);
  putchar('\n');
}

static void getShapes(TF_Operation *oper) {
  int64_t storage[3] = {8, 8, 8};
  TF_OperationGetAttrShape(oper, "_unranked", storage, 3, status);
  printDims("unranked shape", storage, 3);
  TF_OperationGetAttrShape(oper, "_shape", storage, 2, status);
  printDims("shape cut short", storage, 3);
  TF_OperationGetAttrShape(oper, "_shape", storage, 3, status);
  printDims("shape", storage, 3);
  int64_t *dims[3];
  int ranks[3];
  TF_OperationGetAttrShapeList(oper, "_shapes", dims, ranks, 3, storage, 3,
                               status);
  MUST();
  for (int i = 0; i < 3; ++i)
    printDims("shape in a list", dims[i], ranks[i]);
  TF_OperationGetAttrShapeList(oper, "_shapeProtos", dims, ranks, 2, storage, 3,
                               status);
  MUST();
  for (int i = 0; i < 2; ++i)
    printDims("shape from a proto", dims[i], ranks[i]);
  TF_OperationGetAttrShapeList(oper, "_shapes", dims, ranks, 3, storage, 2,
                               status);
  report("shapes with too little storage");
}

static void getShapeProtos(TF_Operation *oper) {
  TF_Buffer *buffers[4] = {TF_NewBuffer()};
  TF_OperationGetAttrTensorShapeProto(oper, "_shape", buffers[0], status);
  MUST();
  TF_OperationGetAttrTensorShapeProtoList(oper, "_shapes", buffers + 1, 3,
                                          status);
  MUST();
  for (int i = 0; i < COUNT(buffers); ++i) {
    printBytes("shape proto", buffers[i]->data, buffers[i]->length);
    TF_DeleteBuffer(buffers[i]);
  }
}

static void getTensors(TF_Operation *oper) {
  TF_Tensor *tensors[4] = {NULL};
  TF_OperationGetAttrTensor(oper, "_tensor", tensors, status);
  MUST();
  TF_OperationGetAttrTensorList(oper, "_tensors", tensors + 1, 3, status);
  MUST();
  for (int i = 0; i < COUNT(tensors); ++i)
    printAndDelete("tensor", tensors[i]);
}

static void reportGetter(const char *getter, const char *name) {
  char label[maxText];
  snprintf(label, sizeof label, "%s as %s", name, getter);
  report(label);
}

// `name` is absent, or a function: no getter here can read it.
static void getWrongKinds(TF_Operation *oper, const char *name) {
  char text[8];
  int64_t integer, *dims;
  float real;
  unsigned char flag;
  TF_DataType type;
  TF_Tensor *tensor = NULL;
  void *value;
  size_t length;
  int rank;
  TF_Buffer *buffer = TF_NewBuffer(), *item = NULL;
#define GET(kind, ...)                                                         \
  (TF_OperationGetAttr##kind(oper, name, __VA_ARGS__, status),                 \
   reportGetter(#kind, name))
  GET(String, text, sizeof text);
  GET(Int, &integer);
  GET(Float, &real);
  GET(Bool, &flag);
  GET(Type, &type);
  GET(Shape, &integer, 1);
  GET(TensorShapeProto, buffer);
  GET(Tensor, &tensor);
  GET(StringList, &value, &length, 1, text, sizeof text);
  GET(IntList, &integer, 1);
  GET(FloatList, &real, 1);
  GET(BoolList, &flag, 1);
  GET(TypeList, &type, 1);
  GET(ShapeList, &dims, &rank, 1, &integer, 1);
  GET(TensorShapeProtoList, &item, 1);
  GET(TensorList, &tensor, 1);
#undef GET
  TF_DeleteBuffer(buffer);
}

static void getEverything(TF_Operation *oper) {
  printNames("names", oper);
  printProtos(oper);
  getScalars(oper);
  getLists(oper, 1);
  getLists(oper, 4);
  getStrings(oper);
  getShapes(oper);
  getShapeProtos(oper);
  getTensors(oper);
}

static void checkEveryKind(void) {
  TF_Graph *graph = TF_NewGraph();
  TF_OperationDescription *desc = TF_NewOperation(graph, "NoOp", "holder");
  setScalars(desc);
  setLists(desc);
  setTensors(desc);
  TF_Operation *oper = finish(desc).oper;
  getEverything(oper);
  getWrongKinds(oper, "_absent");
  getWrongKinds(oper, "_function");
  char name[maxText];
  TF_OperationGetAttrName(oper, TF_OperationGetNumAttrs(oper), name, status);
  report("name past the end");
  printInt("length of a name past the end",
           TF_OperationGetAttrNameLength(oper, 99));
  puts("after a round trip:");
  TF_Graph *copy = roundTrip(graph);
  getEverything(named(copy, "holder").oper);
  TF_DeleteGraph(copy);
  TF_DeleteGraph(graph);
}

static void checkDefaults(TF_Graph *graph, TF_Output x) {
  TF_Operation *leaky = unary(graph, "LeakyRelu", "leaky", x).oper;
  printNames("names of LeakyRelu", leaky);
  printAttrProto("default alpha", leaky, "alpha");
  printAttrProto("inferred T", leaky, "T");
  TF_Operation *squeeze = unary(graph, "Squeeze", "squeeze", x).oper;
  printMetadata(squeeze, "squeeze_dims");
  printAttrProto("default empty list", squeeze, "squeeze_dims");
  TF_Operation *handle = resourceVariable(graph, "v", "").oper;
  printNames("names of VarHandleOp", handle);
  printMetadata(handle, "container");
  printMetadata(handle, "allowed_devices");
  TF_OperationDescription *desc = TF_NewOperation(graph, "Placeholder", "any");
  TF_SetAttrType(desc, "dtype", TF_INT8);
  printAttrProto("default shape", finish(desc).oper, "shape");
  desc = TF_NewOperation(graph, "Pack", "pack");
  TF_AddInputList(desc, (TF_Output[]){x, x}, 2);
  TF_SetAttrIntList(desc, "_empty", NULL, 0);
  TF_Operation *pack = finish(desc).oper;
  printNames("names of Pack", pack);
  printAttrProto("inferred N", pack, "N");
  printAttrProto("private empty list", pack, "_empty");
}

static TF_OperationDescription *describePool(TF_Graph *graph, TF_Output x,
                                             const char *padding, int sizes) {
  TF_OperationDescription *desc = describe1(graph, "AvgPool", "pool", x);
  TF_SetAttrIntList(desc, "ksize", (int64_t[]){1, 2, 2, 1}, sizes);
  TF_SetAttrIntList(desc, "strides", (int64_t[]){1, 1, 1, 1}, 4);
  setString(desc, "padding", padding);
  return desc;
}

static void checkMistakes(TF_Graph *graph, TF_Output x) {
  tryFinish("required attribute missing", describe1(graph, "Cast", "a", x));
  TF_OperationDescription *desc = describe1(graph, "Neg", "unknown", x);
  TF_SetAttrInt(desc, "colour", 1);
  tryFinish("unknown attribute", desc);
  desc = describe1(graph, "LeakyRelu", "b", x);
  TF_SetAttrInt(desc, "alpha", 1);
  tryFinish("int for a float", desc);
  desc = describe1(graph, "Squeeze", "c", x);
  TF_SetAttrInt(desc, "squeeze_dims", 0);
  tryFinish("int for a list", desc);
  desc = describe1(graph, "Neg", "d", x);
  TF_SetAttrType(desc, "T", TF_DOUBLE);
  tryFinish("type contradicts the input", desc);
  desc = describe1(graph, "Shape", "e", x);
  TF_SetAttrType(desc, "out_type", TF_FLOAT);
  tryFinish("type not among the choices", desc);
  desc = describe1(graph, "Unpack", "f", x);
  TF_SetAttrInt(desc, "num", -1);
  tryFinish("below the minimum", desc);
  desc = describe1(graph, "LeakyRelu", "g", x);
  TF_SetAttrFloat(desc, "alpha", 0.5f);
  TF_SetAttrFloat(desc, "alpha", 0.25f);
  tryFinish("set twice, differently", desc);
  desc = describe1(graph, "LeakyRelu", "h", x);
  TF_SetAttrFloat(desc, "alpha", 0.5f);
  TF_SetAttrFloat(desc, "alpha", 0.5f);
  tryFinish("set twice, equally", desc);
  tryFinish("string not among the choices", describePool(graph, x, "same", 4));
  tryFinish("list too short", describePool(graph, x, "SAME", 2));
  printValue("pooled", graph, finish(describePool(graph, x, "VALID", 4)));
}

static void checkBadProtos(TF_Graph *graph) {
  TF_OperationDescription *desc = TF_NewOperation(graph, "NoOp", "protos");
  TF_SetAttrValueProto(desc, "_value", GARBAGE, 3, status);
  report("garbage for a value");
  TF_SetAttrTensorShapeProto(desc, "_shape", GARBAGE, 3, status);
  report("garbage for a shape");
  TF_SetAttrTensorShapeProtoList(desc, "_shapes",
                                 (const void *[]){matrixProto, GARBAGE},
                                 (size_t[]){8, 3}, 2, status);
  report("garbage among shapes");
  TF_SetAttrValueProto(desc, "_class", "\x18\x01", 2, status);
  report("int for _class");
  printNames("names after bad protos", finish(desc).oper);
}

int main(void) {
  beginProgram();
  checkEveryKind();
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = constant(graph, "x", TF_FLOAT, "1,2,2,1", "1 2 3 4");
  checkDefaults(graph, x);
  checkMistakes(graph, x);
  checkBadProtos(graph);
  TF_DeleteGraph(graph);
  return endProgram();
}
