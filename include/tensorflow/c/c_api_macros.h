// What the headers of TensorFlow's C API share, and what plug-ins take from
// them.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TF_CAPI_EXPORT __attribute__((visibility("default")))
#define TF_Bool unsigned char
#define TF_OFFSET_OF_END(Type, member)                                         \
  (offsetof(Type, member) + sizeof(((Type *)0)->member))
