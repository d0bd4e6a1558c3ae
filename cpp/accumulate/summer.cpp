#include "accumulate/summer.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "accumulate/scaled_tiles.hpp"
#include "algebra/dense.hpp"
#include "kernels/fast_gram.hpp"

namespace gramfit {
namespace {

constexpr Index least_fast_products = 30'000;
constexpr double least_eigenvalue = 1e-5;
constexpr Index sampled_rows = 8;
constexpr double most_cancellation = 16;
constexpr Index most_rounds = 20;

// The exact kernel's error shrinks with its tile. Powers can be ill-conditioned enough to show
// that, and with few rows short tiles cost little.
Index choose_tile_length(const Plan& plan, Index rows) {
  return plan.keeps_low && rows <= 512 ? 16 : best_tile_length(plan.width());
}

bool is_well_conditioned(const Moments& moments, Job& job) {
  const Trapezoid& shape = moments.plan().dense_shape;
  std::vector<Index> varying;
  std::vector<double> scales;
  for (Index j = 0; j < shape.width(); ++j) {
    if (moments.at(j, j).high == 0) continue;
    varying.push_back(j);
    scales.push_back(1 / std::sqrt(moments.at(j, j).high));
  }
  const Index size = std::ssize(varying);
  Matrix scaled(size, size);
  for (Index a = 0; a < size; ++a) {
    const double* row = shape.row(moments.dense(), varying[a]).high;
    for (Index b = a; b < size; ++b) scaled[a][b] = row[varying[b]] * scales[a] * scales[b];
    scaled[a][a] -= least_eigenvalue;
  }
  return factor_cholesky(scaled, {1, {}, {}, &job});
}

double centred_squares(const Moments& moments, Index column) {
  const double sum = moments.at(0, column).high;
  return moments.at(column, column).high - (sum * (sum / moments.weight()));
}

bool is_near_centre(const Moments& moments) {
  for (Index j = 1; j < moments.plan().width(); ++j) {
    if (most_cancellation * centred_squares(moments, j) < moments.at(j, j).high) return false;
  }
  return true;
}

// A mean that is small beside the spread is not worth taking off, which would round.
Moments empty_near_mean(const Moments& moments) {
  Moments fresh(moments.plan());
  for (Index j = 1; j < moments.plan().width(); ++j) {
    const double mean = moments.mean(j);
    const bool is_small = mean * mean * moments.weight() < 4 * centred_squares(moments, j);
    fresh.shift()[j] = is_small ? 0 : mean;
  }
  return fresh;
}

}  // namespace

// Few rows for their width are never well conditioned.
bool is_worth_trying_fast(Index rows, Index width) {
  return rows * width * width > least_fast_products && 8 * rows > 9 * width;
}

Summer::Summer(const Plan& plan, Index most_rows, Method method, Job& job)
    : plan_(plan),
      tile_length_(std::min(most_rows, choose_tile_length(plan, most_rows))),
      method_(method),
      job_(job) {}

Moments Summer::sum(const Segment& segment) {
  Moments moments(plan_);
  if (!choose_shift(segment, moments)) return moments;
  const bool may_round = plan_.tables.empty();
  const auto sum_accurately =
      may_round && method_ == Method::qr ? &Summer::sum_by_qr : &Summer::sum_exactly;
  bool settled = false;
  if (may_round && method_ == Method::automatic &&
      is_worth_trying_fast(segment.rows, plan_.width())) {
    sum_fast(segment, moments);
    settled = is_well_conditioned(moments, job_);
  } else {
    (this->*sum_accurately)(segment, moments);
    settled = is_near_centre(moments);
  }
  // A wild value of almost no weight can spoil the first mean too. Each round gains 16 digits.
  for (Index round = 0; !settled && round < most_rounds; ++round) {
    Moments fresh = empty_near_mean(moments);
    if (round > 0 && std::equal(moments.shift(), moments.shift() + plan_.width(), fresh.shift()))
      break;
    moments = std::move(fresh);
    (this->*sum_accurately)(segment, moments);
    settled = is_near_centre(moments);
  }
  moments.centred_weight = moments.weight();
  return moments;
}

// The mean of the first few kept rows, which is exact for a constant. False if no row is kept.
bool Summer::choose_shift(const Segment& segment, Moments& moments) const {
  const Index end = segment.first + segment.rows;
  for (Index start = segment.first; start < end; start += tile_length_) {
    const Tile& tile = segment.reader.read(start, std::min(tile_length_, end - start));
    std::array<Index, sampled_rows> kept{};
    Index count = 0;
    for (Index row = 0; row < tile.rows && count < sampled_rows; ++row) {
      if (tile.keeps(row)) kept[count++] = row;
    }
    if (count == 0) continue;
    for (Index j = 1; j < plan_.width(); ++j) {
      const double* values = tile.dense[j - 1].high;
      double sum = 0;
      for (Index i = 1; i < count; ++i) sum += values[kept[i]] - values[kept[0]];
      double& shift = moments.shift()[j] = values[kept[0]] + (sum / static_cast<double>(count));
      // A tiny shift is the only trace of values whose squares underflow.
      for (Index i = 0; shift == 0 && i < count; ++i) {
        if (std::abs(values[kept[i]]) < least_magnitude) shift = values[kept[i]];
      }
    }
    return true;
  }
  return false;
}

void Summer::sum_fast(const Segment& segment, Moments& moments) {
  const Index length = std::min(tile_length_, fast_tile_length(plan_.width()));
  ScaledTiles tiles(segment.reader, plan_.width(), length, moments.shift());
  FastGram kernel(plan_.width());
  const Index end = segment.first + segment.rows;
  for (Index start = segment.first; start < end; start += length) {
    job_.check();
    const Index count = std::min(length, end - start);
    const Panel& tile = tiles.read(start, count, moments.totals);
    const Lines& ahead = tiles.left_to_fetch(start + count, count);
    const auto add = [&](Index piece) { kernel.add(piece, tile, count, ahead); };
    job_.share(kernel.pieces(), std::ref(add));
  }
  kernel.write(plan_.dense_shape, moments.dense());
}

ExactGram& Summer::exact_kernel(bool weighted) {
  std::optional<ExactGram>& kernel = weighted ? weighted_ : unweighted_;
  if (!kernel)
    kernel.emplace(method_ == Method::qr ? tile_rows : tile_length_, plan_.width(), weighted);
  return *kernel;
}

void Summer::sum_exactly(const Segment& segment, Moments& moments) {
  RowMemory memory;
  std::optional<RowStore> rows;
  std::optional<Workspace> workspace;
  if (!plan_.tables.empty()) {
    rows.emplace(plan_, tile_length_, memory);
    workspace.emplace(plan_);
  }
  segment.for_each_tile(
      [&](const Tile& tile, Index start) {
        if (start != segment.first) job_.check();
        const auto is_neutral = [](double weight) { return weight == 0 || weight == 1; };
        ExactGram& kernel =
            exact_kernel(tile.weight != nullptr &&
                         !std::all_of(tile.weight, tile.weight + tile.rows, is_neutral));
        kernel.set_column(0, ones.data(), nullptr, 0, tile.weight, tile.rows);
        for (Index j = 1; j < plan_.width(); ++j) {
          const auto [high, low] = tile.dense[j - 1];
          kernel.set_column(j, high, low, moments.shift()[j], tile.weight, tile.rows);
        }
        kernel.add_to(plan_.dense_shape, moments.dense(), tile.rows);
        moments.totals.add(tile.weight, tile.rows);
        if (!rows || !workspace) return;
        rows->clear();
        rows->append(tile);
        moments.add_to_cells(*rows, *workspace);
      },
      tile_length_);
}

// Adding RᵀR without rounding is the same as stacking the factors.
void Summer::sum_by_qr(const Segment& segment, Moments& moments) {
  const Index width = plan_.width();
  const Index block_rows = round_up(4 * width, tile_rows);
  const Index end = segment.first + segment.rows;
  ScaledTiles tiles(segment.reader, width, tile_rows, moments.shift());
  ExactGram& kernel = exact_kernel(false);
  for (Index first = segment.first; first < end; first += block_rows) {
    const Segment block{segment.reader, first, std::min(block_rows, end - first)};
    Matrix columns(width, round_up(block.rows, row_padding));
    block.for_each_tile([&](const Tile& tile, Index start) {
      job_.check();
      const Panel& scaled = tiles.read(start, tile.rows, moments.totals);
      for (Index j = 0; j < width; ++j)
        std::copy_n(scaled[j], tile.rows, columns[j] + (start - first));
    });
    factor_householder(columns);
    const Index height = std::min(width, block.rows);
    for (Index top = 0; top < height; top += tile_rows) {
      const Index count = std::min(tile_rows, height - top);
      for (Index j = 0; j < width; ++j) {
        kernel.set_column(j, columns[j] + top, nullptr, 0, nullptr, count);
      }
      kernel.add_to(plan_.dense_shape, moments.dense(), count);
    }
  }
}

}  // namespace gramfit
