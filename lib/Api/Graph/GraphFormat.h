#pragma once

#include "kiln/Graph.h"
#include "lib/Model/Formats/ModelWriter.h"

namespace kiln::graph {

inline formats::Encoding encodingOf(GraphFormat format) {
  return format == GraphFormat::Text ? formats::Encoding::Text
                                     : formats::Encoding::Binary;
}

} // namespace kiln::graph
