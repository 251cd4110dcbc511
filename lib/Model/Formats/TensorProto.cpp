#include "lib/Model/Formats/TensorProto.h"

#include "kiln/Error.h"
#include "lib/Model/Formats/Elements.h"
#include "lib/Model/Formats/RawTensor.h"

namespace kiln::formats {
namespace {

/// The field that holds elements of type `T`.
template <typename T> const auto &fieldFor(const proto::TensorProto &message) {
  if constexpr (std::same_as<T, float>)
    return message.float_val();
  else if constexpr (std::same_as<T, double>)
    return message.double_val();
  else if constexpr (Half<T>)
    return message.half_val();
  else if constexpr (std::same_as<T, bool>)
    return message.bool_val();
  else if constexpr (std::same_as<T, int64_t>)
    return message.int64_val();
  else if constexpr (std::same_as<T, uint32_t>)
    return message.uint32_val();
  else if constexpr (std::same_as<T, uint64_t>)
    return message.uint64_val();
  else if constexpr (std::same_as<T, std::complex<float>>)
    return message.scomplex_val();
  else if constexpr (std::same_as<T, std::complex<double>>)
    return message.dcomplex_val();
  else if constexpr (std::same_as<T, std::string>)
    return message.string_val();
  else
    return message.int_val();
}

template <typename T>
Tensor fromTypedField(const proto::TensorProto &message, const Shape &shape) {
  const auto &field = fieldFor<T>(message);
  int64_t count = elementCount(shape);
  // As in TensorFlow, surplus values are ignored.
  int given = std::min<int64_t>(field.size() / (Complex<T> ? 2 : 1), count);
  expectFitsInMemory(count, sizeof(T));
  if constexpr (std::same_as<T, std::string>)
    if (given)
      expectFitsInMemory(count - given, sizeof(T) + field[given - 1].size());

  Tensor tensor(dtypeOf<T>(), shape);
  std::span<T> values = tensor.mutableValues<T>();
  for (int i = 0; i < given; ++i) {
    if constexpr (Complex<T>)
      values[i] = {field[2 * i], field[2 * i + 1]};
    else if constexpr (Half<T>)
      values[i] = {static_cast<uint16_t>(field[i])};
    else
      values[i] = static_cast<T>(field[i]);
  }
  if (given)
    std::fill(values.begin() + given, values.end(), values[given - 1]);
  return tensor;
}

} // namespace

Tensor toTensor(const proto::TensorProto &message,
                std::shared_ptr<const void> owner) {
  DType dtype = toDType(message.dtype());
  std::optional<Shape> shape = toShape(message.tensor_shape());
  if (!shape)
    throw Error(Code::InvalidArgument,
                "a constant tensor cannot have an unknown rank");
  int64_t count = elementCount(*shape);

  std::string_view content = message.tensor_content();
  if (content.empty() || count == 0)
    return visitDType(dtype, [&]<typename T>() {
      return fromTypedField<T>(message, *shape);
    });
  if (dtype != DType::String)
    return tensorFromBytes(dtype, *shape, content, std::move(owner));
  std::vector<uint64_t> lengths = takeStringLengths(content, count);
  return tensorFromStrings(*shape, lengths, content);
}

proto::TensorProto toProto(const Tensor &tensor) {
  proto::TensorProto message;
  message.set_dtype(toProto(tensor.dtype()));
  *message.mutable_tensor_shape() = toProto(tensor.shape());
  if (tensor.dtype() == DType::String)
    for (const std::string &element : tensor.values<std::string>())
      message.add_string_val(element);
  else if (tensor.size())
    message.set_tensor_content(tensor.data(), tensor.byteSize());
  return message;
}

proto::TensorShapeProto toProto(const std::optional<Shape> &shape) {
  proto::TensorShapeProto message;
  message.set_unknown_rank(!shape);
  for (int64_t size : shape.value_or(Shape()))
    message.add_dim()->set_size(size);
  return message;
}

proto::NodeDef constantNode(const std::string &name, proto::TensorProto value) {
  proto::NodeDef node;
  node.set_name(name);
  node.set_op("Const");
  (*node.mutable_attr())["dtype"].set_type(value.dtype());
  *(*node.mutable_attr())["value"].mutable_tensor() = std::move(value);
  return node;
}

std::optional<Shape> toShape(const proto::TensorShapeProto &message) {
  if (message.unknown_rank())
    return std::nullopt;
  if (message.dim_size() > kMaxRank)
    throw Error(Code::InvalidArgument, "a shape has " +
                                           std::to_string(message.dim_size()) +
                                           " dimensions, but the limit is " +
                                           std::to_string(kMaxRank));
  Shape shape;
  for (const proto::TensorShapeProto::Dim &dim : message.dim()) {
    if (dim.size() < -1)
      throw Error(Code::InvalidArgument,
                  "a shape has the size " + std::to_string(dim.size()) +
                      "; a size is at least 0, or -1 if unknown");
    shape.push_back(dim.size());
  }
  return shape;
}

std::optional<DType> findDType(proto::DataType type) {
  // A quantised tensor is its integers; the range is always another tensor.
  constexpr std::pair<proto::DataType, DType> kQuantized[] = {
      {proto::DT_QINT8, DType::Int8},
      {proto::DT_QUINT8, DType::UInt8},
      {proto::DT_QINT16, DType::Int16},
      {proto::DT_QUINT16, DType::UInt16},
      {proto::DT_QINT32, DType::Int32}};
  for (auto [quantized, integer] : kQuantized)
    if (type == quantized)
      return integer;
  return dtypeFromNumber(type);
}

DType toDType(proto::DataType type) {
  if (std::optional<DType> dtype = findDType(type))
    return *dtype;
  if (type == proto::DT_INVALID)
    throw Error(Code::InvalidArgument, "the tensor has no dtype");
  std::string name = proto::DataType_IsValid(type) ? proto::DataType_Name(type)
                                                   : std::to_string(type);
  throw Error(Code::Unimplemented,
              "tensors of dtype " + name + " are not supported");
}

} // namespace kiln::formats
