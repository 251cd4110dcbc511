#pragma once

#include "kiln/Error.h"

namespace kiln::formats {

/// The error "PATH: cannot ACTION: REASON" for the `errno` value `number`.
Error systemError(const std::string &path, const char *action, int number);

/// `error`, with "PLACE: " before its message unless `place` is empty.
Error locate(const std::string &place, const Error &error);

} // namespace kiln::formats
