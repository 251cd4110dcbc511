#pragma once

#include "lib/Model/Graph/Graph.h"

#include <map>

namespace kiln::model {

/// Gathers the ops that cannot be imported, so that one error names them all.
class UnsupportedOps {
public:
  /// Notes `node`, unless its op is declared or is a function of `library`.
  void check(const proto::NodeDef &node, const Library &library);

  /// Throws Unimplemented if any node was noted.
  void refuseAny() const;

private:
  struct Uses {
    std::string firstNode;
    int count = 0;
  };
  std::map<std::string, Uses> uses;
};

} // namespace kiln::model
