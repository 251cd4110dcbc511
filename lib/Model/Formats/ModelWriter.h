// Writes graphs. A kill or a failure leaves the previous file or folder whole.

#pragma once

#include "lib/Model/Formats/CheckpointWriter.h"
#include "lib/Model/Formats/proto/meta_graph.pb.h"

#include <optional>

namespace kiln::formats {

enum class Encoding { Binary, Text };

/// Text if `path` ends in ".pbtxt" or ".txt".
Encoding encodingFor(const std::string &path);

/// Names a field in `message` that has no declaration here, and so has no
/// spelling as text, such as "field 7 of MetaGraphDef".
std::optional<std::string>
findUnknownField(const google::protobuf::Message &message);

/// The same message always gives the same bytes. Throws rather than lose an
/// unknown field, or give more than the 2 GB that can be read back.
std::string encodeProto(const google::protobuf::Message &message,
                        Encoding encoding);

/// Writes a GraphDef, a MetaGraphDef or a SavedModel message.
void writeProto(const std::string &path,
                const google::protobuf::Message &message, Encoding encoding);

/// Writes a SavedModel folder. Each graph has its tags, its signatures and, if
/// there are `variables`, the saver that restores them. If `original` names a
/// SavedModel's folder, its assets and other files are copied too.
///
/// A model that is there is replaced. Every other file stays, also in `assets`.
void writeSavedModel(const std::string &folder, const proto::SavedModel &model,
                     std::span<const CheckpointEntry> variables,
                     const std::string &original = "");

/// The same, for one graph.
void writeSavedModel(const std::string &folder, proto::MetaGraphDef graph,
                     std::span<const CheckpointEntry> variables);

} // namespace kiln::formats
