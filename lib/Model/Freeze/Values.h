#pragma once

#include "lib/Model/GraphModel.h"

#include <set>

namespace kiln::freeze {

/// The values that a model's variables and assets have once it is loaded.
class Values {
public:
  /// If `live` is not null, variables have the values that it holds now.
  Values(const model::GraphModel &model, runtime::ResourceManager *live);

  /// Throws if the variable of this node has no value that the files give.
  Tensor ofVariable(const proto::NodeDef &node) const;
  /// The absolute path of an asset, if the node stands for one.
  std::optional<std::string> assetOf(const std::string &node) const;
  bool isAsset(const std::string &path) const {
    return llvm::is_contained(llvm::make_second_range(assets), path);
  }
  /// The nodes by which the init op gives variables those values.
  const std::set<int> &initialAssignments() const { return assignments; }

private:
  /// What the init op leaves in a variable.
  struct Assignment {
    int node;
    /// Nothing, if the node computes it.
    std::optional<Tensor> value;
  };

  void noteAssignments(model::Port init);
  std::optional<Tensor> assignedBy(const model::Schedule::Step &step) const;

  const model::GraphModel &model;
  runtime::ResourceManager *live;
  std::map<std::string, std::string> assets;
  std::map<std::string, const model::SavedVariable *> saved;
  std::map<std::string, Assignment> assigned;
  std::set<int> assignments;
};

} // namespace kiln::freeze
