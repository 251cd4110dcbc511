// Helpers of the C API's differential test. Valid as C11 and as C++17.
//
// Shapes are written as "2,?,3", "" (a scalar) or "*" (an unknown rank), and
// the elements of a tensor as words between spaces.
#pragma once

#include <tensorflow/c/c_api.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define GARBAGE "\xff\xff\xff"
#define CPU0 "/job:localhost/replica:0/task:0/device:CPU:0"
#define CPU1 "/job:localhost/replica:0/task:0/device:CPU:1"
// Fails the program unless the last call succeeded.
#define MUST() mustAt(__FILE__, __LINE__)

enum { maxItems = 16, maxText = 128, numThreads = 4 };

static __thread TF_Status *status;

static inline void beginThread(void) { status = TF_NewStatus(); }
static inline void endThread(void) { TF_DeleteStatus(status); }

static inline void beginProgram(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  beginThread();
}

static inline int endProgram(void) {
  endThread();
  puts("done");
  return 0;
}

static inline void mustAt(const char *file, int line) {
  if (TF_GetCode(status) == TF_OK)
    return;
  fprintf(stderr, "%s:%d: %s\n", file, line, TF_Message(status));
  exit(1);
}

static inline void printStatus(const char *label, const TF_Status *s) {
  printf("%s: code %d, %s\n", label, (int)TF_GetCode(s),
         *TF_Message(s) ? "message" : "no message");
}

// Prints and clears the thread's status, and returns whether it was OK. The
// message goes to standard error, which is not compared.
static inline bool report(const char *label) {
  bool ok = TF_GetCode(status) == TF_OK;
  printStatus(label, status);
  if (!ok)
    fprintf(stderr, "[%s] %s\n", label, TF_Message(status));
  TF_SetStatus(status, TF_OK, "");
  return ok;
}

// Reports the status only if it is an error.
static inline bool succeeded(const char *label) {
  return TF_GetCode(status) == TF_OK || report(label);
}

static inline void printInt(const char *label, int64_t value) {
  printf("%s: %" PRId64 "\n", label, value);
}

static inline void printBool(const char *label, bool value) {
  printf("%s: %s\n", label, value ? "yes" : "no");
}

static inline void printText(const char *label, const char *text) {
  if (text)
    printf("%s: \"%s\"\n", label, text);
  else
    printf("%s: null\n", label);
}

static inline void putBytes(const void *data, size_t size) {
  putchar('"');
  for (size_t i = 0; i < size; ++i) {
    unsigned char c = ((const unsigned char *)data)[i];
    printf(c >= ' ' && c <= '~' ? "%c" : "\\x%02x", c);
  }
  putchar('"');
}

static inline void printBytes(const char *label, const void *data,
                              size_t size) {
  printf("%s: ", label);
  putBytes(data, size);
  putchar('\n');
}

static inline bool startsWith(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool holdsText(TF_Buffer buffer, const char *text) {
  size_t size = strlen(text);
  for (size_t i = 0; i + size <= buffer.length; ++i)
    if (memcmp((const char *)buffer.data + i, text, size) == 0)
      return true;
  return false;
}

typedef struct {
  char items[4 * maxItems][maxText];
  int size;
} Names;

static inline char *nextName(Names *names) {
  if (names->size == COUNT(names->items))
    abort();
  return names->items[names->size++];
}

static inline int compareNames(const void *a, const void *b) {
  return strcmp((const char *)a, (const char *)b);
}

static inline void printSorted(const char *label, Names *names) {
  qsort(names->items, names->size, maxText, compareNames);
  printf("%s:", label);
  for (int i = 0; i < names->size; ++i)
    printf(" %s", names->items[i]);
  putchar('\n');
}

// Shapes and tensors.

typedef struct {
  int64_t dims[maxItems];
  int rank;
} Shape;

static inline Shape parseShape(const char *text) {
  Shape shape = {{0}, *text == '*' ? -1 : 0};
  while (shape.rank >= 0 && *text) {
    shape.dims[shape.rank++] = *text == '?' ? -1 : atoll(text);
    text += strcspn(text, ",");
    text += *text == ',';
  }
  return shape;
}

static inline void putDims(const int64_t *dims, int rank) {
  if (rank < 0) {
    printf("unknown rank");
    return;
  }
  putchar('[');
  for (int i = 0; i < rank; ++i)
    printf("%s%" PRId64, i ? "," : "", dims[i]);
  putchar(']');
}

static inline void parseElement(TF_DataType type, void *data, int64_t i,
                                const char *word, size_t size) {
  switch (type) {
  case TF_FLOAT:
    ((float *)data)[i] = strtof(word, NULL);
    break;
  case TF_DOUBLE:
    ((double *)data)[i] = strtod(word, NULL);
    break;
  case TF_INT32:
    ((int32_t *)data)[i] = atoi(word);
    break;
  case TF_INT64:
    ((int64_t *)data)[i] = atoll(word);
    break;
  case TF_BOOL:
  case TF_UINT8:
    ((uint8_t *)data)[i] = (uint8_t)atoi(word);
    break;
  case TF_STRING:
    TF_StringInit((TF_TString *)data + i);
    TF_StringAssignView((TF_TString *)data + i, word, size);
    break;
  default:
    abort();
  }
}

// Missing elements are zero or empty. Strings are views of `words`.
static inline TF_Tensor *makeTensor(TF_DataType type, const char *dims,
                                    const char *words) {
  Shape shape = parseShape(dims);
  int64_t count = 1;
  for (int i = 0; i < shape.rank; ++i)
    count *= shape.dims[i];
  size_t width = type == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(type);
  TF_Tensor *tensor =
      TF_AllocateTensor(type, shape.dims, shape.rank, count * width);
  for (int64_t i = 0; i < count; ++i) {
    size_t size = strcspn(words, " ");
    parseElement(type, TF_TensorData(tensor), i, words, size);
    words += size + (words[size] == ' ');
  }
  return tensor;
}

// Adding zero hides the sign of a zero.
static inline void putElement(TF_DataType type, const void *data, int64_t i) {
  switch (type) {
  case TF_FLOAT:
    printf("%.4g", ((const float *)data)[i] + 0.0);
    break;
  case TF_DOUBLE:
    printf("%.4g", ((const double *)data)[i] + 0.0);
    break;
  case TF_INT32:
    printf("%" PRId32, ((const int32_t *)data)[i]);
    break;
  case TF_INT64:
    printf("%" PRId64, ((const int64_t *)data)[i]);
    break;
  case TF_BOOL:
  case TF_UINT8:
    printf("%d", ((const uint8_t *)data)[i]);
    break;
  case TF_STRING:
    putBytes(TF_StringGetDataPointer((const TF_TString *)data + i),
             TF_StringGetSize((const TF_TString *)data + i));
    break;
  default:
    putchar('_');
  }
}

static inline void printTensor(const char *label, const TF_Tensor *tensor) {
  if (!tensor) {
    printText(label, NULL);
    return;
  }
  Shape shape = {{0}, TF_NumDims(tensor)};
  for (int i = 0; i < shape.rank; ++i)
    shape.dims[i] = TF_Dim(tensor, i);
  printf("%s: type %d ", label, (int)TF_TensorType(tensor));
  putDims(shape.dims, shape.rank);
  for (int64_t i = 0; i < TF_TensorElementCount(tensor); ++i) {
    putchar(' ');
    putElement(TF_TensorType(tensor), TF_TensorData(tensor), i);
  }
  putchar('\n');
}

static inline void printAndDelete(const char *label, TF_Tensor *tensor) {
  printTensor(label, tensor);
  TF_DeleteTensor(tensor);
}

static inline TF_Tensor *floatScalar(float value) {
  TF_Tensor *tensor = makeTensor(TF_FLOAT, "", "");
  *(float *)TF_TensorData(tensor) = value;
  return tensor;
}

static inline float takeFloat(TF_Tensor *tensor) {
  float value = *(const float *)TF_TensorData(tensor);
  TF_DeleteTensor(tensor);
  return value;
}

// Threads.

typedef double (*Work)(void *shared, int index);

typedef struct {
  Work work;
  void *shared;
  int index;
  double result;
} Worker;

static inline void *runWorker(void *argument) {
  Worker *worker = (Worker *)argument;
  beginThread();
  worker->result = worker->work(worker->shared, worker->index);
  endThread();
  return NULL;
}

// Runs `work` on several threads at once, and prints what each returned.
static inline void printThreads(const char *label, Work work, void *shared) {
  pthread_t threads[numThreads];
  Worker workers[numThreads];
  for (int i = 0; i < numThreads; ++i) {
    Worker worker = {work, shared, i, 0};
    workers[i] = worker;
    if (pthread_create(&threads[i], NULL, runWorker, &workers[i]) != 0)
      abort();
  }
  printf("%s:", label);
  for (int i = 0; i < numThreads; ++i) {
    pthread_join(threads[i], NULL);
    printf(" %.4g", workers[i].result);
  }
  putchar('\n');
}
