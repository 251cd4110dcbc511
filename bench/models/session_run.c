// Times TF_SessionRun on a SavedModel, and prints the median as JSON.
//
//   session_run MODEL THREADS SECONDS OUTPUT RESULT [INPUT DTYPE SIZES FILE]...
//
// OUTPUT and each INPUT name a node. RESULT and each FILE hold bare elements.
#include <stdio.h>
#include <stdlib.h>
#include <tensorflow/c/c_api.h>
#include <time.h>

enum { kMaxInputs = 16, kMaxRank = 8, kMaxRuns = 1 << 20 };

static TF_Status *status;

static void require(bool holds, const char *subject) {
  if (holds && TF_GetCode(status) == TF_OK)
    return;
  fprintf(stderr, "%s: %s\n", subject, TF_Message(status));
  exit(1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static int compare(const void *a, const void *b) {
  return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

static TF_Tensor *readTensor(TF_DataType type, char *text, const char *path) {
  int64_t sizes[kMaxRank];
  int rank = 0;
  size_t bytes = TF_DataTypeSize(type);
  while (*text && rank < kMaxRank)
    bytes *= sizes[rank++] = strtol(text, &text, 10);
  TF_Tensor *tensor = TF_AllocateTensor(type, sizes, rank, bytes);
  FILE *file = fopen(path, "rb");
  require(file && fread(TF_TensorData(tensor), bytes, 1, file) && !fclose(file),
          path);
  return tensor;
}

int main(int argc, char **argv) {
  status = TF_NewStatus();
  int count = (argc - 6) / 4;
  require(argc >= 6 && count <= kMaxInputs, "the arguments");
  TF_SessionOptions *options = TF_NewSessionOptions();
  // A ConfigProto with intra_op_parallelism_threads, and no GPU.
  char config[] = {
      0x10, (char)atoi(argv[2]), 0x0a, 7, 0x0a, 3, 'G', 'P', 'U', 0x10, 0};
  TF_SetConfig(options, config, sizeof config, status);
  TF_Graph *graph = TF_NewGraph();
  const char *tag = "serve";
  TF_Session *session = TF_LoadSessionFromSavedModel(
      options, NULL, argv[1], &tag, 1, graph, NULL, status);
  require(session, argv[1]);

  TF_Output inputs[kMaxInputs],
      output = {TF_GraphOperationByName(graph, argv[4]), 0};
  TF_Tensor *feeds[kMaxInputs], *result = NULL;
  for (int i = 0; i < count; ++i) {
    char **words = argv + 6 + 4 * i;
    inputs[i] = (TF_Output){TF_GraphOperationByName(graph, words[0]), 0};
    feeds[i] = readTensor(atoi(words[1]), words[2], words[3]);
  }

  // The first run compiles, and does not count.
  static double times[kMaxRuns];
  int runs = -1;
  for (double end = 0; runs < kMaxRuns && (runs < 5 || now() < end); ++runs) {
    double start = now();
    TF_DeleteTensor(result);
    TF_SessionRun(session, NULL, inputs, feeds, count, &output, &result, 1,
                  NULL, 0, NULL, status);
    if (runs < 0)
      end = now() + atof(argv[3]) * 1e3;
    else
      times[runs] = now() - start;
    require(result, "a run");
  }
  qsort(times, runs, sizeof *times, compare);
  printf("{\"median_ms\": %.6f}\n", times[runs / 2]);
  FILE *file = fopen(argv[5], "wb");
  require(
      file &&
          fwrite(TF_TensorData(result), TF_TensorByteSize(result), 1, file) &&
          !fclose(file),
      argv[5]);
}
