// Statuses, buffers and the sizes of data types.
#include "check.h"

#include <errno.h>

static void checkCodes(void) {
  TF_Status *s = TF_NewStatus();
  printStatus("new status", s);
  for (int code = TF_UNAUTHENTICATED; code >= TF_OK; --code) {
    TF_SetStatus(s, (TF_Code)code, "reason");
    printStatus("set", s);
  }
  TF_SetStatus(s, TF_INTERNAL, "");
  printStatus("error without text", s);
  char text[] = "a passing thought";
  TF_SetStatus(s, TF_ABORTED, text);
  text[0] = 'X';
  printBool("message is copied",
            strcmp(TF_Message(s), "a passing thought") == 0);
  TF_DeleteStatus(s);
  TF_DeleteStatus(NULL);
}

static void collectPayload(const char *key, const char *value, void *names) {
  snprintf(nextName(names), maxText, "%s=%s", key, value);
}

static void printPayloads(const char *label, const TF_Status *s) {
  Names names = {0};
  TF_ForEachPayload(s, collectPayload, &names);
  printSorted(label, &names);
}

static void checkPayloads(void) {
  TF_Status *s = TF_NewStatus();
  TF_SetPayload(s, "lost", "1");
  printPayloads("payloads of an OK status", s);
  TF_SetStatus(s, TF_NOT_FOUND, "reason");
  printPayloads("payloads of a fresh error", s);
  TF_SetPayload(s, "zone", "north");
  TF_SetPayload(s, "attempt", "1");
  TF_SetPayload(s, "blank", "");
  printPayloads("three payloads", s);
  TF_SetPayload(s, "attempt", "2");
  printPayloads("one replaced", s);
  printStatus("status with payloads", s);
  TF_SetStatus(s, TF_NOT_FOUND, "another");
  printPayloads("payloads after another error", s);
  TF_SetPayload(s, "zone", "south");
  TF_SetStatus(s, TF_OK, "");
  printPayloads("payloads after OK", s);
  TF_DeleteStatus(s);
}

static void checkIoErrors(void) {
  for (int number = 0; number <= EHWPOISON + 1; ++number) {
    char label[maxText];
    snprintf(label, sizeof label, "errno %d", number);
    TF_SetStatusFromIOError(status, number, "weights.bin");
    printStatus(label, status);
  }
  TF_SetStatusFromIOError(status, ENOENT, "weights.bin");
  printBool("context is kept", strstr(TF_Message(status), "weights.bin"));
}

static void checkSuccessClearsError(void) {
  TF_Graph *graph = TF_NewGraph();
  TF_SetStatus(status, TF_DATA_LOSS, "stale");
  TF_FinishOperation(TF_NewOperation(graph, "NoOp", "idle"), status);
  report("success after an error");
  TF_DeleteGraph(graph);
}

static void releaseBuffer(void *data, size_t length) {
  printBytes("buffer released", data, length);
  free(data);
}

static void checkBuffers(void) {
  TF_Buffer *buffer = TF_NewBuffer();
  printBool("new buffer is empty",
            !buffer->data && !buffer->length && !buffer->data_deallocator);
  buffer->data = memcpy(malloc(4), "mine", 4);
  buffer->length = 4;
  buffer->data_deallocator = releaseBuffer;
  TF_DeleteBuffer(buffer);

  buffer = TF_NewBuffer();
  buffer->data = "borrowed";
  buffer->length = 8;
  TF_DeleteBuffer(buffer);

  char text[] = "ab\0cd";
  buffer = TF_NewBufferFromString(text, 5);
  text[0] = 'X';
  TF_Buffer view = TF_GetBuffer(buffer);
  printBytes("copied buffer", view.data, view.length);
  printBool("view shares the data", view.data == buffer->data);
  printBool("copy has a deallocator", view.data_deallocator);
  TF_DeleteBuffer(buffer);

  buffer = TF_NewBufferFromString("", 0);
  printInt("length of an empty copy", buffer->length);
  TF_DeleteBuffer(buffer);
  TF_DeleteBuffer(NULL);
}

static void checkTypeSizes(void) {
  for (int type = TF_FLOAT; type <= TF_UINT4; ++type)
    printf("size of type %d: %zu\n", type, TF_DataTypeSize((TF_DataType)type));
}

int main(void) {
  beginProgram();
  printBool("has a version", *TF_Version());
  checkCodes();
  checkPayloads();
  checkIoErrors();
  checkSuccessClearsError();
  checkBuffers();
  checkTypeSizes();
  return endProgram();
}
