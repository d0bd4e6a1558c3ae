#include "solve/design.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "columns/errors.hpp"
#include "design/memory_limit.hpp"
#include "solve/solution.hpp"

namespace gramfit {

double squared_norm(const WhitenedRows& rows, Index row) {
  const double* dense = rows.dense[row];
  double sum = std::inner_product(dense, dense + rows.dense.columns, dense, 0.0);
  for (const Entry& entry : rows.levels[row]) sum += entry.value.high * entry.value.high;
  return sum;
}

double make_unit_length(WhitenedRows& rows, Index row) {
  const double length = std::sqrt(squared_norm(rows, row));
  const double scale = length > 0 ? 1 / length : 0;
  std::for_each(rows.dense[row], rows.dense[row + 1], [&](double& value) { value *= scale; });
  for (Entry& entry : rows.levels[row]) entry.value.high *= scale;
  return length;
}

DoubleDouble total_weight(const Arrangement& arrangement, std::span<const DoubleDouble> weights) {
  DoubleDouble total;
  for (Index level = 0; level < arrangement.level_count(); ++level) {
    if (arrangement.is_indicator(level)) total = total + weights[level];
  }
  return total;
}

void Design::require_factored() const {
  if (!is_factored()) throw DataError("this kind of fit has no leverages or standard errors");
}

void Design::centre(const SparseRow& row, SparseRow& shares, DoubleDoubleRow slopes) const {
  const Index baseline = arrangement->baseline;
  shares.clear();
  std::fill_n(slopes.high, round_up(slope_count(), row_quantum), 0);
  std::fill_n(slopes.low, round_up(slope_count(), row_quantum), 0);
  DoubleDouble constant;
  DoubleDouble contrasted;
  for (const auto& [column, value] : row) {
    const Index place = arrangement->places[column];
    if (place >= 0) {
      slopes.set(place, value);
    } else if (~place == baseline) {
      constant = value;
    } else {
      shares.push_back({~place, value});
      if (arrangement->is_indicator(~place)) contrasted = contrasted + value;
    }
  }
  if (baseline == none) constant = contrasted;
  if (const DoubleDouble rest = constant - contrasted; baseline != none && rest.high != 0) {
    shares.push_back({baseline, rest});
  }
  for (const Index j : arrangement->numbers().positions) {
    if (constant.high != 0) slopes.add(j, -loose_product(constant, {origin[j]}));
  }
  for (const auto& [level, share] : shares) {
    add_scaled(slopes, -share, means[level], 0, slope_count());
  }
  blocks.orthogonalize(shares);
}

SparseRow Design::uncentre(SparseRow shares, DoubleDoubleRow slopes) const {
  blocks.restore(shares);
  const Index baseline = arrangement->baseline;
  SparseRow row;
  DoubleDouble constant;
  for (const auto& [level, share] : shares) {
    add_scaled(slopes, share, means[level], 0, slope_count());
    if (arrangement->is_indicator(level)) constant = constant + share;
    if (level != baseline) row.push_back({arrangement->level_columns[level], share});
  }
  if (baseline != none && constant.high != 0) {
    row.push_back({arrangement->level_columns[baseline], constant});
  }
  for (Index j = 0; j < slope_count(); ++j) {
    const DoubleDouble value = slopes[j] + loose_product(constant, {origin[j]});
    if (value.high != 0) row.push_back({arrangement->slope_columns[j], value});
  }
  return row;
}

void Design::pass_to_slopes(std::span<const double> of_levels, std::span<double> of_slopes) const {
  for (Index level = 0; level < std::ssize(of_levels); ++level) {
    for (Index j = 0; j < slope_count(); ++j)
      of_slopes[j] += std::abs(means[level].high[j]) * of_levels[level];
  }
}

WhitenedRows Design::whiten(std::span<const SparseRow> rows, const Schedule& schedule) const {
  require_factored();
  const Index first_slope = std::min<Index>(level_count(), 1);
  const Index width = first_slope + rank - level_count();
  refuse_excess_memory(std::ssize(rows) * width,
                       {{std::ssize(rows), "contrasts"}, {width, "coefficients"}});
  WhitenedRows result{{std::ssize(rows), width}, SparseRows(rows.size())};
  factorization.whiten_rows(
      [&](Index i, DoubleDoubleRow slopes) {
        SparseRow& shares = result.levels[i];
        centre(rows[i], shares, slopes);
        for (auto& [level, share] : shares) {
          share = {share.high / std::sqrt(level_weights[level].high)};
          if (level == 0) result.dense[i][0] = share.high;
        }
        std::erase_if(shares, [](const Entry& entry) { return entry.column == 0; });
      },
      result.dense, first_slope, schedule);
  return result;
}

Matrix Design::in_full(const WhitenedRows& rows) const {
  refuse_excess_memory(rows.dense.rows * rank,
                       {{rows.dense.rows, "contrasts"}, {rank, "coefficients"}});
  const Index first_slope = std::min<Index>(level_count(), 1);
  Matrix result(rows.dense.rows, rank);
  for (Index i = 0; i < result.rows; ++i) {
    std::copy_n(rows.dense[i], first_slope, result[i]);
    std::copy(rows.dense[i] + first_slope, rows.dense[i + 1], result[i] + level_count());
    for (const auto& [level, share] : rows.levels[i]) result[i][level] = share.high;
  }
  return result;
}

SparseRow Design::unwhiten(const double* whitened) const {
  SparseRow shares;
  for (Index level = 0; level < level_count(); ++level) {
    if (whitened[level] == 0) continue;
    shares.push_back({level, exact_product(whitened[level], std::sqrt(level_weights[level].high))});
  }
  DoubleDoubleMatrix slopes(1, slope_count());
  factorization.unwhiten(whitened + level_count(), slopes[0]);
  return uncentre(std::move(shares), slopes[0]);
}

SparseRows Design::unit_rows(Index first, Index last) {
  SparseRows rows;
  rows.reserve(last - first);
  for (Index column = first; column < last; ++column) rows.push_back({{column, {1}}});
  return rows;
}

const std::vector<double>& Design::inverse_diagonal() const {
  return inverse_diagonal_.get([&] { return factorization.inverse_diagonal(); });
}

const std::vector<double>& Design::unit_errors(const Schedule& schedule) const {
  return unit_errors_.get([&] { return find_unit_errors(schedule); });
}

std::vector<double> Design::find_unit_errors(const Schedule& schedule) const {
  std::vector<double> result(layout->width, NAN);
  if (!is_factored()) return result;
  const std::vector<double>& variances = inverse_diagonal();
  for (Index j = 0; j < slope_count(); ++j) {
    if (factorization.keeps(j)) result[arrangement->slope_columns[j]] = std::sqrt(variances[j]);
  }
  SparseRows rows;
  for (const Index column : arrangement->level_columns) rows.push_back({{column, {1}}});
  const WhitenedRows whitened = whiten(rows, schedule);
  for (Index level = 0; level < level_count(); ++level) {
    result[arrangement->level_columns[level]] = std::sqrt(squared_norm(whitened, level));
  }
  return result;
}

std::vector<double> Design::inflation(const Schedule& schedule) const {
  std::vector<double> result = unit_errors(schedule);
  for (double& value : result) value *= value;
  for (Index j = 0; j < slope_count(); ++j) {
    result[arrangement->slope_columns[j]] *= columns[j].spread;
  }
  const DoubleDouble total = total_weight(*arrangement, level_weights);
  for (Index level = 0; level < level_count(); ++level) {
    const DoubleDouble weight = level_weights[level];
    const double spread =
        arrangement->is_indicator(level)
            ? weight.high * (layout->intercept ? ((total - weight) / total).high : 1)
            : nested_columns[level].spread;
    result[arrangement->level_columns[level]] *= level == arrangement->baseline ? NAN : spread;
  }
  return result;
}

double Design::condition() const {
  return condition_.get([&] {
    const std::vector<double>& variances = inverse_diagonal();
    double most = 1;
    for (Index j = 0; j < std::ssize(variances); ++j) {
      most = std::max(most, std::sqrt(variances[j]) * columns[j].norm);
    }
    if (nested_columns.empty()) return most;
    const std::vector<double>& errors = unit_errors();
    for (Index level = 0; level < level_count(); ++level) {
      most = std::max(most, errors[arrangement->level_columns[level]] * nested_columns[level].norm);
    }
    return most;
  });
}

const ExplicitInverse* Design::inverse_for_sparse_matrix() const {
  const std::vector<double>& variances = inverse_diagonal();
  const double root_weight = level_count() > 0 ? std::sqrt(level_weights[0].high) : 0;
  double most = 1;
  DoubleDoubleMatrix from_zero(1, slope_count());
  for (Index j = 0; j < slope_count(); ++j) {
    const double mean = level_count() > 0 ? origin[j] + means[0].high[j] : origin[j];
    const double norm = std::hypot(columns[j].norm, mean * root_weight);
    most = std::max(most, std::sqrt(variances[j]) * norm);
    from_zero[0].high[j] = mean;
  }
  if (most > most_cancellation_in_double) return nullptr;
  return &inverse_from_zero_.get([&] {
    return ExplicitInverse(factorization, *arrangement, from_zero, most, {threads, {}, {}});
  });
}

bool Design::suits_sparse_rows() const {
  Index entries = 0;
  for (const auto* terms : {&arrangement->blocks, &arrangement->nested_terms}) {
    for (const TermColumns& term : *terms) entries += std::ssize(term.columns);
  }
  return is_factored() && slope_count() >= 6 * entries &&
         condition() <= most_cancellation_in_double;
}

const ExplicitInverse* Design::inverse_for_sparse_rows() const {
  if (!suits_sparse_rows()) return nullptr;
  return &inverse_.get([&] {
    return ExplicitInverse(factorization, *arrangement, means, condition(), {threads, {}, {}});
  });
}

}  // namespace gramfit
