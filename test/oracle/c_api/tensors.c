// Tensors, the ownership of their memory, and strings.
#include "check.h"

static const char longText[] =
    "a text too long to be stored in the string itself";

typedef struct {
  char *block;
  void *data;
  size_t length;
  int releases;
  bool sameArguments;
} Loan;

static void releaseLoan(void *data, size_t length, void *argument) {
  Loan *loan = argument;
  loan->sameArguments = data == loan->data && length == loan->length;
  if (loan->releases++ == 0)
    free(loan->block);
}

// Lends the floats 1, 2, 3... at `offset` bytes past an aligned address.
static TF_Tensor *lend(Loan *loan, const char *dims, size_t length,
                       size_t offset) {
  char *block = aligned_alloc(64, 128);
  *loan = (Loan){block, block + offset, length, 0, false};
  for (int i = 0; i < 16; ++i)
    ((float *)loan->data)[i] = i + 1;
  Shape shape = parseShape(dims);
  return TF_NewTensor(TF_FLOAT, shape.dims, shape.rank, loan->data, length,
                      releaseLoan, loan);
}

static void printLoan(const char *label, const char *when, const Loan *loan) {
  printf("%s, %s: %d releases, same arguments %d\n", label, when,
         loan->releases, loan->sameArguments);
}

static void checkLoan(const char *label, const char *dims, size_t length,
                      size_t offset) {
  Loan loan;
  TF_Tensor *tensor = lend(&loan, dims, length, offset);
  printLoan(label, "created", &loan);
  printTensor(label, tensor);
  if (tensor)
    printf("%s: in place %d, aligned %d, %zu bytes\n", label,
           TF_TensorData(tensor) == loan.data, TF_TensorIsAligned(tensor),
           TF_TensorByteSize(tensor));
  TF_DeleteTensor(tensor);
  printLoan(label, "deleted", &loan);
}

static void checkLoans(void) {
  printInt("default alignment", TF_TensorDefaultAlignment());
  checkLoan("aligned", "2,3", 24, 0);
  checkLoan("misaligned", "2,3", 24, 4);
  checkLoan("aligned to 16", "2,3", 24, 16);
  checkLoan("scalar", "", 4, 0);
  checkLoan("too long", "2", 24, 0);
  checkLoan("too short", "2,3", 23, 0);
  checkLoan("too short and misaligned", "2,3", 6, 4);
}

static void checkAllocation(const char *label, TF_DataType type,
                            const char *dims, size_t length) {
  Shape shape = parseShape(dims);
  TF_Tensor *tensor = TF_AllocateTensor(type, shape.dims, shape.rank, length);
  if (tensor)
    printf("%s: type %d, rank %d, %" PRId64
           " elements, %zu bytes, aligned %d\n",
           label, (int)TF_TensorType(tensor), TF_NumDims(tensor),
           TF_TensorElementCount(tensor), TF_TensorByteSize(tensor),
           TF_TensorIsAligned(tensor));
  else
    printText(label, NULL);
  TF_DeleteTensor(tensor);
}

static void checkAllocations(void) {
  checkAllocation("double scalar", TF_DOUBLE, "", 8);
  checkAllocation("halves", TF_HALF, "3,5", 30);
  checkAllocation("complex", TF_COMPLEX128, "2", 32);
  checkAllocation("quantised", TF_QINT8, "7", 7);
  checkAllocation("no elements", TF_INT32, "4,0,2", 0);
  checkAllocation("high rank", TF_BOOL, "1,2,1,2,1,2,1,2,1,2", 32);
  checkAllocation("elements given for bytes", TF_FLOAT, "2,3", 6);
}

static void checkMove(const char *label, TF_Tensor *tensor) {
  TF_Tensor *moved = TF_TensorMaybeMove(tensor);
  printTensor(label, moved);
  TF_DeleteTensor(moved ? moved : tensor);
}

static void bitcast(const TF_Tensor *from, TF_DataType type, TF_Tensor *to,
                    const char *dims) {
  Shape shape = parseShape(dims);
  TF_TensorBitcastFrom(from, type, to, shape.dims, shape.rank, status);
}

static void checkMoves(void) {
  Loan loan;
  checkMove("move allocated", makeTensor(TF_INT32, "2", "4 5"));
  checkMove("move lent", lend(&loan, "2", 8, 0));
  checkMove("move copied", lend(&loan, "2", 8, 4));
  TF_Tensor *first = makeTensor(TF_INT32, "2", "4 5");
  TF_Tensor *second = makeTensor(TF_INT32, "0", "");
  bitcast(first, TF_INT32, second, "2,1");
  MUST();
  checkMove("move shared", first);
  checkMove("move no longer shared", second);
}

static void checkBitcasts(void) {
  Loan loan;
  TF_Tensor *from = lend(&loan, "2", 8, 0);
  TF_Tensor *to = makeTensor(TF_INT32, "1", "9");
  bitcast(from, TF_INT32, to, "3");
  report("bitcast to more bytes");
  printTensor("after the failure", to);
  bitcast(from, TF_UINT8, to, "7");
  report("bitcast to fewer bytes");
  bitcast(from, TF_STRING, to, "2");
  report("bitcast to strings");
  bitcast(from, TF_INT64, to, "");
  report("bitcast to a wider type");
  printTensor("wider", to);
  bitcast(from, TF_UINT8, to, "2,4");
  report("bitcast to a narrower type");
  printTensor("narrower", to);
  printBool("bitcast shares", TF_TensorData(from) == TF_TensorData(to));
  TF_DeleteTensor(from);
  printLoan("bitcast", "source deleted", &loan);
  TF_DeleteTensor(to);
  printLoan("bitcast", "both deleted", &loan);
}

static void checkSetShape(void) {
  TF_Tensor *tensor = makeTensor(TF_INT64, "6", "1 2 3 4 5 6");
  void *data = TF_TensorData(tensor);
  TF_SetShape(tensor, (int64_t[]){3, 1, 2}, 3);
  printBool("reshaped in place", TF_TensorData(tensor) == data);
  printAndDelete("reshaped", tensor);
  tensor = makeTensor(TF_FLOAT, "1,1", "0.5");
  TF_SetShape(tensor, NULL, 0);
  printAndDelete("reshaped to a scalar", tensor);
}

static void checkProto(const char *label, const char *bytes, size_t size) {
  TF_Buffer *buffer = TF_NewBufferFromString(bytes, size);
  TF_Tensor *tensor = makeTensor(TF_FLOAT, "1", "7");
  TF_TensorFromProto(buffer, tensor, status);
  TF_DeleteBuffer(buffer);
  report(label);
  printAndDelete(label, tensor);
}

#define CHECK_PROTO(label, bytes) checkProto(label, bytes, sizeof(bytes) - 1)
#define VECTOR_OF_3 "\x12\x04\x12\x02\x08\x03"

static void checkProtos(void) {
  CHECK_PROTO("proto with int_val",
              "\x08\x03" VECTOR_OF_3 "\x3a\x03\x05\x06\x07");
  CHECK_PROTO("proto with a repeated tail",
              "\x08\x03" VECTOR_OF_3 "\x3a\x02\x05\x06");
  CHECK_PROTO("proto without values", "\x08\x01" VECTOR_OF_3);
  CHECK_PROTO("proto with content",
              "\x08\x04" VECTOR_OF_3 "\x22\x03\x01\x02\xff");
  CHECK_PROTO("proto of a string", "\x08\x07\x42\x02hi");
  CHECK_PROTO("proto with short content",
              "\x08\x01" VECTOR_OF_3 "\x22\x02\x01\x02");
  CHECK_PROTO("proto without a type", VECTOR_OF_3);
  CHECK_PROTO("proto of garbage", GARBAGE);
}

static void printString(const char *label, const TF_TString *string) {
  printf("%s: kind %d, size %zu, capacity %zu, ", label,
         (int)TF_StringGetType(string), TF_StringGetSize(string),
         TF_StringGetCapacity(string));
  putBytes(TF_StringGetDataPointer(string), TF_StringGetSize(string));
  putchar('\n');
}

static void checkExportedStrings(void) {
  printInt("size of TF_TString", sizeof(TF_TString));
  TF_TString string;
  TF_StringInit(&string);
  printString("new", &string);
  TF_StringCopy(&string, "a\0b", 3);
  printString("with a zero", &string);
  TF_StringCopy(&string, longText, 22);
  printString("longest small", &string);
  TF_StringCopy(&string, longText, 23);
  printString("shortest large", &string);
  printBool("terminated", TF_StringGetDataPointer(&string)[23] == 0);
  TF_StringAssignView(&string, longText, 6);
  printString("view", &string);
  printBool("view points at its source",
            TF_StringGetDataPointer(&string) == longText);
  TF_StringCopy(&string, longText, strlen(longText));
  printString("copy over a view", &string);
  TF_StringDealloc(&string);
  printString("deallocated", &string);
}

static void checkResizing(void) {
  TF_TString string;
  TF_TString_Init(&string);
  TF_TString_Resize(&string, 3, '-');
  printString("resized", &string);
  TF_TString_Resize(&string, 70, '+');
  printString("grown", &string);
  TF_TString_Resize(&string, 25, '!');
  printString("shrunk", &string);
  TF_TString_Resize(&string, 5, '!');
  printString("shrunk to small", &string);
  memset(TF_TString_ResizeUninitialized(&string, 30) + 5, 'u', 25);
  printString("grown uninitialised", &string);
  TF_TString_Reserve(&string, 100);
  printString("reserved", &string);
  TF_TString_Reserve(&string, 40);
  printString("reserved less", &string);
  TF_TString_Dealloc(&string);
  TF_TString_Reserve(&string, 10);
  printString("reserved small", &string);
  TF_TString_AssignView(&string, longText, 6);
  TF_TString_Reserve(&string, 50);
  printString("reserved view", &string);
  TF_TString_Dealloc(&string);
}

static void checkAppending(void) {
  TF_TString string, tail;
  TF_TString_Init(&string);
  TF_TString_Init(&tail);
  TF_TString_Copy(&tail, "0123456789", 10);
  for (int i = 0; i < 5; ++i) {
    TF_TString_Append(&string, &tail);
    printString("appended", &string);
  }
  TF_TString_AssignView(&string, longText, 6);
  TF_TString_AppendN(&string, "", 0);
  printString("appended nothing to a view", &string);
  TF_TString_AppendN(&string, " more", 5);
  printString("appended to a view", &string);
  TF_TString_AssignView(&string, longText, 6);
  TF_TString_GetMutableDataPointer(&string)[0] = 'A';
  printString("written view", &string);
  TF_TString_Dealloc(&string);
  TF_TString_Dealloc(&tail);
}

// Consumes `source`.
static void checkTransfer(const char *label, TF_TString *source) {
  TF_TString copy;
  TF_TString_Init(&copy);
  printString(label, source);
  TF_TString_Assign(&copy, source);
  printString("assigned", &copy);
  printBool("assignment shares",
            TF_StringGetDataPointer(&copy) == TF_StringGetDataPointer(source));
  TF_TString_Move(&copy, source);
  printString("moved to", &copy);
  printString("moved from", source);
  TF_TString_Dealloc(&copy);
  TF_TString_Dealloc(source);
}

static void checkTransfers(void) {
  TF_TString string;
  TF_TString_Init(&string);
  TF_TString_Copy(&string, longText, 6);
  checkTransfer("small source", &string);
  TF_TString_Copy(&string, longText, 40);
  checkTransfer("large source", &string);
  TF_TString_AssignView(&string, longText, 40);
  checkTransfer("view source", &string);
}

static void releaseStrings(void *data, size_t length, void *releases) {
  for (size_t i = 0; i < length / sizeof(TF_TString); ++i)
    TF_StringDealloc((TF_TString *)data + i);
  free(data);
  ++*(int *)releases;
}

static void checkStringTensor(void) {
  TF_TString *strings = malloc(2 * sizeof *strings);
  for (int i = 0; i < 2; ++i) {
    TF_StringInit(&strings[i]);
    TF_StringCopy(&strings[i], longText, i ? 40 : 6);
  }
  int releases = 0;
  TF_Tensor *tensor =
      TF_NewTensor(TF_STRING, (int64_t[]){2}, 1, strings, 2 * sizeof *strings,
                   releaseStrings, &releases);
  printBool("strings stay in place", TF_TensorData(tensor) == strings);
  printInt("bytes of two strings", TF_TensorByteSize(tensor));
  printInt("string releases before", releases);
  printAndDelete("strings", tensor);
  printInt("string releases after", releases);
}

int main(void) {
  beginProgram();
  checkLoans();
  checkAllocations();
  checkMoves();
  checkBitcasts();
  checkSetShape();
  checkProtos();
  checkExportedStrings();
  checkResizing();
  checkAppending();
  checkTransfers();
  checkStringTensor();
  return endProgram();
}
