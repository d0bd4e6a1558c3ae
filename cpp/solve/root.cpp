#include "solve/root.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "algebra/product.hpp"
#include "algebra/rows.hpp"
#include "solve/meat_root.hpp"
#include "solve/normal_equations.hpp"

namespace gramfit {
namespace {

// Of a cross-product, relative to the norms of its two columns.
constexpr double most_loss = 0x1p-40;

// Fills the columns of R for responses that have no products with each other.
void add_responses(Matrix& upper, const DoubleDoubleSymmetric& gram, const Factorization& slopes,
                   std::span<const double> tolerances) {
  const NormalEquations equations(gram, slopes.size());
  std::vector<double> whitened(slopes.size());
  for (Index position = slopes.size(); position < gram.size(); ++position) {
    DoubleDoubleMatrix work = equations.start(position);
    const double norm = std::sqrt(equations.solve(slopes, work, position).high);
    slopes.whiten(work[1], whitened.data());
    double threshold = tolerances[position];
    for (Index i = 0, kept = 0; i < slopes.size(); ++i) {
      if (slopes.keeps(i)) upper[i][position] = whitened[kept++];
      threshold += std::abs(work[0].high[i]) * tolerances[i];
    }
    upper[position][position] = norm > threshold ? norm : 0;
  }
}

// Only the rows of zeros can have lost anything.
bool reproduces(const Matrix& upper, const DoubleDoubleSymmetric& gram,
                std::span<const double> norms, const Schedule& schedule) {
  std::vector<double> lost;
  for (Index j = 0; j < gram.size(); ++j) {
    if (upper[j][j] != 0) continue;
    if (j % 256 == 255 && schedule.poll) schedule.poll();
    const Index end = j < gram.height() ? gram.size() : j + 1;
    lost.assign(gram[j].high + j, gram[j].high + end);
    for (Index i = 0; i < j; ++i) {
      if (upper[i][j] != 0) add_multiple(lost.data(), -upper[i][j], upper[i] + j, end - j);
    }
    for (Index k = j; k < end; ++k) {
      if (std::abs(lost[k - j]) > most_loss * norms[j] * norms[k]) return false;
    }
  }
  return true;
}

DoubleDoubleSymmetric select(const DoubleDoubleSymmetric& gram, std::span<const Index> columns) {
  DoubleDoubleSymmetric result(std::ssize(columns), std::min(gram.height(), std::ssize(columns)));
  for (Index a = 0; a < result.size(); ++a) {
    for (Index b = a; b < (a < result.height() ? result.size() : a + 1); ++b) {
      const auto [first, second] = std::minmax(columns[a], columns[b]);
      result.set(a, b, gram[first][second]);
    }
  }
  result.complete();
  return result;
}

// The columns, with the slopes as Cholesky's factorization with pivoting takes them. A slope has no
// entry in the rows after its own.
std::vector<Index> pivot_order(const DoubleDoubleSymmetric& gram, Index slopes,
                               std::span<const double> norms, const Schedule& schedule) {
  std::vector<Index> order(gram.size());
  std::iota(order.begin(), order.end(), 0);
  const std::span slope_order = std::span(order).first(slopes);
  std::vector<std::pair<Index, double>> last_entries(slopes, {slopes, 0});
  Index count = 0;
  const auto note = [&](DoubleDoubleRow row) {
    for (Index j = 0; j < slopes; ++j) {
      if (row.high[j] != 0) last_entries[j] = {count, -std::abs(row.high[j]) / norms[j]};
    }
    ++count;
  };
  for_each_row_of_root(select(gram, slope_order), norms, schedule, note);
  std::ranges::stable_sort(slope_order, {}, [&](Index j) { return last_entries[j]; });
  return order;
}

}  // namespace

Matrix triangular_root(const DoubleDoubleSymmetric& gram, std::span<const double> norms,
                       const Schedule& schedule) {
  std::vector<double> tolerances(norms.begin(), norms.end());
  for (double& value : tolerances) value *= rounding_noise;
  Matrix upper(gram.size(), gram.size());
  const Factorization factorization(gram, std::span(tolerances).first(gram.height()), schedule,
                                    &upper);
  if (gram.height() < gram.size()) add_responses(upper, gram, factorization, tolerances);
  return upper;
}

Matrix stable_root(const DoubleDoubleSymmetric& gram, Index slopes, std::span<const double> norms,
                   const Schedule& schedule) {
  Matrix result = triangular_root(gram, norms, schedule);
  if (reproduces(result, gram, norms, schedule)) return result;
  const std::vector<Index> order = pivot_order(gram, slopes, norms, schedule);
  std::vector<double> ordered_norms(order.size());
  std::ranges::transform(order, ordered_norms.begin(), [&](Index j) { return norms[j]; });
  const Matrix upper = triangular_root(select(gram, order), ordered_norms, schedule);
  for (Index i = 0; i < upper.rows; ++i) {
    for (Index j = 0; j < upper.columns; ++j) result[i][order[j]] = upper[i][j];
  }
  // Beside the huge slopes of least squares, a response's residual may have passed for rounding.
  const std::vector<double> squares = column_squares(result);
  for (Index j = slopes; j < gram.size(); ++j) {
    const double lost = gram[j].high[j] - squares[j];
    if (std::abs(lost) <= most_loss * norms[j] * norms[j]) continue;
    result[j][j] = std::sqrt(std::max((result[j][j] * result[j][j]) + lost, 0.0));
  }
  return result;
}

}  // namespace gramfit
