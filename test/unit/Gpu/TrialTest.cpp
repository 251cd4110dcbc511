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
    auto start = [&](Contender contender) {
      if (contender == Contender::Library)
        return false;
      if (contender == Contender::Tuned) {
        EXPECT_EQ(recorded.back(), Contender::Refuted);
        ++tunedLaunches;
      }
      const Floats &values = contender == Contender::Tuned ? tuned : plain;
      gpu->upload(result, values.data(), values.size() * sizeof(float));
      return true;
    };
    int64_t size = std::ssize(plain);
    Contender chosen = trial.choose(*gpu,
                                    {.dtype = DType::Float32,
                                     .elements = {{{runtime::Formula::Symbol}}},
                                     .tolerance = 1e-3},
                                    {{&size, 1}, false, result, start});
    EXPECT_TRUE(tunedLaunches > 1 || chosen != Contender::Tuned);
    return tunedLaunches > 1;
  }

  std::vector<Contender> recorded;
  runtime::Trial trial{{.insert = [this](const std::string &, Contender each) {
    recorded.push_back(each);
  }}};
};

TEST_F(TrialTest, RoundingIsNoDisagreement) {
  EXPECT_TRUE(accepts({3, 2, 1, 0, NAN, INFINITY},
                      {3.001f, 2, 1, 1e-4f, NAN, INFINITY}));
  EXPECT_NE(recorded.back(), Contender::Refuted);
}

TEST_F(TrialTest, AWrongElementLosesForGood) {
  EXPECT_FALSE(accepts({1, 2, 3}, {1, 3, 2}));
  EXPECT_EQ(recorded, std::vector{Contender::Refuted});
  EXPECT_FALSE(accepts({1, 2, 3}, {1, 2, 3}));
}

TEST_F(TrialTest, AnElementThatIsLeftOutIsWrong) {
  EXPECT_FALSE(accepts({1, 2, 3}, {1, 2}));
}

TEST_F(TrialTest, AMaskHidesNoError) {
  EXPECT_FALSE(accepts({1, 2, -1e9, -1e9, -1e9}, {2, 1, -1e9, -1e9, -1e9}));
}

TEST_F(TrialTest, OtherSizesAreTriedAfresh) {
  EXPECT_TRUE(accepts({1, 2}, {1, 2}));
  Floats many(40, 1);
  many.back() = 2;
  EXPECT_FALSE(accepts(many, Floats(40, 1)));
  EXPECT_EQ(trial.verdict(), Contender::Refuted);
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
