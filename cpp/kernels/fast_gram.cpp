// Each entry is a dot product of two columns, vectorised along the rows. That one shape suits
// every width, from one column to thousands. A block of entries shares its loads.
#include "kernels/fast_gram.hpp"

#include <array>
#include <utility>

#include "kernels/transpose.hpp"

namespace gramfit {
namespace {

constexpr Index block_height = vector_registers == 32 ? 4 : 3;
constexpr Index block_width = vector_registers == 32 ? 6 : 4;
constexpr Index block_entries = block_height * block_width;
static_assert(block_entries % lanes == 0);

// Long enough to be worth waking a thread for.
constexpr Index stripes_in_piece = 16;

// `OnlySquares` is for a block under the trapezoid.
template <Index Width, bool OnDiagonal, bool Fetches = true, bool OnlySquares = false>
[[gnu::always_inline]] inline void add_block(const double* left, const double* right, Index stride,
                                             Index rows, double* sums,
                                             Prefetcher& shared_prefetcher) {
  constexpr Index height = OnDiagonal ? std::min(block_height, Width) : block_height;
  Prefetcher prefetcher = shared_prefetcher;
  for (Index entry = 0; entry < 2 * block_entries; entry += row_padding)
    __builtin_prefetch(sums + entry, 1);
  Vector products[block_entries] = {};
  for (const double* end = left + rows; left < end; left += lanes, right += lanes) {
    if constexpr (Fetches) prefetcher.step();
    Vector a[height];
#pragma GCC unroll 8
    for (Index i = 0; i < height; ++i) a[i] = load(left + (i * stride));
#pragma GCC unroll 8
    for (Index j = 0; j < Width; ++j) {
      const Vector b = in_register(load(right + (j * stride)));
#pragma GCC unroll 8
      for (Index i = 0; i < height; ++i) {
        Vector& product = products[(j * block_height) + i];
        if (OnlySquares ? i == j : !OnDiagonal || i <= j) product = multiply_add(a[i], b, product);
      }
    }
  }
  shared_prefetcher = prefetcher;
#pragma GCC unroll 12
  for (Index entry = 0; entry < Width * block_height; entry += lanes) {
    const auto [high, low] = exact_sum(load(sums + entry), sum_each(products + entry));
    store(sums + entry, high);
    store(sums + block_entries + entry, load(sums + block_entries + entry) + low);
  }
}

template <bool OnDiagonal, Index... Narrower>
constexpr auto blocks_by_width(std::integer_sequence<Index, Narrower...> /*widths*/) {
  return std::array{add_block<Narrower + 1, OnDiagonal>...};
}

constexpr auto widths = std::make_integer_sequence<Index, block_width>{};
constexpr std::array block_kernels = {blocks_by_width<false>(widths),
                                      blocks_by_width<true>(widths)};

}  // namespace

template <typename Visit>
void FastGram::for_each_needed(Stripe stripe, Visit&& visit) const {
  for_each_block<block_height, block_width>(shape_, stripe, visit);
}

FastGram::FastGram(const Trapezoid& shape) : shape_(shape), columns_(shape.width()) {
  for_each_stripe<block_height>(shape_, [this](Stripe stripe) {
    const Index first_block = blocks_;
    for_each_needed(stripe, [this](Index, Index) { ++blocks_; });
    if (blocks_ > first_block) stripes_.push_back({stripe, first_block});
  });
  sums_.resize(2 * block_entries * blocks_);
}

Index FastGram::pieces() const {
  return std::max<Index>(1, std::ssize(stripes_) / stripes_in_piece);
}

[[gnu::flatten]] void FastGram::add(Index piece, const Panel& tile, Index rows,
                                    const Lines& ahead) {
  const Index first = piece * stripes_in_piece;
  const Index last = piece + 1 == pieces() ? std::ssize(stripes_) : first + stripes_in_piece;
  const Index first_block = stripes_[first].first_block;
  const Index block_steps = round_up(rows, lanes) / lanes;
  Prefetcher prefetcher(ahead, blocks_ * block_steps, first_block * block_steps);
  double* sums = sums_.data() + (2 * block_entries * first_block);
  for (Index i = first; i < last; ++i) {
    for_each_needed(stripes_[i].stripe, [&](Index row, Index column) {
      const Index width = std::min(block_width, columns_ - column);
      // A wide tile has so few lines to fetch for each block that they can all go first.
      if (columns_ > band_width && width == block_width && row != column) {
        prefetcher.leap(block_steps);
        add_block<block_width, false, false>(tile[row], tile[column], tile.stride(), rows, sums,
                                             prefetcher);
      } else if (row >= shape_.height() && width >= block_height) {
        prefetcher.leap(block_steps);
        add_block<block_height, true, false, true>(tile[row], tile[column], tile.stride(), rows,
                                                   sums, prefetcher);
      } else {
        block_kernels[row == column ? 1 : 0][width - 1](tile[row], tile[column], tile.stride(),
                                                        rows, sums, prefetcher);
      }
      sums += 2 * block_entries;
    });
  }
}

void FastGram::write(const Trapezoid& shape, double* values) const {
  const double* sums = sums_.data();
  const auto write_block = [&](Index row, Index column) {
    std::array<double, 2 * block_entries> block;
    for (Index entry = 0; entry < block_entries; entry += lanes) {
      const auto [high, low] = exact_sum(load(sums + entry), load(sums + block_entries + entry));
      store(&block[entry], high);
      store(&block[block_entries + entry], low);
    }
    const auto copy = [&](Index a, Index first, Index last) {
      const bool is_under = row + a >= shape.height();
      if (is_under) last = row == column ? first + 1 : first;
      const DoubleDoubleRow out =
          (is_under ? shape.diagonal(values) : shape.row(values, row + a)).from(column);
      for (Index b = first; b < last; ++b) {
        out.set(b, {block[(b * block_height) + a], block[block_entries + (b * block_height) + a]});
      }
    };
    const bool is_whole = column >= row + block_height && column + block_width <= columns_;
    for (Index a = 0; a < std::min(block_height, columns_ - row); ++a) {
      is_whole
          ? copy(a, 0, block_width)
          : copy(a, std::max<Index>(0, row + a - column), std::min(block_width, columns_ - column));
    }
    sums += 2 * block_entries;
  };
  for (const Placed& each : stripes_) for_each_needed(each.stripe, write_block);
}

}  // namespace gramfit
