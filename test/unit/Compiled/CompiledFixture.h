#pragma once

#include "lib/Api/Aot/Build.h"
#include "test/unit/Formats/FormatsTest.h"

namespace kiln::formats {

constexpr const char *kDigits = KILN_EXAMPLES "/digits/model";
constexpr const char *kDigitsFound = "[7, 6, 3, 7, 7]";

class CompiledFixture : public FolderTest {
protected:
  /// Returns the folder of the build.
  std::string compile(const std::string &model, aot::Options options = {}) {
    options.modelPath = model;
    options.folder = path("built");
    options.installation = KILN_BUILD;
    aot::build(options);
    return options.folder;
  }

  std::vector<std::pair<std::string, Tensor>> images{
      {"image", readNpy(KILN_EXAMPLES "/digits/images.npy")}};
};

} // namespace kiln::formats
