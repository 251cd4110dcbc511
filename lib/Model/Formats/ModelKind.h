#pragma once

#include "kiln/Error.h"

#include <string_view>

namespace kiln::formats {

/// What a file that was given as a model turns out to be.
enum class ModelKind {
  GraphDef,
  SavedModel,
  MetaGraph,
  Mlir,
  Unknown,
  // The rest hold no graph.
  Checkpoint,
  Keras,
  Hdf5,
  TfLite,
  Onnx,
  MlirBytecode,
  Json,
  WebPage,
  LfsPointer,
  NumPy,
  Archive,
};

/// Judges binary data by its magic number or by the outline of its protobuf
/// fields, without parsing it. The start of a truncated file is enough.
ModelKind classifyBinary(std::string_view bytes);

/// Judges UTF-8 text by its first token.
ModelKind classifyText(std::string_view text);

/// Whether `bytes` are the stub that Git LFS leaves in place of a large file.
bool isLfsPointer(std::string_view bytes);

/// The error that says what `path` is, and what to do about it.
Error refusal(const std::string &path, ModelKind kind);

} // namespace kiln::formats
