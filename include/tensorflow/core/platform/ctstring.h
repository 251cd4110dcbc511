// The element of a string tensor, on a little-endian machine. Programs have its
// functions inlined, so the layout is TensorFlow's, and a long string's memory
// is `malloc`'s.

#pragma once

#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef enum TF_TString_Type {
  /// The characters are in the struct.
  TF_TSTR_SMALL,
  /// They are on the heap, and are the string's own.
  TF_TSTR_LARGE,
  /// They are at some distance from the struct.
  TF_TSTR_OFFSET,
  /// They are somebody else's.
  TF_TSTR_VIEW,
  TF_TSTR_TYPE_MASK = 3,
} TF_TString_Type;

enum { TF_TString_SmallCapacity = 22 };

/// Each `size` is four times the length, plus the type.
typedef struct TF_TString {
  union {
    struct {
      uint8_t size;
      char str[TF_TString_SmallCapacity + 1];
    } smll;
    struct {
      size_t size, cap;
      char *ptr;
    } large;
    struct {
      uint32_t size, offset, count;
    } offset;
    struct {
      size_t size;
      const char *ptr;
    } view;
  } u;
} TF_TString;

static inline void TF_TString_Init(TF_TString *text) {
  memset(text, 0, sizeof *text);
}

static inline TF_TString_Type TF_TString_GetType(const TF_TString *text) {
  return (TF_TString_Type)(text->u.smll.size & TF_TSTR_TYPE_MASK);
}

static inline size_t TF_TString_GetSize(const TF_TString *text) {
  TF_TString_Type type = TF_TString_GetType(text);
  return (type == TF_TSTR_SMALL    ? text->u.smll.size
          : type == TF_TSTR_OFFSET ? text->u.offset.size
                                   : text->u.large.size) /
         4;
}

static inline size_t TF_TString_GetCapacity(const TF_TString *text) {
  TF_TString_Type type = TF_TString_GetType(text);
  return type == TF_TSTR_LARGE   ? text->u.large.cap
         : type == TF_TSTR_SMALL ? (size_t)TF_TString_SmallCapacity
                                 : 0;
}

static inline const char *TF_TString_GetDataPointer(const TF_TString *text) {
  TF_TString_Type type = TF_TString_GetType(text);
  if (type == TF_TSTR_OFFSET)
    return (const char *)text + text->u.offset.offset;
  return type == TF_TSTR_SMALL   ? text->u.smll.str
         : type == TF_TSTR_LARGE ? text->u.large.ptr
                                 : text->u.view.ptr;
}

static inline void TF_TString_Dealloc(TF_TString *text) {
  if (TF_TString_GetType(text) != TF_TSTR_LARGE)
    return;
  free(text->u.large.ptr);
  TF_TString_Init(text);
}

/// Gives `text` memory of its own for `room` characters, and keeps the first
/// `kept`.
static inline void tfkiln_rehouse(TF_TString *text, size_t room, size_t kept) {
  TF_TString moved;
  char *characters = moved.u.smll.str;
  TF_TString_Init(&moved);
  if (room <= TF_TString_SmallCapacity) {
    moved.u.smll.size = (uint8_t)(kept * 4);
  } else {
    moved.u.large.size = kept * 4 + TF_TSTR_LARGE;
    moved.u.large.cap = room | 15;
    characters = moved.u.large.ptr = (char *)malloc(moved.u.large.cap + 1);
  }
  if (kept)
    memcpy(characters, TF_TString_GetDataPointer(text), kept);
  characters[kept] = 0;
  TF_TString_Dealloc(text);
  *text = moved;
}

static inline void TF_TString_Reserve(TF_TString *text, size_t room) {
  size_t size = TF_TString_GetSize(text);
  if (room > TF_TString_SmallCapacity && room > TF_TString_GetCapacity(text))
    tfkiln_rehouse(text, room > size ? room : size, size);
}

static inline void TF_TString_ReserveAmortized(TF_TString *text, size_t room) {
  size_t doubled = 2 * TF_TString_GetCapacity(text);
  if (room > doubled / 2)
    TF_TString_Reserve(text, room > doubled ? room : doubled);
}

/// Returns the characters, which may then be written.
static inline char *TF_TString_ResizeUninitialized(TF_TString *text,
                                                   size_t size) {
  size_t before = TF_TString_GetSize(text), room = TF_TString_GetCapacity(text);
  size_t kept = size < before ? size : before;
  if (size <= TF_TString_SmallCapacity) {
    tfkiln_rehouse(text, size, kept);
    text->u.smll.size = (uint8_t)(size * 4);
    text->u.smll.str[size] = 0;
    return text->u.smll.str;
  }
  if (size > room)
    tfkiln_rehouse(text, size, kept);
  else if (size < before && size < room / 2)
    tfkiln_rehouse(text, room / 2, kept);
  text->u.large.size = size * 4 + TF_TSTR_LARGE;
  text->u.large.ptr[size] = 0;
  return text->u.large.ptr;
}

static inline char *TF_TString_Resize(TF_TString *text, size_t size,
                                      char filler) {
  size_t i = TF_TString_GetSize(text);
  char *characters = TF_TString_ResizeUninitialized(text, size);
  for (; i < size; ++i)
    characters[i] = filler;
  return characters;
}

static inline char *TF_TString_GetMutableDataPointer(TF_TString *text) {
  if (!TF_TString_GetCapacity(text))
    tfkiln_rehouse(text, TF_TString_GetSize(text), TF_TString_GetSize(text));
  return TF_TString_GetType(text) == TF_TSTR_SMALL ? text->u.smll.str
                                                   : text->u.large.ptr;
}

static inline void TF_TString_Copy(TF_TString *text, const char *from,
                                   size_t size) {
  char *characters = TF_TString_ResizeUninitialized(text, size);
  if (size)
    memcpy(characters, from, size);
}

static inline void TF_TString_AssignView(TF_TString *text, const char *from,
                                         size_t size) {
  TF_TString_Dealloc(text);
  text->u.view.ptr = from;
  text->u.view.size = size * 4 + TF_TSTR_VIEW;
}

static inline void TF_TString_AppendN(TF_TString *text, const char *from,
                                      size_t size) {
  size_t end = TF_TString_GetSize(text);
  if (size) {
    TF_TString_ReserveAmortized(text, end + size);
    memcpy(TF_TString_ResizeUninitialized(text, end + size) + end, from, size);
  }
}

static inline void TF_TString_Append(TF_TString *text, const TF_TString *from) {
  TF_TString_AppendN(text, TF_TString_GetDataPointer(from),
                     TF_TString_GetSize(from));
}

/// Copies characters that are `from`'s own, and takes a view of any others.
static inline void TF_TString_Assign(TF_TString *text, const TF_TString *from) {
  if (text == from)
    return;
  TF_TString_Dealloc(text);
  if (TF_TString_GetCapacity(from))
    TF_TString_Copy(text, TF_TString_GetDataPointer(from),
                    TF_TString_GetSize(from));
  else
    TF_TString_AssignView(text, TF_TString_GetDataPointer(from),
                          TF_TString_GetSize(from));
}

static inline void TF_TString_Move(TF_TString *text, TF_TString *from) {
  if (text != from && TF_TString_GetType(from) == TF_TSTR_LARGE) {
    TF_TString_Dealloc(text);
    *text = *from;
    TF_TString_Init(from);
  } else {
    TF_TString_Assign(text, from);
  }
}
