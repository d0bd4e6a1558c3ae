#include "solve/explicit_inverse.hpp"

#include <numeric>

#include "run/ranges.hpp"

namespace gramfit {

ExplicitInverse::ExplicitInverse(const Factorization& factorization,
                                 const DoubleDoubleMatrix& level_means, const Schedule& schedule)
    : inverse_(factorization.size(), factorization.size()),
      times_means_(level_means.rows(), factorization.size()),
      mean_forms_(level_means.rows()) {
  const Index size = factorization.size();
  Matrix root(size, size);  // upper triangular, and times its transpose the inverse
  run_ranges(size, schedule, [&](Index first, Index last) {
    for (Index i = first; i < size; ++i) {
      const double* row = factorization.eliminator()[i].high;
      for (Index j = first; j < std::min(last, i + 1); ++j)
        root[j][i] = row[j] * factorization.scale(i);
    }
  });
  run_ranges(size, schedule, [&](Index first, Index last) {
    multiply_by_transpose({root[first] + first, last - first, size - first, size},
                          {root[0] + first, last, size - first, size}, inverse_[first], size);
  });
  run_ranges(size, schedule, [&](Index first, Index last) {
    for (Index j = last; j < size; ++j) {
      for (Index i = first; i < last; ++i) inverse_[i][j] = inverse_[j][i];
    }
  });
  run_ranges(level_means.rows(), schedule, [&](Index first, Index last) {
    for (Index level = first; level < last; ++level) {
      const double* means = level_means[level].high;
      double* product = times_means_[level];
      for (Index i = 0; i < size; ++i) {
        const double mean = means[i];
        const double* row = inverse_[i];
        for (Index j = 0; mean != 0 && j < size; ++j) product[j] += mean * row[j];
      }
      mean_forms_[level] = std::inner_product(means, means + size, product, 0.0);
    }
  });
}

double ExplicitInverse::form(std::span<const std::pair<Index, double>> row, Index level) const {
  double sum = mean_forms_.empty() ? 0 : mean_forms_[level];
  for (const auto& [slope, value] : row) {
    double product = mean_forms_.empty() ? 0 : -2 * times_means_[level][slope];
    for (const auto& [other, its] : row) product += inverse_[slope][other] * its;
    sum += value * product;
  }
  return sum;
}

}  // namespace gramfit
