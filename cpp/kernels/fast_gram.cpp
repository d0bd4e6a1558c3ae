// Each entry is a dot product of two columns, vectorised along the rows. That one shape suits
// every width, from one column to thousands. A block of entries shares its loads.
#include "kernels/fast_gram.hpp"

#include <array>
#include <utility>

#include "kernels/blocks.hpp"
#include "kernels/transpose.hpp"

namespace gramfit {
namespace {

constexpr Index block_height = vector_registers == 32 ? 4 : 3;
constexpr Index block_width = vector_registers == 32 ? 6 : 4;
constexpr Index block_entries = block_height * block_width;
static_assert(block_entries % lanes == 0);

// Walks a list of cache lines at a fractional pace, so that it ends with the tile.
struct Prefetcher {
  static constexpr unsigned fraction_bits = 24;
  static constexpr Index per_step = (lanes + 3) / 4;
  const std::byte* const* lines;
  std::size_t pace;
  std::size_t position = 0;

  void step() {
    for (Index i = 0; i < per_step; ++i, position += pace) {
      __builtin_prefetch(lines[position >> fraction_bits], 0, 2);
    }
  }
};

template <Index Width, bool OnDiagonal>
void add_block(const double* left, const double* right, Index stride, Index rows, double* sums,
               Prefetcher& shared_prefetcher) {
  constexpr Index height = OnDiagonal ? std::min(block_height, Width) : block_height;
  Prefetcher prefetcher = shared_prefetcher;
  for (Index entry = 0; entry < 2 * block_entries; entry += row_padding)
    __builtin_prefetch(sums + entry, 1);
  Vector products[block_entries] = {};
  for (const double* end = left + rows; left < end; left += lanes, right += lanes) {
    prefetcher.step();
    Vector a[height];
#pragma GCC unroll 8
    for (Index i = 0; i < height; ++i) a[i] = load(left + (i * stride));
#pragma GCC unroll 8
    for (Index j = 0; j < Width; ++j) {
      const Vector b = in_register(load(right + (j * stride)));
#pragma GCC unroll 8
      for (Index i = 0; i < height; ++i) {
        Vector& product = products[(j * block_height) + i];
        if (!OnDiagonal || i <= j) product = multiply_add(a[i], b, product);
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

FastGram::FastGram(Index columns) : columns_(columns) {
  for_each_block<block_height, block_width>(columns, [this](Index, Index) { ++blocks_; });
  sums_.resize(2 * block_entries * blocks_);
}

void FastGram::add(const Panel& tile, Index rows, const Lines& ahead) {
  const auto* at_hand = reinterpret_cast<const std::byte*>(tile[0]);
  const std::size_t fetches = blocks_ * (round_up(rows, lanes) / lanes) * Prefetcher::per_step;
  const std::size_t lines = std::min<std::size_t>(ahead.count(), fetches);
  Prefetcher prefetcher{lines == 0 ? &at_hand : ahead.data(),
                        (lines << Prefetcher::fraction_bits) / fetches};
  double* sums = sums_.data();
  for_each_block<block_height, block_width>(columns_, [&](Index row, Index column) {
    const Index width = std::min(block_width, columns_ - column);
    block_kernels[row == column ? 1 : 0][width - 1](tile[row], tile[column], tile.stride(), rows,
                                                    sums, prefetcher);
    sums += 2 * block_entries;
  });
}

void FastGram::write(const Trapezoid& shape, double* values) const {
  const double* sums = sums_.data();
  for_each_block<block_height, block_width>(columns_, [&](Index row, Index column) {
    for (Index a = row; a < std::min(row + block_height, columns_); ++a) {
      const WideRow out = shape.row(values, a);
      for (Index b = std::max(a, column); b < std::min(column + block_width, columns_); ++b) {
        const Index entry = ((b - column) * block_height) + (a - row);
        out.set(b, exact_sum(sums[entry], sums[block_entries + entry]));
      }
    }
    sums += 2 * block_entries;
  });
}

}  // namespace gramfit
