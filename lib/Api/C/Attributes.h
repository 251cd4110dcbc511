// Attributes in the forms that C gives and takes them. Graphs, eager ops and
// kernels all have the same ones.

#pragma once

#include "lib/Api/C/Buffer.h"
#include "lib/Api/C/Schema.h"
#include "lib/Api/C/Tensor.h"
#include "tensorflow/c/c_api.h"

namespace kiln::c {

struct Bytes {
  const void *data;
  size_t length;
};
/// A negative rank is unknown.
struct Sizes {
  const int64_t *sizes;
  int rank;
};
template <typename Message> struct Encoded {
  const void *data;
  size_t length;
};
struct FunctionNamed {
  std::string name;
};

// clang-format off
inline void store(proto::AttrValue &to, int64_t x) { to.set_i(x); }
inline void store(proto::AttrValue &to, float x) { to.set_f(x); }
inline void store(proto::AttrValue &to, unsigned char x) { to.set_b(x); }
inline void store(proto::AttrValue &to, TF_DataType x) { to.set_type(fromC(x)); }
inline void store(proto::AttrValue &to, Bytes x) { to.set_s(static_cast<const char *>(x.data), x.length); }
inline void store(proto::AttrValue &to, const TF_Tensor *x) { *to.mutable_tensor() = toProto(x); }
inline void store(proto::AttrValue &to, const proto::TensorShapeProto &x) { *to.mutable_shape() = x; }
inline void store(proto::AttrValue &to, const FunctionNamed &x) { to.mutable_func()->set_name(x.name); }
inline void store(proto::AttrValue &to, const proto::AttrValue &x) { to = x; }
// clang-format on
void store(proto::AttrValue &to, Sizes x);
template <typename Message>
void store(proto::AttrValue &to, Encoded<Message> x) {
  store(to, parse<Message>(x.data, x.length));
}

/// Moves `item` to the end of `list`.
void append(proto::AttrValue::ListValue &list, proto::AttrValue item);

/// A list, whose item `i` is `item(i)`.
template <typename Item> struct ListOf {
  int count;
  Item item;
};
template <typename Item> ListOf(int, Item) -> ListOf<Item>;

template <typename T> auto listOf(const T *items, int count) {
  return ListOf{count, [=](int i) { return items[i]; }};
}
inline auto listOf(const void *const *items, const size_t *lengths, int count) {
  return ListOf{count, [=](int i) { return Bytes{items[i], lengths[i]}; }};
}
inline auto listOf(const int64_t *const *sizes, const int *ranks, int count) {
  return ListOf{count, [=](int i) { return Sizes{sizes[i], ranks[i]}; }};
}

template <typename Item>
void store(proto::AttrValue &to, const ListOf<Item> &list) {
  proto::AttrValue::ListValue &items = *to.mutable_list();
  for (int i = 0; i < list.count; ++i) {
    proto::AttrValue item;
    store(item, list.item(i));
    append(items, std::move(item));
  }
}

/// Reads one attribute of a node. A method throws InvalidArgument if that is of
/// another kind.
class AttrReader {
public:
  /// `schema` may be null. Throws `absent` if the node has no such attribute.
  AttrReader(const proto::OpDef *schema, const proto::NodeDef &node,
             const char *name, Code absent = Code::InvalidArgument);

  TF_AttrMetadata metadata() const;
  const proto::AttrValue &as(tf::AttrDef::Kind kind) const;

  /// These two serve numbers, flags, dtypes and tensors.
  template <typename T> void read(T *to) const {
    convert(as(kindsOf(to).first), *to);
  }
  template <typename T> void readList(T *to, int room) const {
    for (auto [i, item] : llvm::enumerate(items(kindsOf(to).second, room)))
      convert(item, to[i]);
  }

  void readString(void *bytes, size_t room) const;
  void readStrings(void **to, size_t *lengths, int room, void *storage,
                   size_t storageSize) const;

  const proto::AttrValue &value;

private:
  using Kind = tf::AttrDef::Kind;
  using Kinds = std::pair<Kind, Kind>;

  // clang-format off
  static Kinds kindsOf(int32_t *) { return {Kind::Int, Kind::IntList}; }
  static Kinds kindsOf(int64_t *) { return {Kind::Int, Kind::IntList}; }
  static Kinds kindsOf(float *) { return {Kind::Float, Kind::FloatList}; }
  static Kinds kindsOf(unsigned char *) { return {Kind::Bool, Kind::BoolList}; }
  static Kinds kindsOf(TF_DataType *) { return {Kind::Type, Kind::TypeList}; }
  static Kinds kindsOf(TF_Tensor **) { return {Kind::Tensor, Kind::TensorList}; }

  static void convert(const proto::AttrValue &x, int64_t &to) { to = x.i(); }
  static void convert(const proto::AttrValue &x, float &to) { to = x.f(); }
  static void convert(const proto::AttrValue &x, unsigned char &to) { to = x.b(); }
  static void convert(const proto::AttrValue &x, TF_DataType &to) { to = toC(x.type()); }
  static void convert(const proto::AttrValue &x, TF_Tensor *&to) { to = new TF_Tensor(toC(x.tensor())); }
  // clang-format on
  void convert(const proto::AttrValue &x, int32_t &to) const;
  /// The first `room` items of a list.
  std::vector<proto::AttrValue> items(Kind kind, int room) const;

  const std::string name;
  /// Null if it is not declared.
  const proto::OpDef::AttrDef *declared;
};

} // namespace kiln::c
