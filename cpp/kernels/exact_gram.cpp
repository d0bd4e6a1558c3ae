#include "kernels/exact_gram.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "kernels/biased_sum.hpp"
#include "kernels/blocks.hpp"
#include "kernels/transpose.hpp"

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

// A block's sums, a row at a time.
constexpr Index block_entries = round_up(block_size * block_size, lanes);
struct BlockSums {
  std::array<double, block_entries> high;
  std::array<double, block_entries> low;
};

template <Index Width, bool OnDiagonal, bool HasLow>
void sum_block(const Operands in, const double* left_norms, const double* right_norms,
               BlockSums& out) {
  constexpr Index height = OnDiagonal ? Width : block_size;
  const auto for_each_entry = [](auto&& visit) __attribute__((always_inline)) {
#pragma GCC unroll 4
    for (Index j = 0; j < Width; ++j) {
#pragma GCC unroll 4
      for (Index i = 0; i < (OnDiagonal ? j + 1 : height); ++i) visit(i, j, (i * block_size) + j);
    }
  };
  const auto bias = [&](Index i, Index j) { return bias_factor * left_norms[i] * right_norms[j]; };
  const auto load_parts = [&](const double* high) {
    return Double<Vector>{load(high), HasLow ? load(high + in.part_stride) : Vector{}};
  };
  Double<Vector> sums[block_entries];
  for_each_entry([&](Index i, Index j, Index entry) { sums[entry].high = broadcast(bias(i, j)); });
  for (Index row = 0; row < in.rows; row += lanes) {
    for_each_entry([&](Index i, Index j, Index entry) {
      add_product<HasLow>(sums[entry], load_parts(in.left + (i * in.column_stride) + row),
                          load_parts(in.right + (j * in.column_stride) + row));
    });
  }
  // The lanes share a bias, so they are multiples of one unit and add exactly.
  Vector highs[block_entries] = {};
  Vector lows[block_entries] = {};
  for_each_entry([&](Index i, Index j, Index entry) {
    highs[entry] = sums[entry].high - bias(i, j);
    lows[entry] = sums[entry].low;
  });
#pragma GCC unroll 8
  for (Index entry = 0; entry < height * block_size; entry += lanes) {
    store(out.high.data() + entry, sum_each(highs + entry));
    store(out.low.data() + entry, sum_each(lows + entry));
  }
}

template <bool OnDiagonal, bool HasLow>
constexpr auto by_width = []<Index... Narrower>(std::integer_sequence<Index, Narrower...>) {
  return std::array{sum_block<Narrower + 1, OnDiagonal, HasLow>...};
}(std::make_integer_sequence<Index, block_size>{});

constexpr std::array block_kernels = {std::array{by_width<false, false>, by_width<false, true>},
                                      std::array{by_width<true, false>, by_width<true, true>}};

}  // namespace

ExactGram::ExactGram(Index rows, Index columns, bool weighted)
    : parts_(weighted ? 4 : 2),
      tile_(rows, parts_ * columns),
      columns_(columns),
      notes_(2 * columns),
      is_rounded_(columns) {}

template <bool Rounded>
void ExactGram::set(Index column, const double* high, const double* low, double shift,
                    const double* weight, Index rows) {
  double* out = tile_[parts_ * column];
  const Index stride = tile_.stride();
  const bool weighted = parts_ == 4;
  Vector position = lane_numbers() - static_cast<double>(rows);
  Vector squares{};
  Vector lows{};
  for (Index row = 0; row < rows; row += lanes, position += lanes) {
    const Vector given = weight == nullptr ? broadcast(1) : load(weight + row);
    const Vector w = position < 0 ? given : Vector{};
    Double<Vector> z{load(high + row) - shift};
    if constexpr (!Rounded) {
      z = exact_sum(load(high + row), broadcast(-shift));
      if (low != nullptr) z = exact_sum(z.high, z.low + load(low + row));
      z.low = w == 0 ? Vector{} : z.low;
      store(out + stride + row, z.low);
      lows = z.low == 0 ? lows : broadcast(1);
    }
    z.high = w == 0 ? Vector{} : z.high;
    store(out + row, z.high);
    squares = multiply_add(w * z.high, z.high, squares);
    if (weighted) {
      const Double<Vector> product = loose_product(z, {w, Vector{}});
      store(out + (2 * stride) + row, product.high);
      store(out + (3 * stride) + row, product.low);
    }
  }
  notes_[column] = std::sqrt(sum_lanes(squares));
  notes_[columns_ + column] = weighted ? 1 : sum_lanes(lows);
}

void ExactGram::set_column(Index column, const double* high, const double* low, double shift,
                           const double* weight, Index rows) {
  is_rounded_[column] = false;
  set<false>(column, high, low, shift, weight, rows);
}

void ExactGram::set_rounded_column(Index column, const double* values, double shift,
                                   const double* weight, Index rows) {
  clear_low_parts(column);
  set<true>(column, values, nullptr, shift, weight, rows);
}

std::pair<double*, Index> ExactGram::open_rounded_columns(Index first,
                                                          std::span<const double> norms) {
  for (Index column = first; column < first + std::ssize(norms); ++column) {
    clear_low_parts(column);
    notes_[column] = norms[column - first];
    notes_[columns_ + column] = 0;
  }
  return {tile_[parts_ * first], parts_ * tile_.stride()};
}

void ExactGram::clear_low_parts(Index column) {
  if (!is_rounded_[column]) std::fill_n(tile_[(parts_ * column) + 1], tile_.stride(), 0);
  is_rounded_[column] = true;
}

bool ExactGram::are_whole(Index count, Index rows) const {
  constexpr double rounder = 0x1.8p52;
  Vector others{};
  for (Index column = 0; column < count; ++column) {
    if (notes_[columns_ + column] != 0) return false;
    for (Index row = 0; row < rows; row += lanes) {
      const Vector z = load(tile_[parts_ * column] + row);
      others = (z + rounder) - rounder == z ? others : broadcast(1);
    }
  }
  return sum_lanes(others) == 0;
}

void ExactGram::add_to(const Trapezoid& shape, double* values, Index rows, Index first_column,
                       const Lines& ahead) const {
  const double* norms = notes_.data();
  const auto has_low = [&](Index first) {
    const double* counts = notes_.data() + columns_;
    return std::any_of(counts + first, counts + std::min(first + block_size, columns_),
                       [](double count) { return count != 0; });
  };
  const Index steps = round_up(rows, lanes) / lanes;
  Index leaps_left = round_up(shape.height(), block_size) * columns_ / (block_size * block_size);
  Prefetcher prefetcher(ahead, steps * leaps_left);
  for_each_block<block_size, block_size>(shape, [&](Index row, Index column) {
    const Index width = std::min(block_size, columns_ - column);
    if (leaps_left-- > 0) prefetcher.leap(steps);
    if (column + width <= first_column) return;
    const Operands in{weighted_column(row).high, tile_[parts_ * column], tile_.stride(),
                      parts_ * tile_.stride(), rows};
    BlockSums sums;
    block_kernels[row == column ? 1 : 0][has_low(row) || has_low(column) ? 1 : 0][width - 1](
        in, norms + row, norms + column, sums);
    for (Index a = std::max(row, shape.height());
         shape.has_diagonal() && row == column && a < row + width; ++a) {
      const Index entry = (a - row) * (block_size + 1);
      shape.diagonal(values).add(a, {sums.high[entry], sums.low[entry]});
    }
    for (Index a = row; a < std::min(row + block_size, shape.height()); ++a) {
      const DoubleDoubleRow out = shape.row(values, a);
      for (Index b = std::max(a, column); b < column + width; ++b) {
        const Index entry = ((a - row) * block_size) + (b - column);
        out.add(b, {sums.high[entry], sums.low[entry]});
      }
    }
  });
}

}  // namespace gramfit
