#include "lib/Model/Formats/ObjectIndex.h"

#include "kiln/Error.h"
#include "lib/Model/Formats/ProtoParsing.h"
#include "lib/Model/Formats/proto/objects.pb.h"

#include <set>

namespace kiln {
namespace {

constexpr const char *kValueAttribute = "VARIABLE_VALUE";
constexpr std::string_view kValueSuffix = "/.ATTRIBUTES/VARIABLE_VALUE";
constexpr std::string_view kSlotInfix = "/.OPTIMIZER_SLOT/";

using Names = std::vector<std::string>;

/// In a key, ".." stands for a dot and ".S" for a slash.
Names splitPath(std::string_view path, bool isEscaped) {
  Names names(1);
  for (size_t i = 0; i < path.size(); ++i)
    if (path[i] == '/')
      names.emplace_back();
    else if (isEscaped && path[i] == '.' && i + 1 < path.size())
      names.back() += path[++i] == 'S' ? '/' : path[i];
    else
      names.back() += path[i];
  return names;
}

/// "VARIABLE/.OPTIMIZER_SLOT/OPTIMISER/SLOT", or only its first part.
struct KeyPath {
  Names variable, optimizer;
  std::optional<std::string> slot;
};

std::optional<KeyPath> parseKey(std::string_view key) {
  if (!key.ends_with(kValueSuffix))
    return std::nullopt;
  key.remove_suffix(kValueSuffix.size());
  size_t infix = key.find(kSlotInfix);
  KeyPath path{splitPath(key.substr(0, infix), true)};
  if (infix != key.npos) {
    path.optimizer = splitPath(key.substr(infix + kSlotInfix.size()), true);
    path.slot = path.optimizer.back();
    path.optimizer.pop_back();
  }
  return path;
}

template <typename Step> int follow(const Names &names, Step step) {
  int object = 0;
  for (const std::string &name : names)
    object = step(object, name);
  return object;
}

} // namespace

Tensor encodeObjectGraph(const ObjectGraph &objects) {
  proto::TrackableObjectGraph stored;
  for (const SavedObject &object : objects) {
    proto::TrackableObjectGraph::Object &node = *stored.add_nodes();
    for (const auto &[name, number] : object.children) {
      auto &child = *node.add_children();
      child.set_local_name(name);
      child.set_node_id(number);
    }
    if (!object.key.empty()) {
      auto &attribute = *node.add_attributes();
      attribute.set_name(kValueAttribute);
      attribute.set_checkpoint_key(object.key);
    }
  }
  return Tensor::of<std::string>({}, {stored.SerializeAsString()});
}

namespace formats {

ObjectIndex::ObjectIndex(const std::optional<Tensor> &encoded,
                         const Names &keys) {
  if (encoded)
    decode(*encoded);
  if (graph.empty())
    addObject();
  std::set<std::string> known;
  for (const SavedObject &object : graph)
    known.insert(object.key);
  for (const std::string &key : keys)
    if (!known.contains(key))
      addKey(key);
  for (int object = 0; object < std::ssize(graph); ++object)
    translateOptimizer(object);
}

void ObjectIndex::decode(const Tensor &encoded) {
  auto damage = [] {
    return Error(Code::DataLoss, "the checkpoint's object graph is damaged");
  };
  proto::TrackableObjectGraph stored;
  if (encoded.dtype() != DType::String || encoded.size() != 1 ||
      !formats::parseBinaryProto(encoded.values<std::string>()[0], stored))
    throw damage();
  auto checked = [&](int object) {
    return object >= 0 && object < stored.nodes_size() ? object
                                                       : throw damage();
  };
  for (const proto::TrackableObjectGraph::Object &node : stored.nodes()) {
    int object = addObject();
    for (const auto &child : node.children())
      addChild(object, child.local_name(), checked(child.node_id()));
    for (const auto &attribute : node.attributes())
      if (attribute.name() == kValueAttribute)
        graph[object].key = attribute.checkpoint_key();
    for (const auto &slot : node.slot_variables())
      addSlot(object,
              {checked(slot.original_variable_node_id()), slot.slot_name(),
               checked(slot.slot_variable_node_id())});
  }
}

void ObjectIndex::addKey(const std::string &key) {
  std::optional<KeyPath> path = parseKey(key);
  if (!path)
    return;
  auto reach = [&](int parent, const std::string &name) {
    if (childOf(parent, name) == kNone)
      addChild(parent, name, addObject());
    return childOf(parent, name);
  };
  int object = follow(path->variable, reach);
  if (path->slot) {
    SavedObject::Slot slot{object, *path->slot, addObject()};
    addSlot(follow(path->optimizer, reach), slot);
    object = slot.value;
  }
  if (graph[object].key.empty())
    graph[object].key = key;
}

void ObjectIndex::translateOptimizer(int optimizer) {
  auto child = [&](const char *name) { return childOf(optimizer, name); };
  // Keras 2 counts steps in `iter`, and has short names for Adam's slots.
  if (child("iter") != kNone && child("decay") != kNone) {
    addChild(optimizer, "iterations", child("iter"));
    for (const SavedObject::Slot &slot : std::vector(graph[optimizer].slots))
      if (slot.name == "m" || slot.name == "v")
        addSlot(optimizer,
                {slot.variable, slot.name == "m" ? "momentum" : "velocity",
                 slot.value});
  }

  // Keras 3 has a list for each kind of slot, in the order of its variables.
  int trained = child("_trainable_variables");
  if (trained == kNone ||
      (child("_iterations") == kNone && child("iterations") == kNone))
    return;
  addChild(optimizer, "iterations", child("_iterations"));
  addChild(optimizer, "learning_rate", child("_learning_rate"));
  for (const auto &[index, variable] : graph[trained].children)
    for (auto [list, name] : {std::pair{"_momentums", "momentum"},
                              {"momentums", "momentum"},
                              {"_velocities", "velocity"},
                              {"_accumulators", "accumulator"},
                              {"_average_gradients", "average_gradient"}})
      if (int value = childOf(child(list), index); value != kNone)
        addSlot(optimizer, {variable, name, value});
}

int ObjectIndex::addObject() {
  graph.emplace_back();
  return std::ssize(graph) - 1;
}

void ObjectIndex::addChild(int parent, const std::string &name, int child) {
  if (child != kNone && children.try_emplace({parent, name}, child).second)
    graph[parent].children.emplace_back(name, child);
}

void ObjectIndex::addSlot(int optimizer, const SavedObject::Slot &slot) {
  if (slots.try_emplace({optimizer, slot.variable, slot.name}, slot.value)
          .second)
    graph[optimizer].slots.push_back(slot);
}

int ObjectIndex::childOf(int parent, const std::string &name) const {
  auto found = children.find({parent, name});
  return found == children.end() ? kNone : found->second;
}

int ObjectIndex::slotOf(int optimizer, int variable,
                        const std::string &name) const {
  auto found = slots.find({optimizer, variable, name});
  return found == slots.end() ? kNone : found->second;
}

int ObjectIndex::objectAt(std::string_view path) const {
  auto step = [&](int parent, const std::string &name) {
    return childOf(parent, name);
  };
  std::optional<KeyPath> key = parseKey(path);
  if (!key)
    return follow(splitPath(path, false), step);
  int variable = follow(key->variable, step);
  return key->slot ? slotOf(follow(key->optimizer, step), variable, *key->slot)
                   : variable;
}

std::optional<std::string> ObjectIndex::keyAt(std::string_view path) const {
  int object = objectAt(path);
  size_t last = path.rfind('/');
  for (size_t end = path.find('/'); object == kNone && end < last;
       end = path.find('/', end + 1))
    object = slotOf(objectAt(path.substr(0, end)),
                    objectAt(path.substr(end + 1, last - end - 1)),
                    std::string(path.substr(last + 1)));
  if (object == kNone || graph[object].key.empty())
    return std::nullopt;
  return graph[object].key;
}

} // namespace formats
} // namespace kiln
