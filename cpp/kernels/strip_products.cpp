#include "kernels/strip_products.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kernels/transpose.hpp"

namespace gramfit {
namespace {

constexpr Index left_at_once = 3;
constexpr Index right_at_once = vector_registers == 32 ? 8 : 4;

template <Index Height>
void multiply_strip(const double* left, const double* right, Index stride, Index rows, double* out,
                    Prefetcher& shared_prefetcher) {
  Prefetcher prefetcher = shared_prefetcher;
  Vector products[Height][right_at_once] = {};
  for (const double* end = left + rows; left < end; left += lanes, right += lanes) {
    prefetcher.step();
    Vector a[Height];
#pragma GCC unroll 8
    for (Index i = 0; i < Height; ++i) a[i] = load(left + (i * stride));
#pragma GCC unroll 8
    for (Index j = 0; j < right_at_once; ++j) {
      const Vector b = in_register(load(right + (j * stride)));
#pragma GCC unroll 8
      for (Index i = 0; i < Height; ++i) products[i][j] = multiply_add(a[i], b, products[i][j]);
    }
  }
  shared_prefetcher = prefetcher;
#pragma GCC unroll 8
  for (Index i = 0; i < Height; ++i) {
#pragma GCC unroll 8
    for (Index j = 0; j < right_at_once; j += lanes)
      store(out + (i * strip_width) + j, sum_each(products[i] + j));
  }
}

void square_strip(const Panel& strip, Index rows, double* out) {
  Vector squares[strip_width] = {};
  for (Index row = 0; row < rows; row += lanes) {
#pragma GCC unroll 8
    for (Index j = 0; j < strip_width; ++j) {
      const Vector b = in_register(load(strip[j] + row));
      squares[j] = multiply_add(b, b, squares[j]);
    }
  }
#pragma GCC unroll 8
  for (Index j = 0; j < strip_width; j += lanes) store(out + j, sum_each(squares + j));
}

constexpr Index left_in_place = vector_registers == 32 ? 11 : 5;

// No sum in double is longer than those of a lane in the other kernels.
constexpr Index rows_in_place = 64;

// How far ahead in its row each value is fetched.
constexpr Index fetched_columns = 48;

// Two vectors of columns, of which each lane is a sum of its own.
struct Block {
  const std::byte* values;
  Index row_stride;
  Index rows;
  Index ahead;  // the bytes from each row to those that it fetches
  const double* shift;
  std::array<double*, 2> out;
};

// Adds to the rows of the products from `top`, and to the squares unless their row is 0.
template <Index Height>
void multiply_in_place(const Block& block, const double* left, Index stride, Index top,
                       Index row_of_squares) {
  const std::array shift{load(block.shift), load(block.shift + lanes)};
  Vector products[Height][2] = {};
  Vector squares[2] = {};
  const std::byte* values = block.values;
  for (const double* end = left + block.rows; left < end; ++left, values += block.row_stride) {
    Vector z[2];
#pragma GCC unroll 2
    for (Index j = 0; j < 2; ++j) {
      __builtin_prefetch(values + block.ahead + (j * sizeof(Vector)), 0, 2);
      z[j] = load(values + (j * sizeof(Vector))) - shift[j];
      squares[j] = multiply_add(z[j], z[j], squares[j]);
    }
#pragma GCC unroll 12
    for (Index i = 0; i < Height; ++i) {
      const Vector a = in_register(broadcast(left[i * stride]));
      products[i][0] = multiply_add(a, z[0], products[i][0]);
      products[i][1] = multiply_add(a, z[1], products[i][1]);
    }
  }
#pragma GCC unroll 2
  for (Index j = 0; j < 2; ++j) {
    const auto add = [out = block.out[j]](Index row, Vector sum) {
      store(out + (row * strip_width), load(out + (row * strip_width)) + sum);
    };
#pragma GCC unroll 12
    for (Index i = 0; i < Height; ++i) add(top + i, products[i][j]);
    if (row_of_squares != 0) add(row_of_squares, squares[j]);
  }
}

constexpr auto in_place_by_height = []<Index... Lower>(std::integer_sequence<Index, Lower...>) {
  return std::array{multiply_in_place<Lower + 1>...};
}(std::make_integer_sequence<Index, left_in_place>{});

}  // namespace

StripProducts::StripProducts(Index height, Index width)
    : height_(height),
      tile_(place_of(0, round_up(width, strip_width))),
      high_(tile_.size()),
      low_(tile_.size()) {}

Index StripProducts::steps(Index rows) const {
  const Index blocks = (height_ + left_at_once - 1) / left_at_once * (strip_width / right_at_once);
  return blocks * (round_up(rows, lanes) / lanes);
}

void StripProducts::set(Index column, const Panel& left, const Panel& strip, Index rows,
                        Prefetcher& prefetcher) {
  constexpr std::array by_height{multiply_strip<1>, multiply_strip<2>, multiply_strip<3>};
  double* out = &tile_[place_of(0, column)];
  for (Index a = 0; a < height_; a += left_at_once) {
    for (Index b = 0; b < strip_width; b += right_at_once) {
      by_height[std::min(left_at_once, height_ - a) - 1](left[a], strip[b], strip.stride(), rows,
                                                         out + (a * strip_width) + b, prefetcher);
    }
  }
  square_strip(strip, rows, out + (height_ * strip_width));
}

std::optional<Index> StripProducts::set_in_place(Index column, const Panel& left, const Strip& from,
                                                 const double* shift) {
  constexpr Index size = sizeof(double);
  const Index width = from.width - (from.width % (2 * strip_width));
  const Index lead = std::min(width, fetched_columns);
  const auto out = [&](Index a, Index j) { return tile_.data() + place_of(a, column + j); };
  std::fill(out(0, 0), out(0, width), 0);
  for (Index row = 0; row < from.rows; row += rows_in_place) {
    for (Index j = 0; j < width; j += 2 * lanes) {
      const Index wrap = j + lead < width ? 0 : (rows_in_place * from.row_stride) - (width * size);
      const Block block{from.data + (row * from.row_stride) + (j * size),
                        from.row_stride,
                        std::min(rows_in_place, from.rows - row),
                        (lead * size) + wrap,
                        shift + j,
                        {out(0, j), out(0, j + lanes)}};
      for (Index a = 0; a < height_; a += left_in_place) {
        in_place_by_height[std::min(left_in_place, height_ - a) - 1](
            block, left[a] + row, left.stride(), a, a == 0 ? height_ : 0);
      }
    }
  }
  Vector squares{};
  for (Index j = 0; j < width; j += lanes) squares += load(out(height_, j));
  return std::isfinite(sum_lanes(squares)) ? std::optional(width) : std::nullopt;
}

void StripProducts::add_tile() {
  for (Index i = 0; i < std::ssize(tile_); i += lanes) {
    const auto [high, low] = exact_sum(load(&high_[i]), load(&tile_[i]));
    store(&high_[i], high);
    store(&low_[i], load(&low_[i]) + low);
  }
}

}  // namespace gramfit
