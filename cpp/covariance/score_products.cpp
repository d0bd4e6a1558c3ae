#include "covariance/score_products.hpp"

#include <cmath>

#include "covariance/group_scores.hpp"
#include "covariance/repair.hpp"
#include "design/memory_limit.hpp"
#include "solve/meat_root.hpp"

namespace gramfit {
namespace {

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
