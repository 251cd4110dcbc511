// Reads V1 checkpoints, whose tables hold the values themselves.

#include "lib/Model/Formats/BundleIndex.h"
#include "lib/Model/Formats/CheckpointReader.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/ProtoParsing.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Formats/Versions.h"

namespace kiln::formats {
namespace {

/// Unlike a constant in a graph, a slice must spell out all of its values.
int64_t valueCount(const proto::TensorProto &values) {
  return values.float_val_size() + values.double_val_size() +
         values.int_val_size() + values.int64_val_size() +
         values.bool_val_size() + values.half_val_size() +
         values.uint32_val_size() + values.uint64_val_size() +
         values.string_val_size() +
         (values.scomplex_val_size() + values.dcomplex_val_size()) / 2;
}

class LegacyReader : public CheckpointReader {
public:
  void add(const std::string &path) {
    BundleIndex table = readBundleIndex(path);
    proto::SavedTensorSlices header;
    if (!parseBinaryProto(table[""], header) || !header.has_meta())
      throw damagedCheckpoint(path + ": its list of tensors is missing");
    try {
      checkCheckpointVersions(header.meta().versions());
    } catch (const Error &error) {
      throw locate(path, error);
    }
    for (const auto &entry : header.meta().tensor()) {
      StoredTensor &tensor = tensors[entry.name()];
      tensor.type = entry.type();
      tensor.shape = entry.shape();
      for (const proto::TensorSliceProto &slice : entry.slice())
        tensor.slices.push_back(toExtents(slice));
    }
    slices.merge(table);
  }

  Tensor read(std::string_view key, const Extents &slice, Spool *) override {
    auto found = slices.find(sliceKey(key, slice));
    proto::SavedTensorSlices stored;
    if (found == slices.end() || !parseBinaryProto(found->second, stored))
      throw damagedCheckpoint("its values are missing or damaged");
    const StoredTensor &tensor = tensors.find(key)->second;
    Shape sizes = sizesOf(*resolve(slice, *toShape(tensor.shape)));
    proto::TensorProto &values = *stored.mutable_data()->mutable_data();
    if (valueCount(values) != elementCount(sizes))
      throw damagedCheckpoint("its values do not fill its shape");
    values.set_dtype(tensor.type);
    *values.mutable_tensor_shape() = toProto(sizes);
    return toTensor(values, nullptr);
  }

private:
  BundleIndex slices;
};

} // namespace

std::shared_ptr<CheckpointReader>
openLegacyCheckpoint(const std::vector<std::string> &files) {
  auto reader = std::make_shared<LegacyReader>();
  for (const std::string &file : files)
    reader->add(file);
  return reader;
}

} // namespace kiln::formats
