#pragma once

#include "lib/Model/Digest.h"
#include "lib/Model/Graph/Pruning.h"
#include "lib/Model/Model.h"

namespace kiln::model {

/// The compiler may read a constant of up to this many elements. It reads no
/// larger one, unless that holds strings or booleans.
constexpr int64_t kMaxReadElements = 1024;

/// Finishes `digest` with all that is imported from `graph`, whose nodes
/// `owner` keeps alive.
Fingerprint fingerprintOf(const PrunedGraph &graph, Digest digest,
                          const std::shared_ptr<const void> &owner);

} // namespace kiln::model
