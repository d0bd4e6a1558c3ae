#include "rolling/window_solver.hpp"

#include <cmath>

#include "accumulate/moments.hpp"
#include "solve/design.hpp"

namespace gramfit::rolling {
namespace {

// Up to this sum of the variance inflations of [X y], double precision keeps ten digits.
constexpr double most_inflation = 5e4;
constexpr double least_square = least_magnitude * least_magnitude;

Vector magnitude(Vector value) { return value < 0 ? -value : value; }

}  // namespace

template <typename Number>
WindowSolver<Number>::WindowSolver(const WindowDesign& design, std::span<const double> resolution,
                                   Index min_rows)
    : design_(design),
      resolution_(resolution),
      min_rows_(static_cast<double>(min_rows)),
      columns_(design.width()),
      combination_(design.width()),
      pivot_column_(design.width()),
      results_(design.result_count()) {}

template <typename Number>
void WindowSolver<Number>::measure(CentredSums<Number>& sums) {
  for (Index j = 0; j < design_.width(); ++j) {
    Number* row = &sums.products[triangle_start(j)];
    const Number total = sums.weight * narrowed<Number>(sums.means[j]);
    const Vector raw = multiply_add(rounded(total), sums.means[j].high, rounded(row[j]));
    for (Index k = 0; !design_.intercept() && k <= j; ++k) {
      row[k] = plus_product(row[k], total, narrowed<Number>(sums.means[k]));
    }
    Column& column = columns_[j];
    column.norm = square_root(rounded(row[j]));
    column.tolerance = rounding_noise * column.norm;
    if (j < design_.slopes()) column.tolerance += resolution_[j] * square_root(raw);
    column.is_left_out = (column.norm <= column.tolerance) | (column.norm < least_magnitude);
  }
}

// Gives the lanes that lack a required baseline.
template <typename Number>
auto WindowSolver<Number>::leave_out_baselines(const CentredSums<Number>& sums) -> Mask {
  Mask lacks{};
  for (const Contrast& contrast : design_.contrasts()) {
    Mask has_earlier{};
    for (Index rank = 0; rank < std::ssize(contrast.slopes); ++rank) {
      for (const Index slope : contrast.slopes[rank]) columns_[slope].is_left_out |= ~has_earlier;
      has_earlier |= sums.means[contrast.first_indicator + rank].high != 0;
      if (contrast.requires_baseline) lacks |= ~has_earlier;
    }
  }
  return lacks;
}

template <typename Number>
auto WindowSolver<Number>::residual(const CentredSums<Number>& sums, Index column) -> Residual {
  const Number* own = &sums.products[triangle_start(column)];
  Number* combination = combination_.data();
  for (Index k = 0; k < column; ++k) combination[k] = -own[k];
  // Back substitution, by two rows at a time to halve the stores.
  for (Index i = column - 1; i >= 1; i -= 2) {
    const Number* last = &sums.products[triangle_start(i)];
    const Number* before = &sums.products[triangle_start(i - 1)];
    const Number of_last = -combination[i];
    combination[i - 1] = plus_product(combination[i - 1], of_last, last[i - 1]);
    const Number of_before = -combination[i - 1];
    for (Index k = i - 2; k >= 0; --k) {
      combination[k] =
          plus_product(plus_product(combination[k], of_last, last[k]), of_before, before[k]);
    }
  }
  Vector threshold = columns_[column].tolerance;
  Vector cancelled = columns_[column].norm * columns_[column].norm;
  auto at_means = narrowed<Number>(sums.means[column]);
  for (Index i = 0; i < column; ++i) {
    const Number factor = combination[i];
    const Vector size = rounded(factor) * columns_[i].norm;
    threshold = multiply_add(magnitude(rounded(factor)), columns_[i].tolerance, threshold);
    cancelled = multiply_add(size, size, cancelled);
    at_means = plus_product(at_means, factor, narrowed<Number>(sums.means[i]));
  }
  return {own[column], threshold * threshold, cancelled, rounded(at_means)};
}

// Leaves the multipliers in the column's place, and gives what it explains of the response.
template <typename Number>
Vector WindowSolver<Number>::eliminate(std::vector<Number>& products, Index column,
                                       Number inverse) {
  Number* pivots = pivot_column_.data();
  const Index response = design_.slopes();
  for (Index i = column + 1; i <= response; ++i) {
    Number* row = &products[triangle_start(i)];
    pivots[i] = row[column];
    const Number multiplier = row[column] = pivots[i] * inverse;
    for (Index k = column + 1; k <= i; ++k) row[k] = plus_product(row[k], -multiplier, pivots[k]);
  }
  return rounded(pivots[response]) * rounded(products[triangle_start(response) + column]);
}

template <typename Number>
auto WindowSolver<Number>::solve(CentredSums<Number>& sums) -> Mask {
  const Vector nan = broadcast(NAN);
  const Vector infinity = broadcast(INFINITY);
  const Index slopes = design_.slopes();
  const Index first_slope = design_.intercept() ? 1 : 0;
  measure(sums);
  const Mask lacks_baseline = leave_out_baselines(sums);
  const Column& response = columns_[slopes];
  const Vector sst = rounded(sums.products.back());
  const Vector weight = rounded(sums.weight);

  Vector rank = broadcast(static_cast<double>(first_slope));
  Vector intercept_variance = 1 / weight;
  Vector inflation{};
  Vector ssr{};
  for (Index j = 0; j < slopes; ++j) {
    Column& column = columns_[j];
    const Residual rest = residual(sums, j);
    column.is_kept = ~column.is_left_out & (rounded(rest.squares) > rest.threshold);
    const Number inverse = reciprocal_where(column.is_kept, rest.squares);
    ssr += eliminate(sums.products, j, inverse);
    column.variance = rounded(inverse);
    for (Index k = 0; k < j; ++k) {
      const Vector part = rounded(combination_[k]);
      columns_[k].variance = multiply_add(part * column.variance, part, columns_[k].variance);
    }
    intercept_variance += rest.at_means * column.variance * rest.at_means;
    rank += column.is_kept ? broadcast(1) : Vector{};
    inflation +=
        (column.is_kept | column.is_left_out) ? rest.cancelled * column.variance : infinity;
  }
  const Residual errors = residual(sums, slopes);
  const Vector sse =
      rounded(errors.squares) > errors.threshold ? rounded(errors.squares) : Vector{};
  inflation += response.is_left_out ? Vector{} : errors.cancelled / sse;

  const Plan& plan = design_.plan();
  const Vector n = plan.frequency_weights && plan.weight != none ? weight : sums.count;
  const Mask has_underflowed = (sst > 0) & (sst < least_square);
  const Mask has_fit =
      (sums.rows >= min_rows_) & (weight > least_square) & ~(has_underflowed | lacks_baseline);
  const Vector sigma = square_root((has_fit & (n > rank)) ? sse / (n - rank) : nan);
  Vector* coef = results_.data();
  Vector* se = coef + first_slope + slopes;
  Vector* rest = se + first_slope + slopes;
  if (design_.intercept()) {
    coef[0] = has_fit ? errors.at_means : nan;
    se[0] = sigma * square_root(intercept_variance);
  }
  for (Index j = 0; j < slopes; ++j) {
    const Column& column = columns_[j];
    coef[first_slope + j] = (has_fit & column.is_kept) ? 0 - rounded(combination_[j]) : nan;
    se[first_slope + j] = column.is_kept ? sigma * square_root(column.variance) : nan;
  }
  rest[0] = (has_fit & (sst > 0)) ? ssr / (ssr + sse) : nan;
  rest[1] = sigma;
  rest[2] = has_fit ? n : nan;
  return ~has_fit | (inflation <= most_inflation);
}

template class WindowSolver<Vector>;
template class WindowSolver<Double<Vector>>;

}  // namespace gramfit::rolling
