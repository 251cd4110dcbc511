// Base64, raw numbers and serialised tensors.

#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Widening.h"
#include "lib/Model/Formats/ProtoParsing.h"
#include "lib/Model/Formats/RawTensor.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Formats/Unicode.h"

#include <array>

namespace kiln::host {
namespace {

constexpr std::string_view kDigits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

std::string encodeBase64(std::string_view bytes, bool pad) {
  std::string text;
  uint32_t bits = 0, count = 0;
  for (uint8_t byte : bytes) {
    bits = bits << 8 | byte;
    for (count += 8; count >= 6;)
      text += kDigits[bits >> (count -= 6) & 63];
  }
  if (count)
    text += kDigits[bits << (6 - count) & 63];
  return text.append(pad ? -text.size() % 4 : 0, '=');
}

std::string decodeBase64(std::string_view text) {
  static constexpr auto kValues = [] {
    std::array<int8_t, 256> values{};
    values.fill(-1);
    for (int8_t value = 0; char digit : kDigits)
      values[digit] = value++;
    return values;
  }();
  if (text.size() % 4 == 0)
    text.remove_suffix(text.ends_with("==") + text.ends_with('='));
  if (text.size() % 4 == 1)
    fail("base64 text cannot have ", text.size(), " digits");
  std::string bytes;
  uint32_t bits = 0, count = 0;
  for (uint8_t digit : text) {
    if (kValues[digit] < 0)
      fail(formats::quote(std::string(1, digit)),
           " is not a digit of web-safe base64");
    bits = bits << 6 | kValues[digit];
    if ((count += 6) >= 8)
      bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

Tensors decodeRaw(const Call &call) {
  std::span<const std::string> texts = call.input(0).values<std::string>();
  DType dtype = call.resultTypes[0];
  size_t length = texts.empty() ? 0 : texts.front().size();
  if (length % sizeOf(dtype) != 0)
    fail(length, " bytes are not a whole number of ", nameOf(dtype),
         " elements");
  std::string bytes;
  for (const std::string &text : texts) {
    if (text.size() != length)
      fail("the strings must have one length, but have ", length, " and ",
           text.size());
    bytes += text;
  }
  if (!call.attributes.flag("little_endian")) {
    size_t unit = sizeOf(dtype) / (isComplex(dtype) ? 2 : 1);
    for (auto at = bytes.begin(); at != bytes.end(); at += unit)
      std::reverse(at, at + unit);
  }
  Shape shape = call.input(0).shape();
  shape.push_back(length / sizeOf(dtype));
  return {formats::tensorFromBytes(dtype, shape, bytes, nullptr)};
}

Tensors serializeTensor(const Call &call) {
  const Tensor &tensor = call.input(0);
  proto::TensorProto message;
  message.set_dtype(static_cast<proto::DataType>(tensor.dtype()));
  proto::TensorShapeProto &shape = *message.mutable_tensor_shape();
  for (int64_t size : tensor.shape())
    shape.add_dim()->set_size(size);
  if (tensor.dtype() == DType::String)
    for (const std::string &text : tensor.values<std::string>())
      message.add_string_val(text);
  else
    message.set_tensor_content(std::string(bytesOf(tensor)));
  if (message.ByteSizeLong() > formats::kMaxProtoSize)
    fail("the tensor is too large for a protocol buffer");
  return {scalarOf(message.SerializeAsString())};
}

Tensors parseTensor(const Call &call) {
  proto::TensorProto message;
  if (!formats::parseBinaryProto(call.scalar<std::string>(0), message))
    fail("the input is not a serialised TensorProto");
  Tensor tensor = formats::toTensor(message, nullptr);
  if (call.attributes.flag("flatten"))
    return {Tensor::wrap(tensor.dtype(), {tensor.size()}, tensor.sharedData())};
  return {tensor};
}

} // namespace

void addBytesCalls(Registry &registry) {
  registry["EncodeBase64"] = [](const Call &call) {
    bool pad = call.attributes.flag("pad");
    return mapStrings(call.input(0), [=](std::string_view bytes) {
      return encodeBase64(bytes, pad);
    });
  };
  registry["DecodeBase64"] = [](const Call &call) {
    return mapStrings(call.input(0), decodeBase64);
  };
  registry["DecodeRaw"] = decodeRaw;
  registry["SerializeTensor"] = serializeTensor;
  registry["ParseTensor"] = parseTensor;
}

} // namespace kiln::host
