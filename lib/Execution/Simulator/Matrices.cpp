// A register of a fragment holds one word of an 8x4 block of words: lane L has
// the word in row L / 4 and column L % 4. The columns lie along the depth, for
// both operands.

#include "lib/Execution/Simulator/Matrices.h"

#include <bit>
#include <cmath>

namespace kiln::sim {
namespace {

constexpr size_t kRows = 16, kColumns = 8, kMaxDepth = 16;
constexpr size_t kBlockRows = 8, kBlockWords = 4;

uint16_t halfOf(uint32_t word, size_t part) { return word >> (16 * part); }

float decode(MatrixForm form, uint32_t word, size_t part) {
  constexpr uint32_t kTf32Bits = 0xffffe000;
  if (form == MatrixForm::Tf32)
    return std::bit_cast<float>(word & kTf32Bits);
  if (form == MatrixForm::BFloat16)
    return std::bit_cast<float>(uint32_t{halfOf(word, part)} << 16);
  return static_cast<float>(std::bit_cast<_Float16>(halfOf(word, part)));
}

float roundTowardsZero(double exact) {
  auto nearest = static_cast<float>(exact);
  bool isBeyond = std::isfinite(nearest) && std::abs(nearest) > std::abs(exact);
  return std::bit_cast<float>(std::bit_cast<uint32_t>(nearest) - isBeyond);
}

} // namespace

void multiplyFragments(MatrixForm form, const WarpFragments &warp) {
  size_t parts = form == MatrixForm::Tf32 ? 1 : 2,
         blocks = form == MatrixForm::ShortFloat16 ? 1 : 2;
  std::array<std::array<double, kRows>, kMaxDepth> a;
  std::array<std::array<double, kColumns>, kMaxDepth> b;
  for (size_t lane = 0; lane < warp.size(); ++lane)
    for (size_t block = 0; block < blocks; ++block)
      for (size_t part = 0; part < parts; ++part) {
        const Fragments &own = *warp[lane];
        size_t row = lane / kBlockWords,
               step = (block * kBlockWords + lane % kBlockWords) * parts + part;
        a[step][row] = decode(form, own.a[2 * block], part);
        a[step][row + kBlockRows] = decode(form, own.a[2 * block + 1], part);
        b[step][row] = decode(form, own.b[block], part);
      }
  for (size_t row = 0; row < kRows; ++row) {
    std::array<double, kColumns> products{};
    for (size_t step = 0; step < blocks * kBlockWords * parts; ++step)
      for (size_t column = 0; column < kColumns; ++column)
        products[column] += a[step][row] * b[step][column];
    for (size_t column = 0; column < kColumns; ++column) {
      float &sum = warp[row % kBlockRows * kBlockWords + column / 2]
                       ->sums[row / kBlockRows * 2 + column % 2];
      sum = roundTowardsZero(sum + products[column]);
    }
  }
}

void distributeRows(bool transposes, const WarpFragments &warp) {
  std::array<std::array<uint32_t, kBlockWords>, runtime::cuda::kWarpSize> rows;
  for (size_t lane = 0; lane < warp.size(); ++lane)
    rows[lane] = warp[lane]->a;
  for (size_t lane = 0; lane < warp.size(); ++lane) {
    size_t row = lane / kBlockWords, word = lane % kBlockWords;
    for (size_t matrix = 0; matrix < warp[lane]->a.size(); ++matrix) {
      auto *block = &rows[matrix * kBlockRows];
      auto across = [&](size_t part) {
        return uint32_t{halfOf(block[2 * word + part][row / 2], row % 2)}
               << (16 * part);
      };
      warp[lane]->a[matrix] =
          transposes ? across(0) | across(1) : block[row][word];
    }
  }
}

} // namespace kiln::sim
