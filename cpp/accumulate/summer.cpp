#include "accumulate/summer.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "accumulate/conditioning.hpp"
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

// The dense columns in the order of a repair: the constant, the dependent columns with the whole
// numbers first, and the rest. Products of two whole numbers were not rounded, and need no repair.
struct RepairOrder {
  RepairOrder(const Moments& moments, std::span<const Index> dependent)
      : columns{0}, exact(std::ssize(dependent) + 1) {
    columns.insert(columns.end(), dependent.begin(), dependent.end());
    const auto is_whole = [&](Index j) { return seems_whole(moments, j); };
    if (is_whole(0)) {
      std::ranges::sort(columns, {}, [&](Index j) { return std::pair(!is_whole(j), j); });
      whole = std::ranges::count_if(columns, is_whole);
    }
    for (Index j = 1; j < moments.plan().width(); ++j) {
      if (!std::ranges::binary_search(dependent, j)) columns.push_back(j);
    }
  }

  // The other columns may be rounded as they are shifted. They are well conditioned, so that does
  // no harm if all their exact products are of the same rounded values.
  void load(const Tile& tile, const double* shift, ExactGram& kernel) const {
    kernel.set_column(0, ones.data(), nullptr, 0, tile.weight, tile.rows);
    for (Index i = 1; i < std::ssize(columns); ++i) {
      const auto [high, low] = tile.dense[columns[i] - 1];
      if (i < exact || low != nullptr) {
        kernel.set_column(i, high, low, shift[columns[i]], tile.weight, tile.rows);
      } else {
        kernel.set_rounded_column(i, high, shift[columns[i]], tile.weight, tile.rows);
      }
    }
  }

  std::vector<Index> columns;
  Index exact;
  Index whole = 0;
};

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
      if (!is_centred || !repair(segment(), rounded, dependent)) {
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

// Sums the cells, and every product with a dependent column, exactly. True if the result stands.
bool Summer::repair(const Segment& segment, RoundedSums& rounded,
                    std::span<const Index> dependent) {
  if (dependent.empty()) return false;
  Moments& moments = rounded.moments;
  const RepairOrder order(moments, dependent);
  const Trapezoid shape(order.exact, plan_.width());
  Buffer sums(shape.size());
  Lines ahead;
  if (rounded.cells) rounded.cells.emplace(plan_, segment.rows);
  const Index end = segment.first + segment.rows;
  for (Index start = segment.first; start < end; start += tile_length_) {
    job_.check();
    const Tile& tile = segment.reader.read(start, std::min(tile_length_, end - start));
    segment.reader.share_fetching(start + tile.rows, tile.rows, 0, ahead);
    ExactGram& kernel = exact_kernel(!tile.is_unweighted());
    order.load(tile, moments.shift(), kernel);
    if (!kernel.are_whole(order.whole, tile.rows)) return false;
    kernel.add_to(shape, sums.data(), tile.rows, order.whole, ahead);
    if (rounded.cells) rounded.cells->add_exactly(tile, kernel, order.columns);
  }
  for (Index a = 0; a < order.exact; ++a) {
    for (Index b = std::max(a, order.whole); b < plan_.width(); ++b) {
      const auto [row, column] = std::minmax(order.columns[a], order.columns[b]);
      plan_.dense_shape.row(moments.dense(), row).set(column, shape.at(sums.data(), a, b));
    }
  }
  return is_well_conditioned(moments, cells_of(rounded), dependent, job_);
}

// A wild value of almost no weight can spoil the first mean too. Each round gains 16 digits.
Moments Summer::sum_accurately(const Segment& segment, Moments empty) {
  Moments moments = std::move(empty);
  for (Index round = 0;; ++round) {
    method_ == Method::qr ? sum_by_qr(segment, moments) : sum_exactly(segment, moments);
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
