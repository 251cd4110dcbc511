#include "lib/Api/C/Buffer.h"

#include "lib/Model/Formats/ModelWriter.h"

namespace kiln::c {
namespace {

TF_Buffer copyOf(std::string_view bytes) {
  char *copy = new char[bytes.size()];
  bytes.copy(copy, bytes.size());
  return {copy, bytes.size(),
          [](void *data, size_t) { delete[] static_cast<char *>(data); }};
}

} // namespace

void fill(TF_Buffer *buffer, const google::protobuf::Message &message) {
  if (!buffer || buffer->data)
    refuse("the buffer for the result must be an empty one");
  *buffer = copyOf(formats::encodeProto(message, formats::Encoding::Binary));
}

TF_Buffer *newBuffer(const google::protobuf::Message &message) {
  auto buffer = std::make_unique<TF_Buffer>();
  fill(buffer.get(), message);
  return buffer.release();
}

} // namespace kiln::c

using namespace kiln::c;

TF_Buffer *TF_NewBuffer() { return new TF_Buffer(); }

TF_Buffer *TF_NewBufferFromString(const void *bytes, size_t length) {
  return guard(nullptr, [&] {
    return new TF_Buffer(copyOf({static_cast<const char *>(bytes), length}));
  });
}

void TF_DeleteBuffer(TF_Buffer *buffer) {
  if (buffer && buffer->data_deallocator)
    buffer->data_deallocator(const_cast<void *>(buffer->data), buffer->length);
  delete buffer;
}

TF_Buffer TF_GetBuffer(TF_Buffer *buffer) { return *buffer; }
