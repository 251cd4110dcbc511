#pragma once

#include "kiln/Tensor.h"
#include "kiln/TensorSpec.h"

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::formats {

class CheckpointReader;
class Spool;

/// Reads a V2 checkpoint, or "tensor bundle", which is `PREFIX.index` and its
/// `PREFIX.data-*` shards, or else a V1 checkpoint. Copies are cheap, and all
/// methods are thread-safe.
class Checkpoint {
public:
  /// Reads and verifies the index. A shard is opened when it is first needed.
  explicit Checkpoint(std::string prefix);
  /// Tensors that are in memory already. `name` is for messages.
  Checkpoint(std::string name, std::map<std::string, Tensor> values);

  bool contains(std::string_view key) const;

  /// The name of every tensor, sorted. A partitioned tensor appears once.
  std::vector<std::string> keys() const;

  /// The dtype and shape of the whole tensor.
  TensorSpec describe(std::string_view key) const;

  /// The number of the `DataType` that the tensor is stored as. A quantised one
  /// is described and read as its integers.
  int storedType(std::string_view key) const;

  /// A copy of the tensor, or of the part that `slice` gives as in
  /// "200 2 100,50:-", after verifying its checksum. It is in `spool`, if there
  /// is one, or else in memory. Throws NotFound for a missing key or shard and
  /// DataLoss for damage.
  Tensor read(std::string_view key, const std::string &slice = "",
              Spool *spool = nullptr) const;

  /// Closes the shards, until they are next needed.
  void closeFiles() const;

private:
  template <typename Action> auto at(std::string_view key, Action action) const;

  std::string prefix;
  std::shared_ptr<CheckpointReader> reader;
};

} // namespace kiln::formats
