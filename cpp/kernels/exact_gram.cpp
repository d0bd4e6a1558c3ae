// A dot product starts from a bias of three times the most that its partial sums can reach.
// The running sum then never changes by a factor of 2, so the part of each product that it took
// in is an exact difference, and one more multiply-add recovers the rest. That is 4 operations
// where the usual compensated dot product has 10 (Rump, Ogita and Oishi's extraction, 2008).
#include "kernels/exact_gram.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "kernels/blocks.hpp"

namespace gramfit {
namespace {

constexpr Index block_size = vector_registers == 32 ? 3 : 2;

struct Operands {
  const double* left;   // w·z; a column's low part follows its high part
  const double* right;  // z
  Index part_stride;
  Index column_stride;
  Index rows;
};

// Adds a·b to the biased `sum.high`, and what does not fit there to `sum.low`.
inline void add_product(Double<Vector>& sum, Double<Vector> a, Double<Vector> b) {
  Vector total;
  Vector rest;
  if constexpr (has_fma) {
    total = multiply_add(a.high, b.high, sum.high);
    rest = multiply_add(a.high, b.high, sum.high - total);
  } else {
    const Double<Vector> product = exact_product(a.high, b.high);
    total = sum.high + product.high;
    rest = (product.high + (sum.high - total)) + product.low;
  }
  sum = {total, sum.low + multiply_add(a.high, b.low, multiply_add(a.low, b.high, rest))};
}

using BlockSums = std::array<std::array<Wide, block_size>, block_size>;

template <Index Width, bool OnDiagonal>
void sum_block(const Operands in, const double* left_norms, const double* right_norms,
               BlockSums& out) {
  constexpr Index height = OnDiagonal ? Width : block_size;
  const auto bias = [&](Index i, Index j) { return 3.125 * left_norms[i] * right_norms[j]; };
  const auto load_parts = [&](const double* high) {
    return Double<Vector>{load(high), load(high + in.part_stride)};
  };
  Double<Vector> sums[height][Width];
  for (Index i = 0; i < height; ++i) {
    for (Index j = 0; j < Width; ++j) sums[i][j] = {broadcast(bias(i, j)), Vector{}};
  }
  for (Index row = 0; row < in.rows; row += lanes) {
#pragma GCC unroll 4
    for (Index j = 0; j < Width; ++j) {
      const Double<Vector> b = load_parts(in.right + (j * in.column_stride) + row);
#pragma GCC unroll 4
      for (Index i = 0; i < height; ++i) {
        if (OnDiagonal && i > j) continue;
        add_product(sums[i][j], load_parts(in.left + (i * in.column_stride) + row), b);
      }
    }
  }
#pragma GCC unroll 4
  for (Index i = 0; i < height; ++i) {
#pragma GCC unroll 4
    for (Index j = OnDiagonal ? i : 0; j < Width; ++j) {
      // The lanes share a bias, so they are multiples of one unit and add exactly.
      out[i][j] = {sum_lanes(sums[i][j].high - bias(i, j)), sum_lanes(sums[i][j].low)};
    }
  }
}

template <bool OnDiagonal, Index... Narrower>
constexpr auto blocks_by_width(std::integer_sequence<Index, Narrower...> /*widths*/) {
  return std::array{sum_block<Narrower + 1, OnDiagonal>...};
}

constexpr auto widths = std::make_integer_sequence<Index, block_size>{};
constexpr std::array block_kernels = {blocks_by_width<false>(widths),
                                      blocks_by_width<true>(widths)};

}  // namespace

ExactGram::ExactGram(Index rows, Index columns, bool weighted)
    : parts_(weighted ? 4 : 2), tile_(rows, parts_ * columns), norms_(columns) {}

void ExactGram::set_column(Index column, const double* high, const double* low, double shift,
                           const double* weight, Index rows) {
  double* out = tile_[parts_ * column];
  const Index stride = tile_.stride();
  const bool weighted = parts_ == 4;
  Vector position = lane_numbers() - static_cast<double>(rows);
  Vector squares{};
  for (Index row = 0; row < rows; row += lanes, position += lanes) {
    const Vector given = weight == nullptr ? broadcast(1) : load(weight + row);
    const Vector w = position < 0 ? given : Vector{};
    Double<Vector> z = exact_sum(load(high + row), broadcast(-shift));
    if (low != nullptr) z = exact_sum(z.high, z.low + load(low + row));
    z = {w == 0 ? Vector{} : z.high, w == 0 ? Vector{} : z.low};
    store(out + row, z.high);
    store(out + stride + row, z.low);
    squares = multiply_add(w * z.high, z.high, squares);
    if (weighted) {
      const Double<Vector> product = loose_product(z, {w, Vector{}});
      store(out + (2 * stride) + row, product.high);
      store(out + (3 * stride) + row, product.low);
    }
  }
  norms_[column] = std::sqrt(sum_lanes(squares));
}

void ExactGram::add_to(const Trapezoid& shape, double* values, Index rows) const {
  const Index columns = std::ssize(norms_);
  for_each_block<block_size, block_size>(columns, [&](Index row, Index column) {
    const Index width = std::min(block_size, columns - column);
    const Operands in{tile_[(parts_ * row) + parts_ - 2], tile_[parts_ * column], tile_.stride(),
                      parts_ * tile_.stride(), rows};
    BlockSums sums;
    block_kernels[row == column ? 1 : 0][width - 1](in, &norms_[row], &norms_[column], sums);
    for (Index a = row; a < std::min(row + block_size, columns); ++a) {
      const WideRow out = shape.row(values, a);
      for (Index b = std::max(a, column); b < column + width; ++b) {
        out.add(b, sums[a - row][b - column]);
      }
    }
  });
}

}  // namespace gramfit
