#pragma once

#include "lib/Model/Formats/Checkpoint.h"
#include "lib/Model/Formats/InputFile.h"
#include "lib/Model/Formats/proto/graph.pb.h"
#include "lib/Model/Formats/proto/meta_graph.pb.h"

#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace kiln::formats {

/// MLIR source, in UTF-8 and not yet parsed.
struct MlirText {
  std::string text;
};

/// A parsed model. It does not keep its file open. A model that was
/// built in memory has a `path` that names it in messages, and no `folder`.
struct ModelFile {
  /// The file that was read, such as "model/3/saved_model.pb" for "model".
  std::string path;
  /// The folder that holds `path`; "." if that has no folder part.
  std::string folder;
  /// A GraphDef has a node or a function, and a SavedModel a meta graph.
  std::variant<proto::GraphDef, proto::MetaGraphDef, proto::SavedModel,
               MlirText>
      content;
  /// The prefix of the checkpoint that belongs to a MetaGraph, if there is one.
  std::string checkpoint;
  bool isText = false;
  /// Names a field of the text that is unknown and so is not in `content`.
  std::string skippedField;
  /// Of the file, as it was read. A pipe has none.
  std::optional<FileStamp> stamp;
  /// The variables' values, if `content` was made from a Keras model.
  std::optional<Checkpoint> weights;
};

/// Reads a binary or text GraphDef, MetaGraph or SavedModel, a SavedModel
/// folder, the highest of a folder of numbered SavedModels, the MetaGraph of a
/// checkpoint, or MLIR source. Files are recognised by content. For anything
/// else, the error says what it is and what to do with it.
ModelFile readModelFile(const std::string &path);

/// Whether `text` starts as MLIR source does, rather than as a protobuf.
bool isMlirText(std::string_view text);

} // namespace kiln::formats
