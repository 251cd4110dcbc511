/* Runs a model that tf-compile has built. Link with -lkiln-runtime, which needs
 * no LLVM, MLIR or protobuf.
 *
 * A function that can fail returns null, or an error for the caller to free.
 * Any number of threads may run one model at once.
 */

#ifndef KILN_COMPILED_H
#define KILN_COMPILED_H

/* NOLINTBEGIN(modernize-*): this is C. */

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Element types, with the numbers of TensorFlow's DataType. */
typedef enum {
  KILN_INVALID = 0,
  KILN_FLOAT32 = 1,
  KILN_FLOAT64 = 2,
  KILN_INT32 = 3,
  KILN_UINT8 = 4,
  KILN_INT16 = 5,
  KILN_INT8 = 6,
  /* Each element is a KilnString. */
  KILN_STRING = 7,
  KILN_COMPLEX64 = 8,
  KILN_INT64 = 9,
  /* Each element is a byte that holds 0 or 1. */
  KILN_BOOL = 10,
  KILN_BFLOAT16 = 14,
  KILN_UINT16 = 17,
  KILN_COMPLEX128 = 18,
  KILN_FLOAT16 = 19,
  KILN_UINT32 = 22,
  KILN_UINT64 = 23
} KilnDType;

typedef struct {
  const char *data;
  size_t size;
} KilnString;

/* A dense, row-major array in host memory. It owns nothing. */
typedef struct {
  KilnDType dtype;
  size_t rank;
  const int64_t *shape;
  const void *data;
} KilnTensor;

typedef struct KilnError KilnError;
typedef struct KilnOptions KilnOptions;
typedef struct KilnModel KilnModel;
typedef struct KilnResults KilnResults;

/* TensorFlow's status code, such as 3 for InvalidArgument. */
int kiln_error_code(const KilnError *error);
const char *kiln_error_message(const KilnError *error);
void kiln_error_free(KilnError *error);

/* Returns null if memory has run out. */
KilnOptions *kiln_options_new(void);
/* The most threads that work on a run. Zero, the default, is one a CPU. */
void kiln_options_set_threads(KilnOptions *options, int threads);
/* A run that takes longer fails. By default there is no limit. */
void kiln_options_set_timeout(KilnOptions *options, double seconds);
/* These let the model's own ops read, or read and write, below a folder. */
KilnError *kiln_options_allow_read(KilnOptions *options, const char *folder);
KilnError *kiln_options_allow_write(KilnOptions *options, const char *folder);
void kiln_options_free(KilnOptions *options);

/* Loads the folder that tf-compile wrote, which holds native code and so must
 * be trusted. `options` may be null. Each model has variables of its own. */
KilnError *kiln_model_open(const char *folder, const KilnOptions *options,
                           KilnModel **model);
/* No run may be in progress. Results outlive their model. */
void kiln_model_close(KilnModel *model);

/* A name is null, and a type is all zeros, if the index is out of range. A type
 * has no data, and -1 for each size that may vary. */
size_t kiln_model_input_count(const KilnModel *model);
const char *kiln_model_input_name(const KilnModel *model, size_t index);
KilnTensor kiln_model_input_type(const KilnModel *model, size_t index);
size_t kiln_model_output_count(const KilnModel *model);
const char *kiln_model_output_name(const KilnModel *model, size_t index);
KilnTensor kiln_model_output_type(const KilnModel *model, size_t index);

/* Takes every input, in order. Their memory is not used after it returns. */
KilnError *kiln_model_run(KilnModel *model, const KilnTensor *inputs,
                          size_t count, KilnResults **results);

/* An output, which is valid until the results are freed. It is all zeros if the
 * index is out of range. */
KilnTensor kiln_results_get(const KilnResults *results, size_t index);
void kiln_results_free(KilnResults *results);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*) */

#endif
