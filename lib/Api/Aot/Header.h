#pragma once

#include "lib/Execution/Compiled/Manifest.h"

namespace kiln::aot {

bool isIdentifier(std::string_view name);

/// The C header of a compiled model, whose identifiers start with `name`.
std::string headerFor(const compiled::Manifest &manifest,
                      const std::string &name);

} // namespace kiln::aot
