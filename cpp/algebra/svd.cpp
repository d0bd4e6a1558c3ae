#include "algebra/svd.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "algebra/jacobi.hpp"
#include "algebra/product.hpp"
#include "algebra/row_products.hpp"

namespace gramfit {
namespace {

// Jacobi's method is used if there are no more rows.
constexpr Index most_cheap_rows = 16;

// Decomposing A Aᵀ loses as many digits as its eigenvalues differ by.
constexpr double most_eigenvalue_ratio = 1e6;

// The share of a column that rounding may leave of it, where it depends on the others.
constexpr double dependence_tolerance = 0x1p-43;

// The largest entry is brought to about this size, which leaves the most room for small columns
// before their squares underflow.
constexpr int working_exponent = 400;

// A smaller entry between two diagonal ones, relative to their sum, counts as 0. Between equal
// singular values a shift cannot resolve the last few units of rounding, so it must exceed those.
constexpr double least_link = 8 * DBL_EPSILON;

// The rotation that turns (a, b) into (`length`, 0).
Rotation clearing(double a, double b, double& length) {
  const double square = (a * a) + (b * b);
  length = square > 1e-300 ? std::sqrt(square) : std::hypot(a, b);
  return length < DBL_MIN ? Rotation{1, 0} : Rotation{a / length, b / length};
}

// The smaller singular value of the triangle with diagonal a and c, and b beside it.
double smaller_value(double a, double b, double c) {
  const auto length = [&](double side) { return std::sqrt((side * side) + (b * b)); };
  return std::abs(a * c) / ((length(a + c) + length(a - c)) / 2);
}

}  // namespace

Svd::Svd(Matrix matrix, Matrix sides, bool has_independent_rows, const Schedule& schedule)
    : effects(std::move(sides)), unexplained(effects.columns), places_(matrix.columns) {
  std::iota(places_.begin(), places_.end(), 0);
  const ColumnSizes sizes(matrix);
  const double most = sizes.most > 0 ? sizes.most : 1;
  double scale = 1;
  const auto bring_to = [&](int exponent) {
    const double factor = std::ldexp(1, std::min(exponent - std::ilogb(most * scale), 1000));
    for (double& value : matrix.values) value *= factor;
    scale *= factor;
  };
  const bool is_small = matrix.rows <= most_cheap_rows || sizes.most == 0;
  const bool tries_products = !has_independent_rows && !is_small;
  if (tries_products) bring_to(0);
  if (!tries_products || !decompose_row_products(matrix, schedule)) {
    bring_to(working_exponent);
    if (is_small || !has_independent_rows || !sizes.are_alike()) {
      decompose_by_jacobi(std::move(matrix), has_independent_rows ? 0 : dependence_tolerance,
                          schedule);
    } else {
      decompose_by_golub_kahan(matrix, schedule);
    }
  }
  for (double& value : values) value = std::max(value / scale, DBL_MIN);
}

// Takes the matrix over if it succeeds.
bool Svd::decompose_row_products(Matrix& matrix, const Schedule& schedule) {
  const auto fill = [&](Index first, Index count, const Panel& tile) {
    for (Index i = 0; i < matrix.rows; ++i) std::copy_n(matrix[i] + first, count, tile[i]);
  };
  const DoubleDoubleSymmetric packed = row_products(matrix.rows, matrix.columns, fill, schedule);
  Matrix products(matrix.rows, matrix.rows);
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = i; j < matrix.rows; ++j) products[i][j] = products[j][i] = packed[i].high[j];
  }
  Matrix upper = products;
  if (!factor_cholesky(upper, schedule)) return false;
  auto inner = std::make_unique<Svd>(std::move(products), effects, true, schedule);
  const auto [least, most] = std::ranges::minmax(inner->values);
  if (std::ssize(inner->values) < matrix.rows || most > most_eigenvalue_ratio * least) return false;
  for (const double value : inner->values) values.push_back(std::sqrt(value));
  effects = inner->effects;
  of_products_ = std::move(inner);
  matrix_ = std::move(matrix);
  return true;
}

void Svd::decompose_by_golub_kahan(const Matrix& matrix, const Schedule& schedule) {
  Bidiagonal reduced;
  reflections_ = bidiagonalize(matrix, effects, reduced, schedule);
  std::vector<double>& diagonal = reduced.diagonal;
  const auto is_linked = [&](Index k) {
    const double neighbours = std::abs(diagonal[k]) + std::abs(diagonal[k + 1]);
    if (std::abs(reduced.below[k]) <= least_link * neighbours) reduced.below[k] = 0;
    return reduced.below[k] != 0;
  };
  for (Index last = std::ssize(diagonal) - 1; last > 0;) {
    Index first = last;
    while (first > 0 && is_linked(first - 1)) --first;
    if (first == last) {
      --last;
      continue;
    }
    require_few_sweeps(std::ssize(sweeps_) / std::ssize(diagonal));
    poll_at_times(std::ssize(sweeps_), schedule);
    sweep(reduced, first, last);
  }
  for (Index i = 0; i < effects.rows; ++i) {
    values.push_back(std::abs(diagonal[i]));
    for (Index j = 0; diagonal[i] < 0 && j < effects.columns; ++j) effects[i][j] = -effects[i][j];
  }
}

// One step of the implicitly shifted QR algorithm on the rows from `first` to `last`.
void Svd::sweep(Bidiagonal& matrix, Index first, Index last) {
  std::vector<double>& d = matrix.diagonal;
  std::vector<double>& e = matrix.below;
  // A zero would stop the shift on its way down. This stand-in is far below the rounding errors.
  const double least = std::ldexp(1, working_exponent - 100);
  for (Index i = first; i <= last; ++i) d[i] = std::copysign(std::max(std::abs(d[i]), least), d[i]);
  const double shift = smaller_value(d[last - 1], e[last - 1], d[last]);
  double head = (std::abs(d[first]) - shift) * (std::copysign(1, d[first]) + (shift / d[first]));
  double bulge = e[first];
  std::vector<Rotation> rotations(last - first);
  for (Index i = first; i < last; ++i) {
    double length = 0;
    const Rotation left = clearing(head, bulge, length);
    if (i > first) e[i - 1] = length;
    rotate(&d[i], &e[i], left, 1);
    rotate(effects[i], effects[i + 1], left, effects.columns);
    bulge = left.sine * d[i + 1];
    d[i + 1] *= left.cosine;
    const Rotation right = clearing(d[i], bulge, d[i]);
    rotations[i - first] = right;
    rotate(&e[i], &d[i + 1], right, 1);
    head = e[i];
    if (i + 1 == last) break;
    bulge = right.sine * e[i + 1];
    e[i + 1] *= right.cosine;
  }
  sweeps_.push_back({first, std::move(rotations)});
}

// Rotates the columns of L, where A P = Q₁ [L 0] Q₂ᵀ, until they are orthogonal and so make U D.
void Svd::decompose_by_jacobi(Matrix matrix, double tolerance, const Schedule& schedule) {
  places_ = triangularize_with_pivots(matrix, effects, tolerance, schedule);
  const Index rank = matrix.rows;
  for (; effects.rows > rank; --effects.rows) {
    const double* row = effects[effects.rows - 1];
    for (Index j = 0; j < effects.columns; ++j) unexplained[j] += row[j] * row[j];
  }
  const Index padded = round_up(rank, lanes);
  Matrix columns(rank, 2 * padded);  // each row is a column of L, then a column of the rotations
  reflections_ = triangularize_rows(std::move(matrix), columns, schedule);
  for (Index i = 0; i < rank; ++i) columns[i][padded + i] = 1;
  orthogonalize_rows(columns, 0, rank, padded, schedule);
  Matrix transposed_u(rank, rank);
  jacobi_rotations_ = Matrix(rank, rank);
  for (Index i = 0; i < rank; ++i) {
    values.push_back(std::sqrt(dot(columns[i], columns[i], padded)));
    for (Index j = 0; j < rank; ++j) {
      transposed_u[i][j] = values[i] > 0 ? columns[i][j] / values[i] : 0;
      jacobi_rotations_[j][i] = columns[i][padded + j];
    }
  }
  effects = product(transposed_u, effects);
}

Matrix Svd::times_v(const Matrix& matrix) const {
  if (of_products_) {
    Matrix divided = matrix;
    for (Index i = 0; i < matrix.rows; ++i) {
      const double value = std::sqrt(of_products_->values[i]);
      for (Index j = 0; j < matrix.columns; ++j) divided[i][j] /= value;
    }
    return transposed(product(transposed(of_products_->times_v(divided)), matrix_));
  }
  constexpr Index strip_width = 64;  // columns that stay in the cache through all the rotations
  const Matrix rotated = jacobi_rotations_.rows > 0 ? product(jacobi_rotations_, matrix) : matrix;
  Matrix result(std::ssize(places_), matrix.columns);
  for (Index left = 0; left < matrix.columns; left += strip_width) {
    const Index width = std::min(strip_width, matrix.columns - left);
    Matrix strip(result.rows, round_up(width, lanes));
    for (Index i = 0; i < rotated.rows; ++i) std::copy_n(rotated[i] + left, width, strip[i]);
    for (const Sweep& each : std::views::reverse(sweeps_)) {
      for (Index i = std::ssize(each.rotations); i > 0; --i) {
        double* row = strip[each.first + i];
        rotate(row, row - strip.columns, each.rotations[i - 1], strip.columns);
      }
    }
    reflections_.apply(strip);
    for (Index i = 0; i < result.rows; ++i) std::copy_n(strip[i], width, result[places_[i]] + left);
  }
  return result;
}

}  // namespace gramfit
