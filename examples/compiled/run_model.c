/* usage: compiled-example DIR [SIZE]
 * Runs any compiled model of float32 inputs on a fixed pattern, with SIZE for
 * each size that may vary, and prints its float32 outputs. */

#include "kiln/compiled.h"

#include <stdio.h>
#include <stdlib.h>

static void check(KilnError *error) {
  if (!error)
    return;
  fprintf(stderr, "error: %s\n", kiln_error_message(error));
  kiln_error_free(error);
  exit(1);
}

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (!memory)
    abort();
  return memory;
}

static size_t count_elements(KilnTensor tensor) {
  size_t count = 1;
  for (size_t axis = 0; axis < tensor.rank; ++axis)
    count *= (size_t)tensor.shape[axis];
  return count;
}

static KilnTensor make_input(KilnTensor type, int64_t free_size) {
  int64_t *shape = allocate(type.rank, sizeof(int64_t));
  for (size_t axis = 0; axis < type.rank; ++axis)
    shape[axis] = type.shape[axis] < 0 ? free_size : type.shape[axis];
  KilnTensor input = {KILN_FLOAT32, type.rank, shape, NULL};
  size_t count = count_elements(input);
  float *values = allocate(count, sizeof(float));
  for (size_t i = 0; i < count; ++i)
    values[i] = (float)(i * 37 % 101) / 101 - 0.5F;
  input.data = values;
  return input;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    fprintf(stderr, "usage: %s DIR [SIZE]\n", argv[0]);
    return 2;
  }
  KilnModel *model;
  check(kiln_model_open(argv[1], NULL, &model));
  size_t count = kiln_model_input_count(model);
  KilnTensor *inputs = allocate(count, sizeof(KilnTensor));
  for (size_t i = 0; i < count; ++i)
    inputs[i] = make_input(kiln_model_input_type(model, i),
                           argc > 2 ? strtoll(argv[2], NULL, 10) : 1);

  KilnResults *results;
  check(kiln_model_run(model, inputs, count, &results));
  for (size_t i = 0; i < kiln_model_output_count(model); ++i) {
    KilnTensor output = kiln_results_get(results, i);
    if (output.dtype == KILN_FLOAT32)
      for (size_t j = 0; j < count_elements(output); ++j)
        printf("%zu %.7g\n", i, ((const float *)output.data)[j]);
  }

  kiln_results_free(results);
  for (size_t i = 0; i < count; ++i) {
    free((void *)inputs[i].shape);
    free((void *)inputs[i].data);
  }
  free(inputs);
  kiln_model_close(model);
  return 0;
}
