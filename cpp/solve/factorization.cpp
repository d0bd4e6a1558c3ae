#include "solve/factorization.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "run/ranges.hpp"
#include "solve/eliminator_row.hpp"

namespace gramfit {
namespace {

// Smaller matrices cost too little to be worth trying in double.
constexpr Index least_rounded_size = 40;

// Rounding errors grow by at most the trace of the unit-diagonal matrix's inverse.
constexpr double most_error_growth = 2e5;

}  // namespace

Factorization::Factorization(const DoubleDoubleSymmetric& gram, std::span<const double> tolerances,
                             const Schedule& schedule, Matrix* root, bool may_round)
    : eliminator_(std::ssize(tolerances)), pivots_(tolerances.size()) {
  if (may_round && size() >= least_rounded_size) {
    rounded_ = factor_in_double(gram, tolerances, schedule, root);
    if (rounded_) return;
    eliminator_.set_zero();
  }
  factor_in_double_double(gram, tolerances, schedule, root);
}

bool Factorization::settle(Index column, DoubleDouble pivot, std::span<const double> tolerances,
                           Index first_term) {
  const double* row = eliminator_[column].high;
  double threshold = 0;
  for (Index k = first_term; k <= column; ++k) threshold += std::abs(row[k]) * tolerances[k];
  const double norm = std::sqrt(pivot.high);
  const bool kept = norm > threshold;
  // The threshold is a bound. Rounding that shows no trace in the pivot is far below it.
  const double doubt =
      std::min(threshold, (2 * std::sqrt(std::abs(pivot.high))) + (threshold / 256));
  pivots_[column] = {kept ? DoubleDouble{1} / pivot : DoubleDouble{}, kept ? 1 / norm : 0, doubt};
  return kept;
}

bool Factorization::factor_in_double(const DoubleDoubleSymmetric& gram,
                                     std::span<const double> tolerances, const Schedule& schedule,
                                     Matrix* root) {
  // A column that is negligible by itself, such as an empty cell, need not spoil the attempt.
  std::vector<Index> kept;
  for (Index j = 0; j < size(); ++j) {
    eliminator_[j].high[j] = 1;
    if (settle(j, gram[j][j], tolerances, j)) kept.push_back(j);
  }
  const Index count = std::ssize(kept);
  Matrix upper(count, count);
  std::vector<double> norms(count);
  for (Index a = 0; a < count; ++a) {
    const double* row = gram[kept[a]].high;
    for (Index b = a; b < count; ++b) upper[a][b] = row[kept[b]];
    norms[a] = std::sqrt(upper[a][a]);
  }
  // Nor need a few dependent ones, such as the last cell of an interaction.
  std::vector<Index> skipped;
  if (!factor_cholesky(upper, schedule, &skipped) || 32 * std::ssize(skipped) > count) return false;
  std::vector<double> growths(count);
  // The last rows take longest, so they go first.
  run_ranges(count, schedule, [&](Index from_end, Index to_end) {
    const Index first = count - to_end;
    const Matrix inverse = transposed_inverse(upper, first, count - from_end);
    for (Index a = first; a < count - from_end; ++a) {
      const double* row = inverse[a - first];
      double* out = eliminator_[kept[a]].high;
      double growth = 0;
      for (Index b = 0; b <= a; ++b) {
        growth += (row[b] * norms[b]) * (row[b] * norms[b]);
        out[kept[b]] = row[b] * upper[a][a];
      }
      if (std::ranges::binary_search(skipped, a)) {
        pivots_[kept[a]] = {};
        continue;
      }
      growths[a] = settle(kept[a], {upper[a][a] * upper[a][a]}, tolerances) ? growth : INFINITY;
    }
  });
  const double growth = std::accumulate(growths.begin(), growths.end(), 0.0);
  if (!(growth <= most_error_growth)) return false;
  for (const Index a : skipped) {
    if (!proves_redundant(kept[a], gram, tolerances)) return false;
  }
  for (Index a = 0; root != nullptr && a < count; ++a) {
    if (!keeps(kept[a])) continue;
    for (Index b = a; b < count; ++b) (*root)[kept[a]][kept[b]] = upper[a][b];
  }
  return true;
}

// Refines a column's residual on the kept ones before it, until the usual test can be made.
bool Factorization::proves_redundant(Index column, const DoubleDoubleSymmetric& gram,
                                     std::span<const double> tolerances) {
  const DoubleDoubleRow row = eliminator_[column];
  DoubleDoubleMatrix slope(1, gram.size());  // −G times the row
  for (int step = 0; step < 3; ++step) {
    if (step > 0) add_leading_solution(slope[0], row, column);
    slope.set_zero();
    gram.add_product(slope[0], -1, row, column + 1);
  }
  return !settle(column, -dot(row, slope[0], column + 1), tolerances);
}

void Factorization::factor_in_double_double(const DoubleDoubleSymmetric& gram,
                                            std::span<const double> tolerances,
                                            const Schedule& schedule, Matrix* root) {
  constexpr Index band = 16;  // rows that stay in the cache while the earlier ones stream past
  DoubleDoubleSymmetric upper = gram;
  DoubleDoubleTriangle multipliers(size());
  for (Index top = 0; top < size(); top += band) {
    if (top >= 16 * band && schedule.poll) schedule.poll();
    const Index bottom = std::min(size(), top + band);
    for (Index i = 0; i < bottom; ++i) {
      if (i >= top) {
        fill_eliminator_row(eliminator_[i], i, [&](Index m) { return multipliers[m]; });
        settle(i, upper[i][i], tolerances);
      }
      if (!keeps(i)) continue;
      for (Index j = std::max(top, i + 1); j < bottom; ++j) {
        if (upper[i].high[j] == 0) continue;
        const DoubleDouble factor = -(upper[i][j] * pivots_[i].inverse);
        add_scaled(upper[j], factor, upper[i], j, size());
        multipliers[j].set(i, factor);
      }
    }
  }
  for (Index i = 0; root != nullptr && i < size(); ++i) {
    for (Index j = i; j < size(); ++j) (*root)[i][j] = upper[i].high[j] * scale(i);
  }
}

void Factorization::add_leading_solution(ConstDoubleDoubleRow right, DoubleDoubleRow solution,
                                         Index count) const {
  for (Index i = 0; i < count; ++i) {
    if (!keeps(i)) continue;
    const DoubleDouble step = dot(eliminator_[i], right, i + 1) * pivots_[i].inverse;
    add_scaled(solution, step, eliminator_[i], 0, i + 1);
  }
}

void Factorization::whiten(ConstDoubleDoubleRow vector, double* out) const {
  const auto is_set = [](double value) { return value != 0; };
  const double* first = std::find_if(vector.high, vector.high + size(), is_set);
  const Index start = round_down(first - vector.high);
  Index end = size();
  while (end > start && vector.high[end - 1] == 0) --end;
  for (Index i = 0; i < size(); ++i) {
    if (!keeps(i)) continue;
    const Index count = std::min(i + 1, end) - start;
    *out++ =
        count > 0 ? scale(i) * dot(eliminator_[i].from(start), vector.from(start), count).high : 0;
  }
}

// The kept rows of D^(−½) E.
Matrix Factorization::whitener() const {
  Matrix result(std::ranges::count_if(pivots_, [](const Pivot& each) { return each.scale != 0; }),
                size());
  for (Index i = 0, row = 0; i < size(); ++i) {
    if (!keeps(i)) continue;
    for (Index j = 0; j <= i; ++j) result[row][j] = eliminator_[i].high[j] * scale(i);
    ++row;
  }
  return result;
}

void Factorization::whiten_rows(const std::function<void(Index, DoubleDoubleRow)>& fill,
                                Matrix& out, Index first, const Schedule& schedule) const {
  // A factorization in double is well conditioned, so many rows can be one product of matrices.
  constexpr Index least_rows_in_product = 16;
  const bool multiplies = rounded_ && out.rows >= least_rows_in_product;
  const Matrix factors = multiplies ? whitener() : Matrix();
  run_ranges(out.rows, schedule, [&](Index top, Index bottom) {
    DoubleDoubleMatrix vector(1, size());
    Matrix block(multiplies ? bottom - top : 0, size());
    for (Index i = top; i < bottom; ++i) {
      fill(i, vector[0]);
      if (multiplies) {
        std::copy_n(vector[0].high, size(), block[i - top]);
      } else {
        whiten(vector[0], out[i] + first);
      }
    }
    for (Index start = 0; start < factors.rows; start += range_length) {
      const Index end = std::min(start + range_length, factors.rows);
      MatrixView left = block.view();
      MatrixView right = factors.view(start, end);
      left.columns = right.columns = end + (size() - factors.rows);  // the rest is zeros
      multiply_by_transpose(left, right, out[top] + first + start, out.columns);
    }
  });
}

void Factorization::unwhiten(const double* whitened, DoubleDoubleRow vector) const {
  for (Index i = 0; i < size(); ++i) {
    const double residual = keeps(i) ? *whitened++ / scale(i) : 0;
    vector.set(i, DoubleDouble{residual} - dot(eliminator_[i], vector, i + 1));
  }
}

std::vector<double> Factorization::inverse_diagonal() const {
  std::vector<double> result(size());
  for (Index i = 0; i < size(); ++i) {
    for (Index j = 0; keeps(i) && j <= i; ++j) {
      const double entry = eliminator_[i].high[j] * scale(i);
      result[j] += entry * entry;
    }
  }
  return result;
}

}  // namespace gramfit
