#include "covariance/score_products.hpp"

#include <algorithm>
#include <array>

#include "covariance/group_scores.hpp"
#include "covariance/repair.hpp"
#include "design/memory_limit.hpp"
#include "kernels/exact_gram.hpp"
#include "kernels/transpose.hpp"
#include "run/each.hpp"
#include "solve/meat_root.hpp"

namespace gramfit {
namespace {

void to_columns(const double* rows, Index count, Index stride, const Panel& columns, Index first) {
  double* out = columns[first];
  const Index gap = columns.stride();
  for (Index row = 0; row < count; row += short_lanes) {
    std::array<const double*, short_lanes> starts;
    for (Index k = 0; k < short_lanes; ++k)
      starts[k] = rows + (std::min(row + k, count - 1) * stride);
    for (Index j = 0; j < stride; j += short_lanes) {
      const std::array square = rows_of<Short>(starts.data(), j);
      for (Index k = 0; k < short_lanes; ++k) store(out + ((j + k) * gap) + row, square[k]);
    }
  }
}

// `sums` are a packed triangle as large as the dense values.
void add_dense_products(double* sums, const ScoreRows& rows, Index first, Index last) {
  const ScoreFormat& format = rows.format;
  const Index stride = format.stride();
  const Index length = std::min(last - first, best_tile_length(format.dense));
  const Panel columns(length, stride * (format.is_exact ? 2 : 1));
  ExactGram kernel(length, format.dense, false);
  for (; first < last; first += length) {
    const Index count = std::min(length, last - first);
    to_columns(&rows.high[first * stride], count, stride, columns, 0);
    if (format.is_exact) to_columns(&rows.low[first * stride], count, stride, columns, stride);
    for (Index j = 0; j < format.dense; ++j) {
      kernel.set_column(j, columns[j], format.is_exact ? columns[stride + j] : nullptr, 0, nullptr,
                        count);
    }
    kernel.add_to({format.dense, format.dense}, sums, count);
  }
}

// Each of a few pieces takes its turn of blocks of rows, so that threads change no bit.
void add_dense_products(DoubleDoubleSymmetric& meat, const ScoreRows& rows,
                        const Schedule& schedule) {
  const Index corner = rows.format.sparse;
  const Index dense = rows.format.dense;
  const Index block = std::clamp<Index>((Index{1} << 26) / (dense * dense), 256, Index{1} << 16);
  if (rows.size() <= block) {
    add_dense_products(meat[corner].high + corner, rows, 0, rows.size());
    return;
  }
  const Index count = std::clamp<Index>((Index{1} << 24) / (dense * dense), 2, 8);
  std::vector pieces(count, DoubleDoubleSymmetric(dense));
  for (Index start = 0; start < rows.size(); start += count * block) {
    run_each(count, schedule, [&](Index i) {
      const Index first = start + (i * block);
      if (first >= rows.size()) return;
      add_dense_products(pieces[i][0].high, rows, first, std::min(first + block, rows.size()));
    });
  }
  for (const DoubleDoubleSymmetric& piece : pieces) {
    for (Index j = 0; j < dense; ++j)
      add_scaled(meat[corner + j].from(corner), {1}, piece[j], j, dense);
  }
}

// A column at a time, so that its row of the meat stays in the cache.
void add_cell_products(DoubleDoubleSymmetric& meat, const ScoreRows& rows,
                       const Schedule& schedule) {
  const ScoreFormat& format = rows.format;
  const std::vector<ScoreRows::Cell>& cells = rows.cells;
  const Buckets by_column(std::ssize(cells), format.sparse,
                          [&](Index i) { return cells[i].column; });
  const std::vector<double> no_lows(format.stride());
  run_ranges(format.sparse, schedule, [&](Index first, Index last) {
    for (Index column = first; column < last; ++column) {
      const DoubleDoubleRow sums = meat[column];
      const std::span<const std::int32_t> own = by_column[column];
      for (Index k = 0; k < std::ssize(own); ++k) {
        const Index coming = own[std::min(k + 6, std::ssize(own) - 1)];
        for (Index j = coming; j < std::min(coming + 16, std::ssize(cells)); j += 2)
          __builtin_prefetch(&cells[j]);
        const Index i = own[k];
        const Index row = cells[i].row;
        const DoubleDouble value = cells[i].value;
        for (Index j = i; j < std::ssize(cells) && cells[j].row == row; ++j) {
          sums.add(cells[j].column, loose_product(value, cells[j].value));
        }
        const Index start = row * format.stride();
        const double* lows = format.is_exact ? &rows.low[start] : no_lows.data();
        add_scaled(sums.from(format.sparse), value, {&rows.high[start], lows}, 0, format.dense);
      }
    }
  });
}

// What each column's rounding is relative to, and 0 for those that the fit left out.
std::vector<double> norms_of(const ScoreColumns& columns, const ScoreFormat& format,
                             const DoubleDoubleSymmetric& meat,
                             const DoubleDoubleSymmetric* subtracted) {
  std::vector<double> norms(meat.size());
  for (Index column = 0; column < std::ssize(columns.places); ++column) {
    const Index slope = columns.design.arrangement->places[column];
    if (slope >= 0 && !columns.design.factorization.keeps(slope)) continue;
    const Index place = columns.places[column];
    const Index j = place == none ? column : format.sparse + place;
    norms[j] = std::sqrt(meat[j].high[j] + (subtracted == nullptr ? 0 : (*subtracted)[j].high[j]));
  }
  return norms;
}

}  // namespace

DoubleDoubleSymmetric empty_meat(const ScoreFormat& format) {
  const Index size = format.sparse + format.dense;
  refuse_excess_memory(2 * size * size, {{size, "coefficients with robust errors"}});
  return DoubleDoubleSymmetric(size);
}

void add_products(DoubleDoubleSymmetric& meat, ScoreRows& rows, const Schedule& schedule) {
  if (rows.size() > 0) add_dense_products(meat, rows, schedule);
  rows.compact();
  if (!rows.cells.empty()) add_cell_products(meat, rows, schedule);
}

void add_meat(DoubleDoubleSymmetric& meat, const DoubleDoubleSymmetric& other, double sign) {
  for (Index j = 0; j < meat.size(); ++j) meat.add_to_row(j, {sign}, other[j]);
}

Scores scores_of(const Solution& solution, ScoreRows& rows, double factor,
                 const Schedule& schedule) {
  const Design& design = *solution.design;
  if (design.rank <= most_rank_reduced_at_once || rows.size() > 4 * design.rank) {
    DoubleDoubleSymmetric meat = empty_meat(rows.format);
    add_products(meat, rows, schedule);
    return scores_of(solution, rows.format, std::move(meat), nullptr, factor, schedule);
  }
  const ScoreColumns columns(design, rows.format);
  rows.compact();
  Scores scores;
  for (Index i = 0; i < rows.size(); ++i) {
    scores.rows.push_back(columns.to_design(rows, i, std::sqrt(factor) * residual_unit(solution)));
  }
  return scores;
}

Scores scores_of(const Solution& solution, const ScoreFormat& format, DoubleDoubleSymmetric meat,
                 const DoubleDoubleSymmetric* subtracted, double factor, const Schedule& schedule) {
  const ScoreColumns columns(*solution.design, format);
  const std::vector<double> norms = norms_of(columns, format, meat, subtracted);
  if (subtracted != nullptr) add_meat(meat, *subtracted, -1);
  const auto to_design = [&](DoubleDoubleRow row) {
    SparseRow cells;
    for (Index j = 0; j < format.sparse; ++j) {
      if (row.high[j] != 0) cells.push_back({j, row[j]});
    }
    return columns.to_design(
        std::move(cells), [&](Index j) { return row[format.sparse + j]; },
        std::sqrt(factor) * residual_unit(solution));
  };
  Scores scores;
  scores.is_reduced = true;
  SparseRows negative;
  const RowVisitor add_negative = [&](DoubleDoubleRow row) { negative.push_back(to_design(row)); };
  for_each_row_of_root(
      meat, norms, schedule, [&](DoubleDoubleRow row) { scores.rows.push_back(to_design(row)); },
      subtracted == nullptr ? RowVisitor() : add_negative);
  // A variance can also be small because each way's is, and then it has all its digits.
  const auto ways_cancel = [&] {
    add_meat(meat, *subtracted, -least_length * least_length);
    bool has_negative = false;
    for_each_row_of_root(
        meat, norms, schedule, [](DoubleDoubleRow /*row*/) {},
        [&](DoubleDoubleRow /*row*/) { has_negative = true; });
    return has_negative;
  };
  if (subtracted != nullptr && factor * residual_unit(solution) > 0 && solution.design->rank > 0)
    scores.is_repaired = repair(solution, scores.rows, negative, ways_cancel, schedule);
  return scores;
}

double small_sample_factor(const Solution& solution, Index clusters, double parameters) {
  if (clusters < 2 || solution.df_resid() == 0) return 0;
  const auto count = static_cast<double>(clusters);
  const double rows = solution.design->observations;
  return count / (count - 1) * std::max(rows - 1, 0.0) / (rows - parameters);
}

}  // namespace gramfit
