// A library of ops and CPU kernels, which user_ops.c loads. Valid as C11 and
// as C++17, which TensorFlow's ops.h needs.
//
// Kernels may run on any thread and be made any number of times, so they print
// nothing: what they observe comes back as a string tensor.
#include <tensorflow/c/kernels.h>
#include <tensorflow/c/ops.h>

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { maxItems = 8 };

typedef struct {
  char text[2048];
} Notes;

__attribute__((format(printf, 2, 3))) static void
note(Notes *notes, const char *format, ...) {
  size_t used = strlen(notes->text);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(notes->text + used, sizeof notes->text - used, format, arguments);
  va_end(arguments);
}

static void noteCode(Notes *notes, const char *label, TF_Status *status) {
  note(notes, "%s: code %d; ", label, (int)TF_GetCode(status));
  TF_SetStatus(status, TF_OK, "");
}

static bool isOk(const TF_Status *status) {
  return TF_GetCode(status) == TF_OK;
}

static void must(const TF_Status *status) {
  if (isOk(status))
    return;
  fprintf(stderr, "plug-in: %s\n", TF_Message(status));
  abort();
}

// Ends a kernel: passes on an error, and deletes the status.
static void conclude(TF_OpKernelContext *context, TF_Status *status) {
  if (!isOk(status))
    TF_OpKernelContext_Failure(context, status);
  TF_DeleteStatus(status);
}

static TF_Tensor *getInput(TF_OpKernelContext *context, int index,
                           TF_Status *status) {
  TF_Tensor *tensor = NULL;
  TF_GetInput(context, index, &tensor, status);
  must(status);
  return tensor;
}

static int getDims(const TF_Tensor *tensor, int64_t *dims) {
  for (int i = 0; i < TF_NumDims(tensor); ++i)
    dims[i] = TF_Dim(tensor, i);
  return TF_NumDims(tensor);
}

static void outputNotes(TF_OpKernelContext *context, int index,
                        const Notes *notes, TF_Status *status) {
  TF_Tensor *output = TF_AllocateOutput(context, index, TF_STRING, NULL, 0,
                                        sizeof(TF_TString), status);
  must(status);
  TF_StringCopy((TF_TString *)TF_TensorData(output), notes->text,
                strlen(notes->text));
  TF_DeleteTensor(output);
}

// KilnScale: x * factor. Its constructor refuses a factor of zero, and its
// kernel a negative element.

static void *createScale(TF_OpKernelConstruction *construction) {
  TF_Status *status = TF_NewStatus();
  float *factor = (float *)malloc(sizeof(float));
  TF_OpKernelConstruction_GetAttrFloat(construction, "factor", factor, status);
  if (isOk(status) && *factor == 0)
    TF_SetStatus(status, TF_FAILED_PRECONDITION, "the factor is zero");
  if (!isOk(status))
    TF_OpKernelConstruction_Failure(construction, status);
  TF_DeleteStatus(status);
  return factor;
}

static void scaleFloats(void *factor, TF_OpKernelContext *context) {
  TF_Status *status = TF_NewStatus();
  TF_Tensor *x = getInput(context, 0, status);
  int64_t dims[maxItems];
  int rank = getDims(x, dims), candidate = 0, forwarded;
  const float *from = (const float *)TF_TensorData(x);
  TF_Tensor *y = TF_ForwardInputOrAllocateOutput(
      context, &candidate, 1, 0, dims, rank, &forwarded, status);
  must(status);
  for (int64_t i = 0; i < TF_TensorElementCount(x); ++i) {
    if (from[i] < 0)
      TF_SetStatus(status, TF_OUT_OF_RANGE, "an element is negative");
    ((float *)TF_TensorData(y))[i] = from[i] * *(float *)factor;
  }
  TF_DeleteTensor(x);
  TF_DeleteTensor(y);
  conclude(context, status);
}

static void scaleInts(void *factor, TF_OpKernelContext *context) {
  TF_Status *status = TF_NewStatus();
  TF_Tensor *x = getInput(context, 0, status);
  int64_t dims[maxItems];
  int rank = getDims(x, dims);
  TF_AllocatorAttributes attributes = {TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE, 1};
  TF_Tensor *y =
      TF_AllocateTemp(context, TF_INT32, dims, rank, &attributes, status);
  must(status);
  for (int64_t i = 0; i < TF_TensorElementCount(x); ++i)
    ((int32_t *)TF_TensorData(y))[i] =
        ((const int32_t *)TF_TensorData(x))[i] * (int32_t)*(float *)factor;
  TF_SetOutput(context, 0, y, status);
  TF_DeleteTensor(x);
  TF_DeleteTensor(y);
  conclude(context, status);
}

static void sameShape(TF_ShapeInferenceContext *context, TF_Status *status) {
  TF_ShapeHandle *shape = TF_NewShapeHandle();
  TF_ShapeInferenceContextGetInput(context, 0, shape, status);
  TF_ShapeInferenceContextSetOutput(context, 0, shape, status);
  TF_DeleteShapeHandle(shape);
}

// KilnAttributes: describes its attributes.

static void noteSize(Notes *notes, TF_OpKernelConstruction *c, const char *name,
                     TF_Status *status) {
  int32_t length = 0, total = 0;
  TF_OpKernelConstruction_GetAttrSize(c, name, &length, &total, status);
  must(status);
  note(notes, "size of %s: %d, %d; ", name, length, total);
}

static void noteTensor(Notes *notes, TF_Tensor *tensor) {
  note(notes, "tensor of rank %d from %d; ", TF_NumDims(tensor),
       *(const int32_t *)TF_TensorData(tensor));
  TF_DeleteTensor(tensor);
}

static void noteScalars(Notes *notes, TF_OpKernelConstruction *c,
                        TF_Status *status) {
  int64_t wide = 0;
  float real = 0;
  TF_Bool flag = 0;
  TF_DataType type = TF_FLOAT;
  char text[32] = "";
  TF_Tensor *tensor = NULL;
  TF_OpKernelConstruction_GetAttrInt64(c, "i", &wide, status);
  TF_OpKernelConstruction_GetAttrFloat(c, "f", &real, status);
  TF_OpKernelConstruction_GetAttrBool(c, "b", &flag, status);
  TF_OpKernelConstruction_GetAttrType(c, "t", &type, status);
  TF_OpKernelConstruction_GetAttrString(c, "s", text, sizeof text - 1, status);
  TF_OpKernelConstruction_GetAttrTensor(c, "value", &tensor, status);
  must(status);
  note(notes, "%lld %.4g %d %d '%s'; ", (long long)wide, real, flag, (int)type,
       text);
  noteTensor(notes, tensor);
  int32_t narrow = 0;
  TF_OpKernelConstruction_GetAttrInt32(c, "i", &narrow, status);
  note(notes, "%d ", narrow);
  noteCode(notes, "as int32", status);
}

static void noteNumberLists(Notes *notes, TF_OpKernelConstruction *c,
                            TF_Status *status) {
  int32_t narrow[3] = {0};
  int64_t wide[3] = {0};
  float reals[3] = {0};
  TF_Bool flags[3] = {0};
  TF_DataType types[3] = {TF_FLOAT, TF_FLOAT, TF_FLOAT};
  TF_OpKernelConstruction_GetAttrInt32List(c, "ints", narrow, 1, status);
  TF_OpKernelConstruction_GetAttrInt64List(c, "ints", wide, 3, status);
  TF_OpKernelConstruction_GetAttrFloatList(c, "floats", reals, 3, status);
  TF_OpKernelConstruction_GetAttrBoolList(c, "bools", flags, 3, status);
  TF_OpKernelConstruction_GetAttrTypeList(c, "types", types, 3, status);
  must(status);
  for (int i = 0; i < 3; ++i)
    note(notes, "item %d %lld %.4g %d %d; ", narrow[i], (long long)wide[i],
         reals[i], flags[i], (int)types[i]);
}

static void noteOtherLists(Notes *notes, TF_OpKernelConstruction *c,
                           TF_Status *status) {
  int32_t count = 0, total = 0;
  char *texts[maxItems], storage[64];
  size_t lengths[maxItems];
  TF_OpKernelConstruction_GetAttrSize(c, "strings", &count, &total, status);
  TF_OpKernelConstruction_GetAttrStringList(c, "strings", texts, lengths, count,
                                            storage, total, status);
  must(status);
  for (int i = 0; i < count; ++i)
    note(notes, "'%.*s'; ", (int)lengths[i], texts[i]);
  TF_OpKernelConstruction_GetAttrStringList(c, "strings", texts, lengths, count,
                                            storage, 1, status);
  noteCode(notes, "little storage", status);
  TF_Tensor *tensors[maxItems];
  TF_OpKernelConstruction_GetAttrSize(c, "values", &count, &total, status);
  TF_OpKernelConstruction_GetAttrTensorList(c, "values", tensors, count,
                                            status);
  must(status);
  for (int i = 0; i < count; ++i)
    noteTensor(notes, tensors[i]);
}

static void noteMistakes(Notes *notes, TF_OpKernelConstruction *c,
                         TF_Status *status) {
  note(notes, "has i: %d; ", TF_OpKernelConstruction_HasAttr(c, "i", status));
  note(notes, "has absent: %d; ",
       TF_OpKernelConstruction_HasAttr(c, "absent", status));
  float real;
  int32_t length, total;
  TF_OpKernelConstruction_GetAttrFloat(c, "absent", &real, status);
  noteCode(notes, "absent", status);
  TF_OpKernelConstruction_GetAttrSize(c, "absent", &length, &total, status);
  noteCode(notes, "size of absent", status);
  TF_OpKernelConstruction_GetAttrFloat(c, "i", &real, status);
  noteCode(notes, "int as float", status);
  TF_OpKernelConstruction_GetAttrFloatList(c, "f", &real, 1, status);
  noteCode(notes, "float as list", status);
}

static void *createAttributes(TF_OpKernelConstruction *construction) {
  TF_Status *status = TF_NewStatus();
  Notes *notes = (Notes *)calloc(1, sizeof(Notes));
  noteScalars(notes, construction, status);
  noteNumberLists(notes, construction, status);
  noteOtherLists(notes, construction, status);
  const char *names[] = {"i", "s", "ints", "strings", "shape", "shapes"};
  for (int i = 0; i < 6; ++i)
    noteSize(notes, construction, names[i], status);
  noteMistakes(notes, construction, status);
  TF_DeleteStatus(status);
  return notes;
}

static void computeAttributes(void *notes, TF_OpKernelContext *context) {
  TF_Status *status = TF_NewStatus();
  outputNotes(context, 0, (const Notes *)notes, status);
  conclude(context, status);
}

static void scalarShape(TF_ShapeInferenceContext *context, TF_Status *status) {
  TF_ShapeHandle *shape = TF_ShapeInferenceContextScalar(context);
  TF_ShapeInferenceContextSetOutput(context, 0, shape, status);
  TF_DeleteShapeHandle(shape);
}

// KilnProbe: passes on its first input, and describes its context.

static void *createProbe(TF_OpKernelConstruction *construction) {
  TF_Status *status = TF_NewStatus();
  Notes *notes = (Notes *)calloc(1, sizeof(Notes));
  TF_StringView name = TF_OpKernelConstruction_GetName(construction);
  TF_Buffer *node = TF_OpKernelConstruction_GetNodeDef(construction, status);
  must(status);
  note(notes, "made as %.*s, has a NodeDef: %d; ", (int)name.len, name.data,
       node->length > 0);
  TF_DeleteBuffer(node);
  TF_DeleteStatus(status);
  return notes;
}

static void noteRange(Notes *notes, TF_OpKernelContext *context,
                      const char *name, TF_Status *status) {
  TF_InputRange_Args range = {TF_InputRange_Args_STRUCT_SIZE, NULL, 0, 0,
                              status};
  TF_InputRange(context, name, &range);
  if (isOk(status))
    note(notes, "%s: %d to %d; ", name, range.start, range.stop);
  else
    noteCode(notes, name, status);
}

static void noteBadIndices(Notes *notes, TF_OpKernelContext *context,
                           const TF_Tensor *tensor, TF_Status *status) {
  TF_Tensor *none = NULL;
  TF_GetInput(context, TF_NumInputs(context), &none, status);
  noteCode(notes, "input past the end", status);
  TF_SetOutput(context, -1, tensor, status);
  noteCode(notes, "output before the start", status);
  TF_GetMutableOutput(context, TF_NumOutputs(context), status);
  noteCode(notes, "output past the end", status);
  TF_IsHostMemoryInput(context, 99, status);
  noteCode(notes, "memory of no input", status);
  TF_IsHostMemoryOutput(context, 99, status);
  noteCode(notes, "memory of no output", status);
}

static void computeProbe(void *state, TF_OpKernelContext *context) {
  TF_Status *status = TF_NewStatus();
  Notes notes = *(const Notes *)state;
  TF_StringView name = TF_GetOpKernelName(context),
                device = TF_GetDeviceName(context);
  note(&notes, "runs as %.*s on %.*s, id %d; types", (int)name.len, name.data,
       (int)device.len, device.data, TF_GetDeviceId(context));
  for (int i = 0; i < TF_NumInputs(context); ++i)
    note(&notes, " %d", (int)TF_InputDatatype(context, i));
  note(&notes, " to");
  for (int i = 0; i < TF_NumOutputs(context); ++i)
    note(&notes, " %d", (int)TF_ExpectedOutputDataType(context, i));
  note(&notes, "; on the host: %d", TF_IsHostMemoryInput(context, 0, status));
  note(&notes, " %d; ", TF_IsHostMemoryOutput(context, 1, status));
  noteRange(&notes, context, "same", status);
  noteRange(&notes, context, "mixed", status);
  noteRange(&notes, context, "absent", status);
  TF_Tensor *first = getInput(context, 0, status);
  noteBadIndices(&notes, context, first, status);
  TF_SetOutput(context, 1, first, status);
  TF_Tensor *output = TF_GetMutableOutput(context, 1, status);
  must(status);
  note(&notes, "passed on %d elements", (int)TF_TensorElementCount(output));
  TF_DeleteTensor(output);
  TF_DeleteTensor(first);
  outputNotes(context, 0, &notes, status);
  conclude(context, status);
}

// KilnWords: the strings that are not empty, each repeated twice. The shape of
// its result is unknown.

static void computeWords(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  TF_Tensor *input = getInput(context, 0, status);
  const TF_TString *from = (const TF_TString *)TF_TensorData(input);
  int64_t count = 0;
  for (int64_t i = 0; i < TF_TensorElementCount(input); ++i)
    count += TF_StringGetSize(from + i) > 0;
  TF_Tensor *output = TF_AllocateOutput(context, 0, TF_STRING, &count, 1,
                                        count * sizeof(TF_TString), status);
  must(status);
  TF_TString *to = (TF_TString *)TF_TensorData(output);
  for (int64_t i = 0; i < TF_TensorElementCount(input); ++i) {
    if (TF_StringGetSize(from + i) == 0)
      continue;
    TF_TString_Append(to, from + i);
    TF_TString_Append(to++, from + i);
  }
  TF_DeleteTensor(input);
  TF_DeleteTensor(output);
  conclude(context, status);
}

// KilnCounter: how often this kernel has run.

typedef struct {
  pthread_mutex_t mutex;
  int64_t count;
} Counter;

static void *createCounter(TF_OpKernelConstruction *construction) {
  (void)construction;
  Counter *counter = (Counter *)calloc(1, sizeof(Counter));
  pthread_mutex_init(&counter->mutex, NULL);
  return counter;
}

static void deleteCounter(void *counter) {
  pthread_mutex_destroy(&((Counter *)counter)->mutex);
  free(counter);
}

static void outputInt(TF_OpKernelContext *context, int64_t value) {
  TF_Status *status = TF_NewStatus();
  TF_Tensor *output =
      TF_AllocateOutput(context, 0, TF_INT64, NULL, 0, sizeof value, status);
  must(status);
  *(int64_t *)TF_TensorData(output) = value;
  TF_DeleteTensor(output);
  conclude(context, status);
}

static void computeCounter(void *state, TF_OpKernelContext *context) {
  Counter *counter = (Counter *)state;
  pthread_mutex_lock(&counter->mutex);
  int64_t count = ++counter->count;
  pthread_mutex_unlock(&counter->mutex);
  outputInt(context, count);
}

// KilnWhich: the number of the kernel that was chosen.

#define DEFINE_CHOICE(number)                                                  \
  static void choose##number(void *state, TF_OpKernelContext *context) {       \
    (void)state;                                                               \
    outputInt(context, number);                                                \
  }
DEFINE_CHOICE(1)
DEFINE_CHOICE(2)
DEFINE_CHOICE(3)

// KilnShapes has no kernel. For x of rank 2 or 3 and a vector y, its outputs
// have the shapes x[1:] + y, [x[-1]] or [99] if that is unknown, and [rank of
// x, number of inputs, T].

static void setVector(TF_ShapeInferenceContext *context, int index, size_t size,
                      TF_Status *status) {
  TF_ShapeHandle *shape = TF_ShapeInferenceContextVectorFromSize(context, size);
  TF_ShapeInferenceContextSetOutput(context, index, shape, status);
  TF_DeleteShapeHandle(shape);
}

static void setFacts(TF_ShapeInferenceContext *context, TF_ShapeHandle *x,
                     TF_Status *status) {
  TF_DataType type = TF_FLOAT;
  TF_ShapeInferenceContext_GetAttrType(context, "T", &type, status);
  int64_t facts[] = {TF_ShapeInferenceContextRank(context, x),
                     TF_ShapeInferenceContextNumInputs(context), type};
  TF_ShapeHandle *all = TF_ShapeInferenceContextScalar(context);
  for (int i = 0; i < 3; ++i) {
    TF_ShapeHandle *one =
        TF_ShapeInferenceContextVectorFromSize(context, facts[i]);
    TF_ShapeInferenceContextConcatenateShapes(context, all, one, all, status);
    TF_DeleteShapeHandle(one);
  }
  TF_ShapeInferenceContextSetOutput(context, 2, all, status);
  TF_DeleteShapeHandle(all);
}

static void setShapes(TF_ShapeInferenceContext *context, TF_ShapeHandle *x,
                      TF_ShapeHandle *y, TF_Status *status) {
  int64_t rank = TF_ShapeInferenceContextRank(context, x);
  TF_ShapeHandle *shape = TF_NewShapeHandle();
  TF_ShapeInferenceContextSubshape(context, x, 1, rank, shape, status);
  TF_ShapeInferenceContextConcatenateShapes(context, shape, y, shape, status);
  TF_ShapeInferenceContextSetOutput(context, 0, shape, status);
  TF_DeleteShapeHandle(shape);
  TF_DimensionHandle *last = TF_NewDimensionHandle();
  TF_ShapeInferenceContextDim(context, x, -1, last);
  setVector(context, 1,
            TF_DimensionHandleValueKnown(last) ? TF_DimensionHandleValue(last)
                                               : 99,
            status);
  TF_DeleteDimensionHandle(last);
  setFacts(context, x, status);
}

static void inferShapes(TF_ShapeInferenceContext *context, TF_Status *status) {
  TF_ShapeHandle *x = TF_NewShapeHandle(), *y = TF_NewShapeHandle();
  TF_ShapeInferenceContextGetInput(context, 0, x, status);
  TF_ShapeInferenceContextGetInput(context, 1, y, status);
  TF_ShapeInferenceContextWithRank(context, y, 1, y, status);
  if (isOk(status))
    TF_ShapeInferenceContextWithRankAtLeast(context, x, 2, x, status);
  if (isOk(status))
    TF_ShapeInferenceContextWithRankAtMost(context, x, 3, x, status);
  if (isOk(status) && TF_ShapeInferenceContextRankKnown(context, x))
    setShapes(context, x, y, status);
  else if (isOk(status))
    TF_ShapeInferenceContextSetUnknownShape(context, status);
  TF_DeleteShapeHandle(x);
  TF_DeleteShapeHandle(y);
}

static void askForNoInput(TF_ShapeInferenceContext *context,
                          TF_Status *status) {
  TF_ShapeHandle *shape = TF_NewShapeHandle();
  TF_ShapeInferenceContextGetInput(context, 5, shape, status);
  TF_DeleteShapeHandle(shape);
}

// Registration.

typedef void (*ShapeFunction)(TF_ShapeInferenceContext *, TF_Status *);

// The specs end with NULL. "<" marks an input, ">" an output, and the others
// are attributes.
__attribute__((sentinel)) static TF_OpDefinitionBuilder *
defineOp(const char *name, ShapeFunction shapes, ...) {
  TF_OpDefinitionBuilder *op = TF_NewOpDefinitionBuilder(name);
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, shapes);
  va_list specs;
  va_start(specs, shapes);
  for (const char *spec; (spec = va_arg(specs, const char *));) {
    if (*spec == '<')
      TF_OpDefinitionBuilderAddInput(op, spec + 1);
    else if (*spec == '>')
      TF_OpDefinitionBuilderAddOutput(op, spec + 1);
    else
      TF_OpDefinitionBuilderAddAttr(op, spec);
  }
  va_end(specs);
  return op;
}

static void registerOp(TF_OpDefinitionBuilder *op, TF_Status *status) {
  TF_RegisterOpDefinition(op, status);
  must(status);
}

static void registerOps(TF_Status *status) {
  ShapeFunction unknown = TF_ShapeInferenceContextSetUnknownShape;
  registerOp(defineOp("KilnScale", sameShape, "<x: T", ">y: T",
                      "T: {float, int32, double}", "factor: float = 2", NULL),
             status);
  registerOp(
      defineOp("KilnAttributes", scalarShape, ">notes: string",
               "i: int >= -1 = 7", "f: float = 0.25", "b: bool = true",
               "t: type = DT_INT8", "s: {'plain', 'fancy'} = 'plain'",
               "shape: shape = { dim { size: 2 } dim { size: -1 } }",
               "value: tensor = { dtype: DT_INT32 int_val: 5 }",
               "ints: list(int) >= 1 = [3, 4]", "floats: list(float) = [1.5]",
               "bools: list(bool) = [false, true]",
               "types: list(type) = [DT_BOOL]",
               "strings: list(string) = ['ab', 'c']",
               "shapes: list(shape) = []", "values: list(tensor) = []", NULL),
      status);
  registerOp(defineOp("KilnProbe", scalarShape, "<same: N * T",
                      "<mixed: Tmixed", ">notes: string", ">first: T",
                      "N: int >= 1", "T: numbertype", "Tmixed: list(type) >= 0",
                      NULL),
             status);
  registerOp(
      defineOp("KilnWords", unknown, "<words: string", ">twice: string", NULL),
      status);
  registerOp(defineOp("KilnWhich", scalarShape, ">kernel: int64", NULL),
             status);
  registerOp(defineOp("KilnShapes", inferShapes, "<x: T", "<y: float",
                      ">joined: T", ">last: T", ">facts: T", "T: type", NULL),
             status);
  registerOp(defineOp("KilnBadShape", askForNoInput, ">y: float", NULL),
             status);

  TF_OpDefinitionBuilder *op =
      defineOp("KilnCounter", scalarShape, ">count: int64", NULL);
  TF_OpDefinitionBuilderSetIsStateful(op, true);
  registerOp(op, status);
  op = defineOp("KilnRetired", sameShape, "<x: float", "<y: float", ">z: float",
                NULL);
  TF_OpDefinitionBuilderSetIsCommutative(op, true);
  TF_OpDefinitionBuilderSetIsAggregate(op, true);
  TF_OpDefinitionBuilderSetAllowsUninitializedInput(op, true);
  TF_OpDefinitionBuilderDeprecated(op, 3, "Use AddV2");
  registerOp(op, status);
  TF_DeleteOpDefinitionBuilder(defineOp("KilnDiscarded", unknown, NULL));
}

static void registerKernel(TF_KernelBuilder *kernel, TF_Status *status) {
  must(status);
  TF_RegisterKernelBuilder("KilnKernel", kernel, status);
  must(status);
}

static void registerKernels(TF_Status *status) {
  TF_KernelBuilder *kernel =
      TF_NewKernelBuilder("KilnScale", "CPU", createScale, scaleFloats, free);
  TF_KernelBuilder_TypeConstraint(kernel, "T", TF_FLOAT, status);
  registerKernel(kernel, status);
  kernel =
      TF_NewKernelBuilder("KilnScale", "CPU", createScale, scaleInts, free);
  TF_KernelBuilder_TypeConstraint(kernel, "T", TF_INT32, status);
  registerKernel(kernel, status);
  registerKernel(TF_NewKernelBuilder("KilnAttributes", "CPU", createAttributes,
                                     computeAttributes, free),
                 status);
  kernel =
      TF_NewKernelBuilder("KilnProbe", "CPU", createProbe, computeProbe, free);
  TF_KernelBuilder_HostMemory(kernel, "same");
  TF_KernelBuilder_HostMemory(kernel, "first");
  registerKernel(kernel, status);
  registerKernel(
      TF_NewKernelBuilder("KilnWords", "CPU", NULL, computeWords, NULL),
      status);
  registerKernel(TF_NewKernelBuilder("KilnCounter", "CPU", createCounter,
                                     computeCounter, deleteCounter),
                 status);

  registerKernel(TF_NewKernelBuilder("KilnWhich", "CPU", NULL, choose1, NULL),
                 status);
  kernel = TF_NewKernelBuilder("KilnWhich", "CPU", NULL, choose2, NULL);
  TF_KernelBuilder_Priority(kernel, 5);
  registerKernel(kernel, status);
  kernel = TF_NewKernelBuilder("KilnWhich", "CPU", NULL, choose3, NULL);
  TF_KernelBuilder_Label(kernel, "special");
  registerKernel(kernel, status);
  TF_DeleteKernelBuilder(
      TF_NewKernelBuilder("KilnShapes", "CPU", NULL, choose1, NULL));
}

// user_ops.c names a spec here to see whether the library then fails to load.
static void registerExtraOp(TF_Status *status) {
  const char *spec = getenv("KILN_EXTRA_SPEC");
  if (spec)
    TF_RegisterOpDefinition(
        defineOp("KilnExtra", sameShape, "<x: float", ">y: float", spec, NULL),
        status);
}

__attribute__((constructor)) static void registerEverything(void) {
  TF_Status *status = TF_NewStatus();
  registerOps(status);
  registerKernels(status);
  registerExtraOp(status);
  TF_DeleteStatus(status);
}
