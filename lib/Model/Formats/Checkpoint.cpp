#include "lib/Model/Formats/Checkpoint.h"

#include "lib/Model/Formats/CheckpointPath.h"
#include "lib/Model/Formats/CheckpointReader.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/TensorProto.h"

namespace kiln::formats {
namespace {

class MemoryReader : public CheckpointReader {
public:
  explicit MemoryReader(std::map<std::string, Tensor> given)
      : values(std::move(given)) {
    for (const auto &[key, value] : values)
      tensors[key] = {toProto(value.dtype()),
                      toProto(value.shape()),
                      {Extents(value.rank())}};
  }
  Tensor read(std::string_view key, const Extents &, Spool *) override {
    return values.at(std::string(key));
  }

private:
  std::map<std::string, Tensor> values;
};

std::shared_ptr<CheckpointReader> open(const std::string &prefix) {
  if (isPresent(prefix + ".index"))
    return openBundle(prefix);
  std::vector<std::string> files = legacyCheckpointFiles(prefix);
  if (files.empty())
    throw Error(Code::NotFound,
                prefix + ".index: no such file; give the prefix of a "
                         "checkpoint, and copy its .index file along with its "
                         ".data-* files");
  return openLegacyCheckpoint(files);
}

Shape shapeOf(const StoredTensor &tensor) {
  std::optional<Shape> shape = toShape(tensor.shape);
  if (!shape || std::ranges::count(*shape, -1))
    throw damagedCheckpoint("its shape is unknown");
  return *shape;
}

Error badPartitions(const std::string &problem) {
  return {Code::InvalidArgument,
          "its partitions " + problem +
              "; save the checkpoint again, with each partition once"};
}

struct Piece {
  const Extents *stored;
  Extents resolved;
};

/// The slices that together hold each element of `region` exactly once.
std::vector<Piece> piecesOf(const StoredTensor &tensor, const Extents &region) {
  auto count = [](const Extents &part) { return elementCount(sizesOf(part)); };
  std::vector<Piece> pieces;
  int64_t missing = count(region);
  for (const Extents &slice : tensor.slices) {
    std::optional<Extents> resolved = resolve(slice, shapeOf(tensor));
    if (!resolved)
      throw badPartitions("do not fit it");
    Extents shared = intersect(*resolved, region);
    if (!count(shared))
      continue;
    for (const Piece &earlier : pieces)
      if (count(intersect(earlier.resolved, shared)))
        throw badPartitions("overlap");
    missing -= count(shared);
    pieces.push_back({&slice, *resolved});
  }
  if (missing)
    throw badPartitions("do not cover it");
  return pieces;
}

Extents regionOf(const Shape &shape, const std::string &slice) {
  SliceSpec spec = slice.empty() ? SliceSpec{shape, Extents(shape.size())}
                                 : parseSliceSpec(slice);
  if (spec.shape != shape)
    throw Error(Code::InvalidArgument,
                "it has shape " + toString(shape) + ", but the model expects " +
                    toString(spec.shape) +
                    "; check that the checkpoint was saved from this model");
  return *resolve(spec.extents, shape);
}

} // namespace

Extents toExtents(const proto::TensorSliceProto &message) {
  Extents extents;
  for (const proto::TensorSliceProto::Extent &extent : message.extent())
    extents.push_back(
        {extent.start(), extent.has_length() ? extent.length() : -1});
  return extents;
}

Checkpoint::Checkpoint(std::string path)
    : prefix(std::move(path)), reader(open(prefix)) {}

Checkpoint::Checkpoint(std::string name, std::map<std::string, Tensor> values)
    : prefix(std::move(name)),
      reader(std::make_shared<MemoryReader>(std::move(values))) {}

bool Checkpoint::contains(std::string_view key) const {
  return reader->tensors.contains(key);
}

std::vector<std::string> Checkpoint::keys() const {
  std::vector<std::string> names;
  names.reserve(reader->tensors.size());
  for (const auto &[key, tensor] : reader->tensors)
    names.push_back(key);
  return names;
}

/// Calls `action` on a tensor, and names it in any error.
template <typename Action>
auto Checkpoint::at(std::string_view key, Action action) const {
  std::string name = "'" + std::string(key) + "'";
  auto found = reader->tensors.find(key);
  if (found == reader->tensors.end())
    throw Error(Code::NotFound,
                prefix + ": the checkpoint has no tensor " + name +
                    "; check that it was saved from this model");
  try {
    return action(found->second);
  } catch (const Error &error) {
    throw locate(prefix + ": tensor " + name, error);
  }
}

TensorSpec Checkpoint::describe(std::string_view key) const {
  return at(key, [&](const StoredTensor &tensor) {
    return TensorSpec{std::string(key), findDType(tensor.type),
                      shapeOf(tensor)};
  });
}

int Checkpoint::storedType(std::string_view key) const {
  return at(key, [](const StoredTensor &tensor) { return tensor.type; });
}

void Checkpoint::closeFiles() const { reader->closeFiles(); }

Tensor Checkpoint::read(std::string_view key, const std::string &slice,
                        Spool *spool) const {
  return at(key, [&](const StoredTensor &tensor) {
    DType dtype = toDType(tensor.type);
    Extents region = regionOf(shapeOf(tensor), slice);
    std::vector<Piece> pieces = piecesOf(tensor, region);
    std::vector<Tensor> values;
    for (const Piece &piece : pieces) {
      bool isWhole = piece.resolved == region;
      const Tensor &part = values.emplace_back(
          reader->read(key, *piece.stored, isWhole ? spool : nullptr));
      if (part.dtype() != dtype || part.shape() != sizesOf(piece.resolved))
        throw badPartitions("do not fit it");
      if (isWhole)
        return part;
    }
    Tensor result(dtype, sizesOf(region));
    for (size_t i = 0; i < pieces.size(); ++i)
      copyOverlap(values[i], pieces[i].resolved, result, region);
    return result;
  });
}

} // namespace kiln::formats
