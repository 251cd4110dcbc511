// What a ConfigProto and the environment ask of a session or an eager context.

#pragma once

#include "kiln/Session.h"
#include "lib/Model/Formats/proto/config.pb.h"
#include "tensorflow/c/c_api.h"

struct TF_SessionOptions {
  kiln::proto::ConfigProto config;
  std::string target;
};

namespace kiln::c {

SessionOptions toOptions(const proto::ConfigProto &config);

/// Absent unless `milliseconds` is positive.
inline std::optional<Milliseconds> toTimeout(int64_t milliseconds) {
  return milliseconds > 0 ? std::optional(Milliseconds(milliseconds))
                          : std::nullopt;
}

} // namespace kiln::c
