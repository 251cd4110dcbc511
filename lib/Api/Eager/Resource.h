#pragma once

#include "lib/Api/Eager/OpKind.h"
#include "lib/Execution/HostCalls/Accumulator.h"

namespace kiln::eager {

class Executor;

/// An attribute of an op that gives a handle: the resource is dropped with the
/// handle, although it has a shared name.
constexpr const char *kOwnedAttr = "_owned";

/// What an eager handle refers to: a variable, an accumulator or a table. One
/// that has no shared name is dropped with this object.
class Resource {
public:
  /// Carries out an op of `kind`, which is named `label`.
  Resource(const OpKind &kind, const std::string &label, Executor &executor);
  Resource(const Resource &) = delete;
  Resource &operator=(const Resource &) = delete;
  ~Resource();

  /// The same for all handles to one variable.
  const void *identity() const {
    return variable ? static_cast<const void *>(variable.get()) : this;
  }

  Tensor read(DType wanted) const;
  void assign(const Tensor &value, bool validateShape) const;
  /// That of the variable's value or, failing that, the declared one or zero.
  size_t rank() const;
  /// Throws InvalidArgument if it is not one.
  host::Accumulator &asAccumulator() const;

  /// A node that gives a handle to it in any graph of the session. No name that
  /// a user can choose is the same as this node's.
  proto::NodeDef creator;
  uint64_t id;
  /// Null unless it is a variable.
  std::shared_ptr<runtime::Variable> variable;
  DType dtype = DType::Float32;
  bool isTrainable = false;
  /// Whether it is dropped with this object.
  bool isAnonymous;

private:
  runtime::Variable &asVariable(DType wanted) const;
  void createVariable();

  std::shared_ptr<runtime::ResourceManager> manager;
  std::string name;
  std::shared_ptr<host::Accumulator> accumulator;
};

} // namespace kiln::eager
