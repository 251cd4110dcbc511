#include "tensorflow/c/tf_tstring.h"

void TF_StringInit(TF_TString *text) { TF_TString_Init(text); }
void TF_StringDealloc(TF_TString *text) { TF_TString_Dealloc(text); }

void TF_StringCopy(TF_TString *text, const char *from, size_t size) {
  TF_TString_Copy(text, from, size);
}

void TF_StringAssignView(TF_TString *text, const char *from, size_t size) {
  TF_TString_AssignView(text, from, size);
}

TF_TString_Type TF_StringGetType(const TF_TString *text) {
  return TF_TString_GetType(text);
}

const char *TF_StringGetDataPointer(const TF_TString *text) {
  return TF_TString_GetDataPointer(text);
}

size_t TF_StringGetSize(const TF_TString *text) {
  return TF_TString_GetSize(text);
}

size_t TF_StringGetCapacity(const TF_TString *text) {
  return TF_TString_GetCapacity(text);
}
