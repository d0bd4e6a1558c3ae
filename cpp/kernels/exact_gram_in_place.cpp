// The exact kernel, vectorised across the columns of a matrix in C order, which is read in place.
#include <algorithm>
#include <array>
#include <utility>

#include "kernels/biased_sum.hpp"
#include "kernels/exact_gram.hpp"

namespace gramfit {
namespace {

constexpr Index block_height = vector_registers == 32 ? 3 : 2;

// The kernel's own columns. A column's low part follows its high part.
struct Left {
  const double* values;
  Index part_stride;
  Index column_stride;
  Index rows;
};

// Two vectors of columns that lie in rows, of which each lane is a sum of its own.
struct InPlace {
  const std::byte* values;
  Index row_stride;
  const double* shift;
  const double* norms;
};
using InPlaceSums = std::array<std::array<Double<Vector>, 2>, block_height>;

template <Index Height>
void sum_in_place(const Left in, const double* left_norms, const InPlace right,
                  Prefetcher& shared_prefetcher, InPlaceSums& out) {
  const auto for_each_entry = [](auto&& visit) __attribute__((always_inline)) {
#pragma GCC unroll 8
    for (Index entry = 0; entry < 2 * Height; ++entry) visit(entry / 2, entry % 2);
  };
  const auto bias = [&](Index i, Index j) {
    return bias_factor * left_norms[i] * load(right.norms + (j * lanes));
  };
  Prefetcher prefetcher = shared_prefetcher;
  Double<Vector> sums[Height][2];
  for_each_entry([&](Index i, Index j) { sums[i][j].high = bias(i, j); });
  for (Index row = 0; row < in.rows; ++row) {
    prefetcher.step();
    for_each_entry([&](Index i, Index j) {
      const double* left = in.values + (i * in.column_stride) + row;
      const Vector values = load(right.values + (row * right.row_stride) + (j * sizeof(Vector)));
      add_product<true, false>(sums[i][j], {broadcast(*left), broadcast(left[in.part_stride])},
                               {values - load(right.shift + (j * lanes))});
    });
  }
  shared_prefetcher = prefetcher;
  for_each_entry([&](Index i, Index j) {
    out[i][j] = exact_sum(sums[i][j].high - bias(i, j), sums[i][j].low);
  });
}

constexpr auto in_place_by_height = []<Index... Lower>(std::integer_sequence<Index, Lower...>) {
  return std::array{sum_in_place<Lower + 1>...};
}(std::make_integer_sequence<Index, block_height>{});

}  // namespace

void ExactGram::add_in_place(const Strip& from, const double* shift, const double* norms,
                             DoubleDoubleMatrix& sums, const Lines& ahead) const {
  constexpr Index step = 2 * lanes;
  const Index blocks =
      round_up(from.width, step) * round_up(sums.rows(), block_height) / (step * block_height);
  Prefetcher prefetcher(ahead, blocks * from.rows);
  for (Index next = 0; next < from.width; next += step) {
    // The last block overlaps the one before it.
    const Index first = std::min(next, from.width - step);
    const InPlace right{from.data + (first * sizeof(double)), from.row_stride, shift + first,
                        norms + first};
    for (Index top = 0; top < sums.rows(); top += block_height) {
      const Index height = std::min(block_height, sums.rows() - top);
      const Left in{tile_[parts_ * top], tile_.stride(), parts_ * tile_.stride(), from.rows};
      InPlaceSums block;
      in_place_by_height[height - 1](in, &notes_[top], right, prefetcher, block);
      for (Index entry = 0; entry < 2 * height; ++entry) {
        const Index column = first + (entry % 2 * lanes);
        const auto [high, low] = sums[top + (entry / 2)].from(column);
        const Double<Vector> old{load(high), load(low)};
        const Double<Vector> sum = old + block[entry / 2][entry % 2];
        const auto is_new = lane_numbers() >= static_cast<double>(next - column);
        store(high, is_new ? sum.high : old.high);
        store(low, is_new ? sum.low : old.low);
      }
    }
  }
}

}  // namespace gramfit
