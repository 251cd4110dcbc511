#include "lib/Execution/Compiled/Model.h"
#include "lib/Execution/Devices.h"
#include "test/unit/Compiled/CompiledFixture.h"

namespace kiln::formats {
namespace {

using GpuTest = CompiledFixture;

TEST_F(GpuTest, RunsOnTheSimulator) {
  compiled::Model model(compile(kDigits, {.gpu = 70, .isSimulated = true}),
                        {.driver = &execution::simulator().driver});
  EXPECT_TRUE(model.describe().main.kernels.back().gpu);
  EXPECT_EQ(abridge(model.run(images)[0]), kDigitsFound);
}

TEST_F(GpuTest, AnOlderGpuIsRefused) {
  std::string built = compile(kDigits, {.gpu = 120, .isSimulated = true});
  EXPECT_ERROR(
      compiled::Model(built, {.driver = &execution::simulator().driver}),
      FailedPrecondition, "compiled for sm_120", "--sm");
}

} // namespace
} // namespace kiln::formats
