#include "solve/explicit_inverse.hpp"

#include <algorithm>
#include <array>

#include "algebra/rows.hpp"
#include "run/ranges.hpp"

namespace gramfit {
namespace {

constexpr double most_condition_to_square = 300;

Matrix root_of_inverse(const Factorization& factorization, const Schedule& schedule) {
  const Index size = factorization.size();
  Matrix root(size, size);
  run_ranges(size, schedule, [&](Index first, Index last) {
    for (Index i = first; i < size; ++i) {
      const double* row = factorization.eliminator()[i].high;
      for (Index j = first; j < std::min(last, i + 1); ++j)
        root[j][i] = row[j] * factorization.scale(i);
    }
  });
  return root;
}

Matrix times_transpose(const Matrix& upper, const Schedule& schedule) {
  const Index size = upper.rows;
  Matrix result(size, size);
  run_ranges(size, schedule, [&](Index first, Index last) {
    multiply_by_transpose({upper[first] + first, last - first, size - first, size},
                          {upper[0] + first, last, size - first, size}, result[first], size);
  });
  run_ranges(size, schedule, [&](Index first, Index last) {
    for (Index j = last; j < size; ++j) {
      for (Index i = first; i < last; ++i) result[i][j] = result[j][i];
    }
  });
  return result;
}

}  // namespace

ExplicitInverse::ExplicitInverse(const Factorization& factorization, const Arrangement& arrangement,
                                 const DoubleDoubleMatrix& level_means, double condition,
                                 const Schedule& schedule)
    : is_root_(condition > most_condition_to_square),
      matrix_(root_of_inverse(factorization, schedule)),
      times_means_(level_means.rows(), factorization.size()),
      mean_forms_(level_means.rows(), arrangement.block_width) {
  const Index size = factorization.size();
  if (!is_root_) matrix_ = times_transpose(matrix_, schedule);
  run_ranges(level_means.rows(), schedule, [&](Index first, Index last) {
    for (Index level = first; level < last; ++level) {
      const double* means = level_means[level].high;
      double* product = times_means_[level];
      for (Index i = 0; i < size; ++i) {
        const double mean = means[i];
        const double* row = matrix_[i];
        for (Index j = 0; mean != 0 && j < size; ++j) product[j] += mean * row[j];
      }
      for (Index start = arrangement.block_start(level), k = start; k <= level; ++k)
        mean_forms_[level][k - start] = dot(level_means[k].high, product, size);
    }
  });
}

double ExplicitInverse::form_by_root(RowValues slopes, RowValues levels) const {
  constexpr Index length = 256;
  std::array<double, length> whitened;
  double sum = 0;
  for (Index first = 0; first < matrix_.columns; first += length) {
    const Index count = std::min(length, matrix_.columns - first);
    whitened.fill(0);
    for (const auto& [level, share] : levels)
      add_multiple(whitened.data(), share, times_means_[level] + first, count);
    for (const auto& [slope, value] : slopes) {
      if (slope < first + count)
        add_multiple(whitened.data(), -value, matrix_[slope] + first, count);
    }
    sum += dot(whitened.data(), whitened.data(), count);
  }
  return sum;
}

double ExplicitInverse::form(RowValues slopes, RowValues levels) const {
  if (is_root_) return form_by_root(slopes, levels);
  double sum = 0;
  for (const auto& [level, share] : levels) {
    for (const auto& [other, its] : levels) {
      sum += share * its *
             mean_forms_[std::max(level, other)][std::min(level, other) - levels[0].first];
    }
  }
  for (const auto& [slope, value] : slopes) {
    double product = 0;
    for (const auto& [level, share] : levels) product -= 2 * share * times_means_[level][slope];
    for (const auto& [other, its] : slopes) product += matrix_[slope][other] * its;
    sum += value * product;
  }
  return sum;
}

double ExplicitInverse::form(RowValues slopes) const {
  static constexpr std::pair<Index, double> intercept{0, 1};
  return form(slopes, RowValues(&intercept, mean_forms_.rows));
}

}  // namespace gramfit
