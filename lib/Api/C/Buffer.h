// Protobufs on their way in and out.

#pragma once

#include "lib/Api/C/Status.h"
#include "lib/Model/Formats/ProtoParsing.h"
#include "tensorflow/c/tf_buffer.h"

#include <google/protobuf/message.h>

namespace kiln::c {

/// Throws InvalidArgument unless `buffer` is empty.
void fill(TF_Buffer *buffer, const google::protobuf::Message &message);
TF_Buffer *newBuffer(const google::protobuf::Message &message);

template <typename Message> Message parse(const void *bytes, size_t length) {
  Message message;
  if (!formats::parseBinaryProto({static_cast<const char *>(bytes), length},
                                 message))
    refuse("the bytes are not a binary " + Message::descriptor()->name());
  return message;
}

/// A null buffer is an empty one.
template <typename Message> Message parse(const TF_Buffer *buffer) {
  return buffer ? parse<Message>(buffer->data, buffer->length) : Message();
}

} // namespace kiln::c
