#include "accumulate/summer.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "accumulate/conditioning.hpp"
#include "accumulate/repair.hpp"
#include "accumulate/response_strips.hpp"
#include "accumulate/shift.hpp"
#include "algebra/dense.hpp"

namespace gramfit {
namespace {

constexpr Index least_fast_products = 30'000;
constexpr Index most_rounds = 20;

// The exact kernel's error shrinks with its tile. Powers can be ill-conditioned enough to show
// that, and with few rows short tiles cost little.
Index choose_tile_length(const Plan& plan, Index rows) {
  return plan.keeps_low && rows <= 512 ? 16 : best_tile_length(plan.width());
}

const CellTotals* cells_of(const RoundedSums& rounded) {
  return rounded.cells ? &*rounded.cells : nullptr;
}

}  // namespace

// Few rows for their width are never well conditioned.
bool is_worth_trying_fast(const Plan& plan, Index rows) {
  const Index height = plan.dense_shape.height();
  return rows * height * plan.width() > least_fast_products && 8 * rows > 9 * height;
}

Summer::Summer(const Plan& plan, Index most_rows, Method method, Job& job, bool by_cell,
               const Labels* labels)
    : plan_(plan),
      tile_length_(std::min(most_rows, choose_tile_length(plan, most_rows))),
      method_(method == Method::qr && !plan.tables.empty() ? Method::exact : method),
      has_cells_(!plan.tables.empty() && !by_cell),
      labels_(labels),
      job_(job) {}

bool Summer::tries_fast(Index rows) const {
  return method_ == Method::automatic && is_worth_trying_fast(plan_, rows) &&
         !(has_cells_ && has_slopes_in_cells(plan_));
}

Moments Summer::sum(const Segment& segment) {
  if (!tries_fast(segment.rows)) {
    Moments empty(plan_);
    if (!choose_shift(segment, tile_length_, empty)) return empty;
    return sum_accurately(segment, std::move(empty));
  }
  std::optional<RoundedSums> rounded = start(segment, segment.rows);
  if (!rounded) return Moments(plan_);
  add_fast(segment, *rounded);
  return settle(*rounded, [&] { return segment; });
}

std::optional<RoundedSums> Summer::start(const Segment& first_rows, Index rows) const {
  Moments empty(plan_);
  if (!choose_shift(first_rows, tile_length_, empty)) return std::nullopt;
  return RoundedSums(std::move(empty), has_cells_, rows);
}

void Summer::add_fast(const Segment& segment, RoundedSums& rounded) {
  if (!has_cells_ && is_worth_summing_in_strips(plan_)) {
    sum_in_strips(segment, rounded.moments, job_);
    return;
  }
  ScaledTiles tiles(segment.reader, plan_.width(),
                    std::min(segment.rows, fast_tile_length(plan_.width())));
  rounded.add(tiles, segment.first, segment.rows, job_);
}

Moments Summer::settle(RoundedSums& rounded, const std::function<Segment()>& segment) {
  Moments& moments = rounded.moments;
  for (bool may_move = true; rounded.finish(); may_move = false) {
    if (!is_well_conditioned(moments, cells_of(rounded), {}, job_)) {
      const std::vector<Index> dependent = dependent_columns(moments, cells_of(rounded), job_);
      const bool is_centred =
          std::ranges::all_of(dependent, [&](Index j) { return is_near_centre(moments, j); });
      if (!is_centred && may_move) {
        rounded = RoundedSums(empty_near_mean(moments), has_cells_, segment().rows);
        add_fast(segment(), rounded);
        continue;
      }
      if (!is_centred || dependent.empty() ||
          !repair(segment(), tile_length_, dependent, rounded, job_) ||
          !is_well_conditioned(moments, cells_of(rounded), dependent, job_)) {
        return sum_accurately(segment(), empty_near_mean(moments));
      }
    }
    if (rounded.cells) rounded.cells->write(moments);
    moments.centred_weight = moments.weight();
    return std::move(moments);
  }
  Moments empty(plan_);
  std::copy_n(moments.shift(), plan_.width(), empty.shift());
  return sum_accurately(segment(), std::move(empty));
}

// A wild value of almost no weight can spoil the first mean too. Each round gains 16 digits.
Moments Summer::sum_accurately(const Segment& segment, Moments empty) {
  Moments moments = std::move(empty);
  for (Index round = 0;; ++round) {
    method_ == Method::qr ? sum_by_qr(segment, moments) : sum_exactly(segment, moments);
    // Fewer rows than columns have exact dependences, which QR's rounding would move off the rows.
    if (method_ == Method::qr && moments.totals.rows < plan_.width()) {
      moments = empty_near_mean(moments);
      sum_exactly(segment, moments);
    }
    if (round == most_rounds || is_near_centre(moments)) break;
    Moments fresh = empty_near_mean(moments);
    if (std::equal(moments.shift(), moments.shift() + plan_.width(), fresh.shift())) break;
    moments = std::move(fresh);
  }
  moments.centred_weight = moments.weight();
  return moments;
}

ExactGram& Summer::exact_kernel(bool weighted) {
  std::optional<ExactGram>& kernel = weighted ? weighted_ : unweighted_;
  if (!kernel)
    kernel.emplace(method_ == Method::qr ? tile_rows : tile_length_, plan_.width(), weighted);
  return *kernel;
}

// Gives the kernel that holds the tile.
ExactGram& Summer::load(const Tile& tile, const double* shift) {
  ExactGram& kernel = exact_kernel(!tile.is_unweighted());
  kernel.set_column(0, ones.data(), nullptr, 0, tile.weight, tile.rows);
  for (Index j = 1; j < plan_.width(); ++j) {
    const auto [high, low] = tile.dense[j - 1];
    kernel.set_column(j, high, low, shift[j], tile.weight, tile.rows);
  }
  return kernel;
}

void Summer::sum_exactly(const Segment& segment, Moments& moments) {
  std::optional<TableSums> tables;
  if (has_cells_) {
    if (!table_work_) table_work_.emplace(plan_, tile_length_);
    tables.emplace(moments, labels_, segment.rows, tile_length_, *table_work_);
  }
  segment.for_each_tile(
      [&](const Tile& tile, Index start) {
        if (start != segment.first) job_.check();
        const ExactGram& kernel = load(tile, moments.shift());
        kernel.add_to(plan_.dense_shape, moments.dense(), tile.rows);
        moments.totals.add(tile.weight, tile.rows);
        if (tables) tables->add(tile, kernel);
      },
      tile_length_);
  if (tables) tables->finish();
}

// Adding RᵀR without rounding is the same as stacking the factors.
void Summer::sum_by_qr(const Segment& segment, Moments& moments) {
  const Index width = plan_.width();
  const Index block_rows = round_up(4 * width, tile_rows);
  const Index end = segment.first + segment.rows;
  ScaledTiles tiles(segment.reader, width, tile_rows);
  ExactGram& kernel = exact_kernel(false);
  for (Index first = segment.first; first < end; first += block_rows) {
    const Segment block{segment.reader, first, std::min(block_rows, end - first)};
    Matrix columns(width, round_up(block.rows, row_padding));
    block.for_each_tile([&](const Tile& tile, Index start) {
      job_.check();
      const Panel& scaled = tiles.read(start, tile.rows, moments.shift(), moments.totals);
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
