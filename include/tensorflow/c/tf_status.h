// How a call went. A function that takes a status sets it, also when it
// succeeds.

#pragma once

#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum TF_Code {
  TF_OK,
  TF_CANCELLED,
  TF_UNKNOWN,
  TF_INVALID_ARGUMENT,
  TF_DEADLINE_EXCEEDED,
  TF_NOT_FOUND,
  TF_ALREADY_EXISTS,
  TF_PERMISSION_DENIED,
  TF_RESOURCE_EXHAUSTED,
  TF_FAILED_PRECONDITION,
  TF_ABORTED,
  TF_OUT_OF_RANGE,
  TF_UNIMPLEMENTED,
  TF_INTERNAL,
  TF_UNAVAILABLE,
  TF_DATA_LOSS,
  TF_UNAUTHENTICATED,
} TF_Code;

typedef struct TF_Status TF_Status;

TF_Status *TF_NewStatus(void);
void TF_DeleteStatus(TF_Status *status);

TF_Code TF_GetCode(const TF_Status *status);
/// It lasts until the status is next set.
const char *TF_Message(const TF_Status *status);

void TF_SetStatus(TF_Status *status, TF_Code code, const char *message);
/// `number` is a value of `errno`.
void TF_SetStatusFromIOError(TF_Status *status, int number,
                             const char *context);

/// Only a failure keeps payloads.
void TF_SetPayload(TF_Status *status, const char *key, const char *value);
typedef void (*TF_PayloadVisitor)(const char *key, const char *value,
                                  void *capture);
void TF_ForEachPayload(const TF_Status *status, TF_PayloadVisitor visit,
                       void *capture);

#ifdef __cplusplus
}
#endif
