// What the fuzz targets share. A target defines `fuzz`, which may throw `Error`
// and nothing else.

#pragma once

#include <string>
#include <string_view>

namespace kiln::fuzzing {

void fuzz(std::string_view input);

/// A folder that is this process's own, and is removed when it ends.
const std::string &folder();
/// Writes a file there, and returns its path.
std::string put(const std::string &name, std::string_view bytes);
/// Ends the process, as a crash does, unless `holds`.
void expect(bool holds, const char *claim);

} // namespace kiln::fuzzing
