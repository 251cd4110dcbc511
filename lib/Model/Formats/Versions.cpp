#include "lib/Model/Formats/Versions.h"

#include "kiln/Error.h"

#include <algorithm>

namespace kiln::formats {
namespace {

void check(const proto::VersionDef &versions, int own, Code code,
           const std::string &what) {
  std::string problem;
  if (versions.min_consumer() > own)
    problem = "needs a reader of format version " +
              std::to_string(versions.min_consumer());
  else if (std::ranges::count(versions.bad_consumers(), own))
    problem = "lists this reader's version among its bad_consumers";
  else if (versions.producer() < 0)
    problem = "has the format version " + std::to_string(versions.producer());
  else
    return;
  throw Error(code, "the " + what + " " + problem +
                        ", and tfkiln reads version " + std::to_string(own) +
                        "; save it with TensorFlow 2.19 or earlier");
}

} // namespace

void checkGraphVersions(const proto::VersionDef &versions) {
  check(versions, kGraphVersion, Code::InvalidArgument, "graph");
}

void checkCheckpointVersions(const proto::VersionDef &versions) {
  check(versions, kCheckpointVersion, Code::Unimplemented, "checkpoint");
}

} // namespace kiln::formats
