#pragma once

#include "kiln/ExecutionEnvironment.h"
#include "lib/Model/Graph/Graph.h"

namespace kiln {

namespace graph {

/// What a node yields.
struct Results {
  /// Throws unless `node` is of a declared op, or calls a function of
  /// `library`.
  Results(const proto::NodeDef &node, const model::Library &library);
  /// One tensor for each output.
  explicit Results(model::DataTypes types)
      : types(std::move(types)), counts(this->types.size(), 1) {}

  /// Of each tensor.
  model::DataTypes types;
  /// The number of tensors in each declared output.
  llvm::SmallVector<int, 1> counts;
};

/// What the innermost `DeviceScope` of this thread asks for.
const std::string &scopedDevice();

} // namespace graph

/// Each method answers for the public one of its name.
struct Operation::Impl {
  virtual ~Impl() = default;

  virtual const std::string &name() const = 0;
  virtual const std::string &type() const = 0;
  virtual const graph::Results &results() const = 0;
  virtual ExecutionEnvironment &environment() const = 0;
  virtual PartialShape shape(int index) const = 0;
  virtual std::string device(int index) const = 0;
  virtual bool hasValue() const { return false; }
  virtual Tensor tensor(int index) const;
};

inline proto::DataType dataTypeOf(const Output &output) {
  return output.operation().impl().results().types[output.index()];
}

} // namespace kiln
