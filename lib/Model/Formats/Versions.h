#pragma once

#include "lib/Model/Formats/proto/graph.pb.h"

namespace kiln::formats {

/// The versions that this code reads, which are those of TensorFlow 2.19.
constexpr int kGraphVersion = 2129, kCheckpointVersion = 1;

/// These throw if the writer has ruled out a reader of that version. Errors
/// give only the cause.
void checkGraphVersions(const proto::VersionDef &versions);
void checkCheckpointVersions(const proto::VersionDef &versions);

} // namespace kiln::formats
