#include "lib/Model/Formats/TensorProto.h"

#include "lib/Model/Formats/ProtoParsing.h"
#include "test/unit/Formats/FormatsTest.h"

namespace kiln::formats {
namespace {

proto::TensorProto vectorProto(const std::string &dtype, int64_t size,
                               const std::string &values) {
  proto::TensorProto message;
  EXPECT_EQ(parseTextProto("dtype: DT_" + dtype + " " + values, message),
            std::nullopt);
  message.mutable_tensor_shape()->add_dim()->set_size(size);
  return message;
}

std::string decode(const std::string &dtype, int64_t size,
                   const std::string &values) {
  return abridge(toTensor(vectorProto(dtype, size, values), nullptr));
}

TEST(TensorProto, ReadsEachTypedField) {
  EXPECT_EQ(decode("FLOAT", 2, "float_val: [1.5, -inf]"), "[1.5, -inf]");
  EXPECT_EQ(decode("DOUBLE", 1, "double_val: 1e300"), "[1e+300]");
  EXPECT_EQ(decode("HALF", 1, "half_val: 0x3e00"), "[1.5]");
  EXPECT_EQ(decode("BFLOAT16", 1, "half_val: 0xc020"), "[-2.5]");
  EXPECT_EQ(decode("BOOL", 2, "bool_val: [true, false]"), "[true, false]");
  for (const char *dtype : {"INT8", "INT16", "INT32"})
    EXPECT_EQ(decode(dtype, 2, "int_val: [-128, 7]"), "[-128, 7]");
  for (const char *dtype : {"UINT8", "UINT16"})
    EXPECT_EQ(decode(dtype, 2, "int_val: [255, 7]"), "[255, 7]");
  EXPECT_EQ(decode("INT64", 1, "int64_val: -5000000000"), "[-5000000000]");
  EXPECT_EQ(decode("UINT32", 1, "uint32_val: 4000000000"), "[4000000000]");
  EXPECT_EQ(decode("UINT64", 1, "uint64_val: 5000000000"), "[5000000000]");
  EXPECT_EQ(decode("COMPLEX64", 2, "scomplex_val: [1, 2]"), "[1+2j, 1+2j]");
  EXPECT_EQ(decode("COMPLEX128", 1, "dcomplex_val: [1, -2]"), "[1-2j]");
  EXPECT_EQ(decode("STRING", 2, "string_val: 'a'"), R"(["a", "a"])");
}

TEST(TensorProto, FillsAsTensorFlowDoes) {
  EXPECT_EQ(decode("INT32", 4, "int_val: [1, 2]"), "[1, 2, 2, 2]");
  EXPECT_EQ(decode("INT32", 2, ""), "[0, 0]");
  EXPECT_EQ(decode("INT32", 1, "int_val: [1, 2]"), "[1]");
  EXPECT_EQ(decode("INT32", 0, "int_val: 1"), "[]");
}

TEST(TensorProto, SharesContentWithItsOwner) {
  auto message =
      std::make_shared<proto::TensorProto>(vectorProto("FLOAT", 5, ""));
  message->set_tensor_content(bytesOf<float>({1, 2, 3, 4, 5}));
  const void *content = message->tensor_content().data();
  Tensor tensor = toTensor(*message, message);
  EXPECT_EQ(tensor.data(), content);
  EXPECT_NE(toTensor(*message, nullptr).data(), content);
  std::weak_ptr<proto::TensorProto> watcher = std::exchange(message, nullptr);
  EXPECT_FALSE(watcher.expired());
  EXPECT_EQ(show(tensor), "float32[5] [1, 2, 3, 4, 5]");
}

TEST(TensorProto, DecodesStringAndBoolContent) {
  EXPECT_EQ(decode("STRING", 2, R"(tensor_content: '\2\1xyz')"),
            R"(["xy", "z"])");
  Tensor bools =
      toTensor(vectorProto("BOOL", 2, R"(tensor_content: '\0\2')"), nullptr);
  EXPECT_EQ(static_cast<const char *>(bools.data())[1], 1);
}

TEST(TensorProto, RefusesBadTensors) {
  constexpr int64_t kHuge = int64_t{1} << 50;
  EXPECT_ERROR(decode("FLOAT", 2, "tensor_content: 'abcde'"), DataLoss,
               "float32[2]", "8 bytes", "has 5");
  EXPECT_ERROR(decode("STRING", 1, R"(tensor_content: '\7x')"), DataLoss,
               "lengths");
  EXPECT_ERROR(decode("STRING", kHuge, "tensor_content: 'x'"), DataLoss,
               "lengths");
  EXPECT_ERROR(decode("STRING", kHuge, ""), ResourceExhausted, "memory");
  EXPECT_ERROR(decode("FLOAT", -1, ""), InvalidArgument, "[?]");
  EXPECT_ERROR(decode("VARIANT", 1, ""), Unimplemented, "DT_VARIANT");
}

TEST(TensorProto, ReadsPartialShapes) {
  proto::TensorShapeProto shape;
  EXPECT_EQ(toShape(shape), Shape{});
  shape.add_dim()->set_size(-1);
  shape.add_dim()->set_size(3);
  EXPECT_EQ(toShape(shape), (Shape{-1, 3}));
  shape.add_dim()->set_size(-2);
  EXPECT_ERROR(toShape(shape), InvalidArgument, "-2");
  shape.set_unknown_rank(true);
  EXPECT_EQ(toShape(shape), std::nullopt);
}

} // namespace
} // namespace kiln::formats
