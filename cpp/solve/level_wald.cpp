// The statistic is eᵀ(AAᵀ)⁻¹e, for the tested coefficients e and their responses A to the scores.
// Here A = D + WUᵀ, where W and U are the dense parts of the whitened contrasts and scores, and D
// has a block for each level. Combining the equations within levels makes the rows of D
// orthonormal, or 0. Then U = DᵀC + R with DR = 0, so A may be replaced by [I + WCᵀ, WRᵀ]. That is
// the identity outside the span of W, C and e, whose size owes nothing to the levels.
#include "solve/level_wald.hpp"

#include <algorithm>
#include <cmath>

#include "algebra/product.hpp"
#include "algebra/rows.hpp"
#include "solve/sandwich.hpp"
#include "solve/wald.hpp"

namespace gramfit {
namespace {

// An equation that keeps less than this share of the largest term has lost too many digits.
constexpr double least_length = 1e-7;

class Reduction {
 public:
  Reduction(const Arrangement& arrangement, const Meat& meat, double noise)
      : arrangement_(arrangement),
        meat_(meat),
        unit_(meat.largest_column_norm()),
        noise_(noise / unit_),
        width_(meat.dense().columns),
        remainder_(meat.dense()),
        places_(meat.dense().rows, none) {
    for (double& value : remainder_.values) value /= unit_;
  }

  // Takes the equations that have entries in one block of levels, or those that have none. False if
  // too many digits are lost.
  bool add(const WhitenedRows& contrasts, std::span<const double> effects,
           std::span<const Index> equations) {
    const SparseRow& first = contrasts.levels[equations[0]];
    const Index start = first.empty() ? none : arrangement_.block_start(first[0].column);
    const std::vector<Index> scores = scores_in(contrasts, equations);
    const Index count = std::ssize(scores);
    // A row holds its part of D, its shares of the levels, its part of W and its effect.
    const Index dense = count + arrangement_.block_width;
    Matrix rows(std::ssize(equations), dense + width_ + 1);
    for (Index kept = 0; const Index i : equations) {
      double* row = rows[kept];
      std::fill_n(row, dense, 0);
      for (const auto& [level, share] : contrasts.levels[i]) {
        row[count + level - start] = share.high;
        for (const auto& [score, value] : meat_.by_level()[level])
          row[places_[score]] += share.high * (value.high / unit_);
      }
      std::copy_n(contrasts.dense[i], width_, row + dense);
      row[dense + width_] = effects[i] / unit_;
      for (Index k = 0; k < 2 * kept; ++k)  // twice, to be orthogonal to within rounding
        add_multiple(row, -dot(row, rows[k % kept], count), rows[k % kept], rows.columns);
      const double length = length_of(row, count);
      if (length <= noise_ * length_of(row + count, dense - count)) {
        loose_.insert(loose_.end(), row + dense, row + rows.columns);
        continue;
      }
      if (length < least_length) return false;
      for (Index j = 0; j < rows.columns; ++j) row[j] /= length;
      keep(row + dense, row, scores);
      ++kept;
    }
    for (const Index score : scores) places_[score] = none;
    return true;
  }

  std::optional<double> statistic() const {
    const Index loose = std::ssize(loose_) / (width_ + 1);
    if (loose > width_) return NAN;
    const Index span = (2 * width_) + 1;
    Matrix tall(std::max(span, std::ssize(orthonormal_) / span), span);
    std::ranges::copy(orthonormal_, tall.values.begin());
    const Matrix within = upper_factor(tall);
    const Matrix rest = upper_factor(remainder_);
    Matrix contrasts(span + loose, width_);
    Matrix scores(span + width_, width_);
    std::vector<double> effects;
    for (Index i = 0; i < contrasts.rows; ++i) {
      const double* row = i < span ? within[i] : &loose_[(i - span) * (width_ + 1)];
      std::copy_n(row, width_, contrasts[i]);
      effects.push_back(row[width_]);
      if (i < span) std::copy_n(row + width_ + 1, width_, scores[i]);
    }
    std::copy_n(rest[0], width_ * width_, scores[span]);
    Matrix root(contrasts.rows, scores.rows);
    multiply_by_transpose(contrasts.view(), scores.view(), root[0], root.columns);
    for (Index i = 0; i < span; ++i) root[i][i] += 1;
    double largest = 1;
    for (const double value : contrasts.values) largest = std::max(largest, std::abs(value));
    const std::vector<double> ratios =
        standardize(std::move(root), effects, std::max(least_length, noise_) * largest);
    const double sum = dot(ratios.data(), ratios.data(), std::ssize(ratios));
    return std::isnan(sum) ? std::nullopt : std::optional(sum);
  }

 private:
  static Matrix upper_factor(const Matrix& tall) {
    Matrix columns = transposed(tall);
    factor_householder(columns);
    Matrix upper(tall.columns, tall.columns);
    for (Index i = 0; i < std::min(tall.rows, upper.rows); ++i) {
      for (Index j = i; j < upper.rows; ++j) upper[i][j] = columns[j][i];
    }
    return upper;
  }

  // Lists the scores that some equations respond to through their levels, and notes their places.
  std::vector<Index> scores_in(const WhitenedRows& contrasts, std::span<const Index> equations) {
    std::vector<Index> scores;
    for (const Index i : equations) {
      for (const Entry& level : contrasts.levels[i]) {
        for (const Entry& score : meat_.by_level()[level.column]) {
          if (places_[score.column] != none) continue;
          places_[score.column] = std::ssize(scores);
          scores.push_back(score.column);
        }
      }
    }
    return scores;
  }

  // Appends a row of [W e C], and takes its row of D from the remainder.
  void keep(const double* dense, const double* responses, std::span<const Index> scores) {
    orthonormal_.insert(orthonormal_.end(), dense, dense + width_ + 1);
    orthonormal_.resize(orthonormal_.size() + width_);
    double* along = &orthonormal_[orthonormal_.size() - width_];
    for (Index k = 0; k < std::ssize(scores); ++k)
      add_multiple(along, responses[k], remainder_[scores[k]], width_);
    for (Index k = 0; k < std::ssize(scores); ++k)
      add_multiple(remainder_[scores[k]], -responses[k], along, width_);
  }

  const Arrangement& arrangement_;
  const Meat& meat_;
  double unit_;  // of the scores, which keeps squares in range
  double noise_;
  Index width_;
  Matrix remainder_;                 // R
  std::vector<Index> places_;        // of the scores in hand
  std::vector<double> orthonormal_;  // rows of [W e C]
  std::vector<double> loose_;        // rows of [W e], for the equations whose row of D is 0
};

bool each_score_has_one_block(const Arrangement& arrangement, const Meat& meat) {
  std::vector<Index> starts(meat.dense().rows, none);
  for (Index level = 0; level < arrangement.level_count(); ++level) {
    const Index start = arrangement.block_start(level);
    for (const Entry& score : meat.by_level()[level]) {
      const Index earlier = std::exchange(starts[score.column], start);
      if (earlier != none && earlier != start) return false;
    }
  }
  return true;
}

}  // namespace

std::optional<double> wald_by_level(const Solution& solution, std::span<const Index> columns,
                                    const Schedule& schedule) {
  const Design& design = *solution.design;
  const Arrangement& arrangement = *design.arrangement;
  const std::vector<DoubleDouble> coefficients = solution.coefficients();
  SparseRows units;
  for (const Index column : columns) {
    if (!std::isnan(coefficients[column].high)) units.push_back({{column, {1}}});
  }
  const Sandwich& sandwich = *solution.sandwich;
  const Meat& meat = sandwich.meat(schedule);
  if (std::ssize(units) <= 4 * meat.dense().columns || !solution.adopted.empty() ||
      !each_score_has_one_block(arrangement, meat))
    return std::nullopt;
  WhitenedRows contrasts = design.whiten(units, schedule);
  const auto is_usable = [](double variance) { return variance > 0; };
  if (!std::ranges::all_of(sandwich.variances(contrasts, schedule), is_usable)) return NAN;
  std::vector<double> effects;
  std::vector<std::vector<Index>> by_block(design.level_count());
  for (Index i = 0; i < std::ssize(units); ++i) {
    effects.push_back(coefficients[units[i][0].column].high / make_unit_length(contrasts, i));
    const SparseRow& levels = contrasts.levels[i];
    by_block[levels.empty() ? 0 : arrangement.block_start(levels[0].column)].push_back(i);
  }
  Reduction reduction(arrangement, meat, sandwich.noise(schedule));
  for (const std::vector<Index>& equations : by_block) {
    if (!equations.empty() && !reduction.add(contrasts, effects, equations)) return std::nullopt;
  }
  return reduction.statistic();
}

}  // namespace gramfit
