#include "runtime/Gpu/Trial.h"
#include "test/unit/Gpu/KernelFixture.h"

#include <cmath>

namespace kiln::formats {
namespace {

using runtime::Contender;
using Floats = std::vector<float>;

class TrialTest : public KernelFixture {
protected:
  /// Holds a trial of kernels that write these numbers. Returns whether the
  /// tuned one agreed, in which case it was launched again, to be timed.
  bool accepts(const Floats &plain, const Floats &tuned) {
    int tunedLaunches = 0;
    void *result = const_cast<void *>(device.data());
    auto launch = [&](Contender contender) {
      if (contender == Contender::Library)
        return false;
      tunedLaunches += contender == Contender::Tuned;
      const Floats &values = contender == Contender::Tuned ? tuned : plain;
      gpu->upload(result, values.data(), values.size() * sizeof(float));
      return true;
    };
    Contender chosen =
        trial.choose(*gpu, {.dtype = DType::Float32, .tolerance = 1e-4}, result,
                     std::ssize(plain), launch);
    EXPECT_TRUE(tunedLaunches > 1 || chosen == Contender::Plain);
    return tunedLaunches > 1;
  }

  std::vector<Contender> announced;
  runtime::Trial trial{std::nullopt,
                       [this](Contender each) { announced.push_back(each); }};
};

TEST_F(TrialTest, RoundingIsNoDisagreement) {
  EXPECT_TRUE(
      accepts({100, 0, NAN, INFINITY}, {100.001f, 0.001f, NAN, INFINITY}));
  EXPECT_EQ(announced.size(), 1U);
}

TEST_F(TrialTest, AWrongElementLosesForGood) {
  EXPECT_FALSE(accepts({1, 2, 3}, {1, 3, 2}));
  EXPECT_EQ(announced, std::vector{Contender::Plain});
  EXPECT_FALSE(accepts({1, 2, 3}, {1, 2, 3}));
}

TEST_F(TrialTest, AnElementThatIsLeftOutIsWrong) {
  EXPECT_FALSE(accepts({1, 2, 3}, {1, 2}));
}

TEST_F(TrialTest, ANaNForAnInfinityIsWrong) {
  EXPECT_FALSE(accepts({1, INFINITY}, {1, NAN}));
}

TEST_F(TrialTest, AWarmUpOnZerosDecidesNothing) {
  EXPECT_FALSE(accepts({0, 0, 0}, {0, 0, 0}));
  EXPECT_FALSE(trial.verdict());
  EXPECT_TRUE(accepts({1, 2, 3}, {1, 2, 3}));
}

} // namespace
} // namespace kiln::formats
