// What `Checkpoint` needs from each version of the format.

#pragma once

#include "kiln/Error.h"
#include "lib/Model/Formats/Spool.h"
#include "lib/Model/Formats/TensorSlices.h"
#include "lib/Model/Formats/proto/bundle.pb.h"

#include <map>

namespace kiln::formats {

/// What a checkpoint says about a tensor, apart from its values.
struct StoredTensor {
  proto::DataType type = proto::DT_INVALID;
  proto::TensorShapeProto shape;
  /// The pieces that it was saved in, which may be one that covers it.
  std::vector<Extents> slices;
};

class CheckpointReader {
public:
  virtual ~CheckpointReader() = default;

  /// The values of one of the `slices` of a tensor. It is thread-safe. Errors
  /// give the cause alone, without the checkpoint or the key.
  virtual Tensor read(std::string_view key, const Extents &slice,
                      Spool *spool) = 0;
  virtual void closeFiles() {}

  std::map<std::string, StoredTensor, std::less<>> tensors;
};

std::shared_ptr<CheckpointReader> openBundle(const std::string &prefix);
std::shared_ptr<CheckpointReader>
openLegacyCheckpoint(const std::vector<std::string> &files);

Extents toExtents(const proto::TensorSliceProto &message);

inline Error damagedCheckpoint(const std::string &problem) {
  return {Code::DataLoss, problem + "; fetch or save the checkpoint again"};
}

} // namespace kiln::formats
