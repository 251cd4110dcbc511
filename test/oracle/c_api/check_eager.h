// Helpers for eager execution. Valid as C11 and as C++17.
#pragma once

#include "check_graph.h"

#include <tensorflow/c/eager/c_api.h>

static TFE_Context *context;

static inline void openContext(bool async) {
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_ContextOptionsSetAsync(options, async);
  context = TFE_NewContext(options, status);
  MUST();
  TFE_DeleteContextOptions(options);
}

// Consumes `tensor`.
static inline TFE_TensorHandle *toHandle(TF_Tensor *tensor) {
  TFE_TensorHandle *handle = TFE_NewTensorHandle(tensor, status);
  MUST();
  TF_DeleteTensor(tensor);
  return handle;
}

static inline TFE_TensorHandle *makeHandle(TF_DataType type, const char *dims,
                                           const char *words) {
  return toHandle(makeTensor(type, dims, words));
}

static inline void printHandle(const char *label, TFE_TensorHandle *handle) {
  TF_Tensor *tensor = TFE_TensorHandleResolve(handle, status);
  if (succeeded(label))
    printAndDelete(label, tensor);
}

static inline TFE_Op *newOp(const char *name) {
  TFE_Op *op = TFE_NewOp(context, name, status);
  MUST();
  return op;
}

static inline void addInput(TFE_Op *op, TFE_TensorHandle *handle) {
  TFE_OpAddInput(op, handle, status);
  MUST();
}

static inline void addValue(TFE_Op *op, TF_DataType type, const char *dims,
                            const char *words) {
  TFE_TensorHandle *handle = makeHandle(type, dims, words);
  addInput(op, handle);
  TFE_DeleteTensorHandle(handle);
}

static inline TFE_Op *opOn(const char *name, TFE_TensorHandle *handle) {
  TFE_Op *op = newOp(name);
  addInput(op, handle);
  return op;
}

static inline TFE_Op *opOnValue(const char *name, TF_DataType type,
                                const char *dims, const char *words) {
  TFE_Op *op = newOp(name);
  addValue(op, type, dims, words);
  return op;
}

static inline void setOpString(TFE_Op *op, const char *name, const char *text) {
  TFE_OpSetAttrString(op, name, text, strlen(text));
}

static inline void setOpShape(TFE_Op *op, const char *name, const char *dims) {
  Shape shape = parseShape(dims);
  TFE_OpSetAttrShape(op, name, shape.dims, shape.rank, status);
  MUST();
}

// Executes and deletes an op, and returns its only result, if it has one.
static inline TFE_TensorHandle *resultOf(TFE_Op *op) {
  TFE_TensorHandle *result = NULL;
  int count = 1;
  TFE_Execute(op, &result, &count, status);
  MUST();
  TFE_DeleteOp(op);
  return result;
}

static inline void printResults(const char *label, TFE_Op *op) {
  TFE_TensorHandle *results[maxItems] = {NULL};
  int count = maxItems;
  TFE_Execute(op, results, &count, status);
  if (!succeeded(label))
    return;
  if (count != 1)
    printf("%s: %d results\n", label, count);
  for (int i = 0; i < count; ++i) {
    printHandle(label, results[i]);
    TFE_DeleteTensorHandle(results[i]);
  }
}

// Executes and deletes an op, and prints its results or its error.
static inline void printOp(const char *label, TFE_Op *op) {
  printResults(label, op);
  TFE_DeleteOp(op);
}

// Consumes `function`.
static inline void addFunction(TF_Function *function) {
  TFE_ContextAddFunction(context, function, status);
  MUST();
  TF_DeleteFunction(function);
}
