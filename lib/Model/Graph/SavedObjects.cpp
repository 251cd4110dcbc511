#include "lib/Model/Graph/SavedObjects.h"

#include "kiln/Error.h"
#include "lib/Model/Formats/ProtoParsing.h"

#include <google/protobuf/util/json_util.h>

namespace kiln::model {

namespace pb = google::protobuf;

proto::SavedObjectGraph savedObjectsOf(const proto::MetaGraphDef &graph) {
  proto::SavedObjectGraph objects;
  const pb::UnknownFieldSet &fields =
      graph.GetReflection()->GetUnknownFields(graph);
  bool isWhole = true;
  for (int i = 0; i < fields.field_count(); ++i)
    if (const pb::UnknownField &field = fields.field(i);
        field.number() == kSavedObjectsField &&
        field.type() == pb::UnknownField::TYPE_LENGTH_DELIMITED)
      isWhole &= formats::parseBinaryProto(field.length_delimited(), objects);
  for (const auto &object : objects.nodes())
    for (const auto &child : object.children())
      isWhole &= child.node_id() >= 0 && child.node_id() < objects.nodes_size();
  if (!isWhole)
    throw Error(Code::DataLoss, "the description of its objects is damaged");
  objects.DiscardUnknownFields();
  return objects;
}

std::string toJson(const proto::SavedObjectGraph &objects) {
  pb::util::JsonPrintOptions options;
  options.always_print_enums_as_ints = options.preserve_proto_field_names =
      true;
  std::string json;
  if (auto status = pb::util::MessageToJsonString(objects, &json, options);
      !status.ok())
    throw Error(Code::DataLoss,
                "cannot describe its objects: " + status.ToString());
  return json;
}

proto::SavedObjectGraph objectsFromJson(const std::string &json) {
  proto::SavedObjectGraph objects;
  if (auto status = pb::util::JsonStringToMessage(json, &objects); !status.ok())
    throw Error(Code::InvalidArgument,
                "the objects are described badly: " + status.ToString());
  return objects;
}

} // namespace kiln::model
