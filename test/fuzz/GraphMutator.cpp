// Changing bytes mostly breaks a graph's syntax. This changes one field of a
// parsed graph instead, so that the importer and the lowerings see the result.

#include "lib/Model/Formats/ProtoParsing.h"
#include "lib/Model/Formats/proto/graph.pb.h"

#include <cstring>
#include <random>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

namespace kiln::fuzzing {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

class Mutator {
public:
  explicit Mutator(unsigned seed) : random(seed) {}

  void mutate(proto::GraphDef &graph) {
    for (proto::NodeDef &node : *graph.mutable_node())
      nodes.push_back(&node);
    for (auto &function : *graph.mutable_library()->mutable_function())
      for (proto::NodeDef &node : *function.mutable_node_def())
        nodes.push_back(&node);
    proto::NodeDef &node = *pick(nodes), &other = *pick(nodes);
    if (random() % 4 && !node.attr().empty())
      return change(
          std::next(node.mutable_attr()->begin(), random() % node.attr_size())
              ->second);
    if (node.input().empty() || random() % 4 == 0)
      return node.set_op(other.op());
    if (random() % 8 == 0)
      return node.mutable_input()->RemoveLast();
    (random() % 8 ? *node.mutable_input(random() % node.input_size())
                  : *node.add_input()) = other.name();
  }

private:
  template <typename T> T pick(const std::vector<T> &choices) {
    return choices[random() % choices.size()];
  }

  int64_t number() {
    return random() % 2
               ? static_cast<int64_t>(random() % 9) - 3
               : pick<int64_t>({0, 255, 1 << 16, INT32_MAX, INT32_MIN,
                                int64_t{1} << 40, INT64_MAX, INT64_MIN});
  }

  void change(Message &message) {
    const google::protobuf::Reflection &of = *message.GetReflection();
    std::vector<const FieldDescriptor *> fields;
    of.ListFields(message, &fields);
    if (fields.empty() || random() % 16 == 0)
      fields = {message.GetDescriptor()->field(
          random() % message.GetDescriptor()->field_count())};
    const FieldDescriptor *field = pick(fields);
    if (!field->is_repeated())
      return changeSingle(message, field);
    int size = of.FieldSize(message, field);
    if (size && random() % 6 == 0)
      return of.RemoveLast(&message, field);
    int at = size && random() % 6 ? static_cast<int>(random() % size) : -1;
    if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE)
      change(at < 0 ? *of.AddMessage(&message, field)
                    : *of.MutableRepeatedMessage(&message, field, at));
    else if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT64)
      at < 0 ? of.AddInt64(&message, field, number())
             : of.SetRepeatedInt64(&message, field, at, number());
    else if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT32)
      at < 0 ? of.AddInt32(&message, field, number())
             : of.SetRepeatedInt32(&message, field, at, number());
  }

  void changeSingle(Message &message, const FieldDescriptor *field) {
    const google::protobuf::Reflection &of = *message.GetReflection();
    switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return change(*of.MutableMessage(&message, field));
    case FieldDescriptor::CPPTYPE_INT64:
      return of.SetInt64(&message, field, number());
    case FieldDescriptor::CPPTYPE_BOOL:
      return of.SetBool(&message, field, !of.GetBool(message, field));
    case FieldDescriptor::CPPTYPE_ENUM:
      return of.SetEnumValue(&message, field, random() % 24);
    case FieldDescriptor::CPPTYPE_STRING: {
      // The integers of a tensor are in its bytes.
      std::string bytes = of.GetString(message, field);
      if (auto word = static_cast<int32_t>(number());
          bytes.size() >= sizeof(word))
        std::memcpy(
            &bytes[random() % (bytes.size() / sizeof(word)) * sizeof(word)],
            &word, sizeof(word));
      return of.SetString(&message, field, bytes);
    }
    default:
      return of.ClearField(&message, field);
    }
  }

  std::minstd_rand random;
  std::vector<proto::NodeDef *> nodes;
};

} // namespace
} // namespace kiln::fuzzing

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t capacity, unsigned seed) {
  kiln::proto::GraphDef graph;
  if (seed % 8 == 0 ||
      !kiln::formats::parseBinaryProto({reinterpret_cast<char *>(data), size},
                                       graph) ||
      graph.node().empty())
    return LLVMFuzzerMutate(data, size, capacity);
  kiln::fuzzing::Mutator(seed).mutate(graph);
  return graph.SerializeToArray(data, static_cast<int>(capacity))
             ? graph.ByteSizeLong()
             : size;
}
