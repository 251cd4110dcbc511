#pragma once

#include "lib/Model/Formats/proto/meta_graph.pb.h"
#include "lib/Model/Formats/proto/saved_objects.pb.h"

namespace kiln::model {

constexpr int kSavedObjectsField = 7;

/// Empty if the graph has none. Throws DataLoss if they are damaged.
proto::SavedObjectGraph savedObjectsOf(const proto::MetaGraphDef &graph);

/// In this JSON, fields have their own names and dtypes are numbers.
std::string toJson(const proto::SavedObjectGraph &objects);
proto::SavedObjectGraph objectsFromJson(const std::string &json);

} // namespace kiln::model
