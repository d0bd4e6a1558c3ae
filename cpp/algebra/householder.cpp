#include "algebra/householder.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <type_traits>
#include <utility>

#include "algebra/product.hpp"
#include "algebra/rows.hpp"

namespace gramfit {
namespace {

// A smaller sum of squares has lost digits to underflow.
constexpr double least_square = 1e-300;

struct Reflection {
  double scale;
  double head;  // all that it leaves of the vector that it was made from
};

// Replaces a vector by the v of the reflection that clears all but its first entry.
Reflection make_reflection(double* vector, Index count) {
  const double first = std::exchange(vector[0], 1);
  const double tail = dot(vector + 1, vector + 1, count - 1);
  if (tail < least_square) return {0, first};
  const double head = -std::copysign(std::sqrt((first * first) + tail), first);
  const double factor = 1 / (first - head);
  for (Index j = 1; j < count; ++j) vector[j] *= factor;
  return {(head - first) / head, head};
}

void reflect(double* row, const double* vector, double scale, Index count) {
  add_multiple(row, -scale * dot(row, vector, count), vector, count);
}

// Reflects a strip of `Count` values in each of some rows, whose sums then stay in registers.
template <typename Value, Index Count>
void reflect_strip(double* corner, Index rows, Index stride, const double* vector, double scale) {
  constexpr Index step = std::is_same_v<Value, double> ? 1 : lanes;
  std::array<Value, Count> sums{};
  for (Index i = 0; i < rows; ++i) {
    const auto factor = broadcast<Value>(vector[i]);
#pragma GCC unroll 8
    for (Index k = 0; k < Count; ++k)
      sums[k] = multiply_add(factor, load<Value>(corner + (i * stride) + (k * step)), sums[k]);
  }
  for (Index i = 0; i < rows; ++i) {
    const auto factor = broadcast<Value>(-scale * vector[i]);
#pragma GCC unroll 8
    for (Index k = 0; k < Count; ++k) {
      double* place = corner + (i * stride) + (k * step);
      store(place, multiply_add(factor, sums[k], load<Value>(place)));
    }
  }
}

// Reflects the block that starts at row `top` and column `left`, from the left.
void reflect_block(Matrix& matrix, Index top, Index left, const double* vector, double scale) {
  const auto take_strips = [&]<typename Value, std::size_t Count>(std::array<Value, Count> strip) {
    constexpr Index width = sizeof(strip) / sizeof(double);
    for (; left + width <= matrix.columns; left += width) {
      reflect_strip<Value, Count>(matrix[top] + left, matrix.rows - top, matrix.columns, vector,
                                  scale);
    }
  };
  take_strips(std::array<Vector, 8>{});
  take_strips(std::array<Vector, 4>{});
  take_strips(std::array<Vector, 1>{});
  take_strips(std::array<double, 1>{});
}

// What one step of bidiagonalization does to each row, in whole vectors from the column `start`.
struct Step {
  // Adds `factor` times `pending` to the row, and gives its product with `vector`.
  double update(double* row, double factor) const {
    Vector even{};
    Vector odd{};
    const double* from = pending.data();
    const double* other = vector.data();
    for (Index j = start, end = std::ssize(vector); j < end; j += lanes) {
      const Vector value = multiply_add(broadcast(factor), load(from + j), load(row + j));
      store(row + j, value);
      odd = std::exchange(even, multiply_add(value, load(other + j), odd));
    }
    return sum_lanes(even + odd);
  }

  // Adds `factor` times `vector` to the row, and then `share` times the row to `gathered`.
  void reflect(double* row, double factor, double share) {
    const double* from = vector.data();
    double* to = gathered.data();
    for (Index j = start, end = std::ssize(vector); j < end; j += lanes) {
      const Vector value = multiply_add(broadcast(factor), load(from + j), load(row + j));
      store(row + j, value);
      store(to + j, multiply_add(broadcast(share), value, load(to + j)));
    }
  }

  Buffer vector;    // of the reflection from the right, with zeros before it
  Buffer pending;   // the last reflection from the left takes a multiple of this from each row
  Buffer gathered;  // towards the next `pending`
  Index start = 0;
};

}  // namespace

ColumnSizes::ColumnSizes(const Matrix& matrix) {
  std::vector<double> sizes(matrix.columns);
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = 0; j < matrix.columns; ++j)
      sizes[j] = std::max(sizes[j], std::abs(matrix[i][j]));
  }
  for (const double size : sizes) {
    most = std::max(most, size);
    if (size > 0) least = std::min(least, size);
  }
}

void Reflections::apply(Matrix& matrix) const {
  for (Index k = vectors.rows - 1; k >= 0; --k) {
    reflect_block(matrix, k, 0, vectors[k] + k, scales[k]);
  }
}

// Memory limits the speed, so each step visits each row once: the reflection from the left is
// gathered during one step, and applied during the next.
Reflections bidiagonalize(const Matrix& given, Matrix& sides, Bidiagonal& result,
                          const Schedule& schedule) {
  const Index rows = given.rows;
  const Index columns = round_up(given.columns, lanes);
  Matrix matrix(rows, columns);
  for (Index i = 0; i < rows; ++i) std::copy_n(given[i], given.columns, matrix[i]);
  std::vector<double> scales(rows);
  result.diagonal.reserve(rows);
  result.below.reserve(rows);
  std::vector<double> factors(rows);  // the v of the reflection from the left
  Step step{Buffer(columns), Buffer(columns), Buffer(columns)};
  for (Index k = 0; k < rows; ++k) {
    poll_at_times(k, schedule);
    step.start = k / lanes * lanes;
    step.update(matrix[k], -factors[k]);
    const Reflection right = make_reflection(matrix[k] + k, columns - k);
    scales[k] = right.scale;
    result.diagonal.push_back(right.head);
    if (k + 1 == rows) break;
    std::copy(matrix[k] + k, matrix[k + 1], &step.vector[k]);
    std::ranges::fill(step.gathered, 0);
    for (Index i = k + 1; i < rows; ++i) {
      const double amount = -right.scale * step.update(matrix[i], -factors[i]);
      factors[i] = matrix[i][k] + amount;
      step.reflect(matrix[i], amount, i == k + 1 ? 0 : factors[i]);
    }
    const double first = factors[k + 1];
    const Reflection left = make_reflection(&factors[k + 1], rows - k - 1);
    result.below.push_back(left.head);
    const double share = left.scale == 0 ? 0 : 1 / (first - left.head);
    step.vector[k] = step.pending[k] = 0;
    for (Index j = k + 1; j < columns; ++j) {
      step.pending[j] = left.scale * (matrix[k + 1][j] + (share * step.gathered[j]));
    }
    reflect_block(sides, k + 1, 0, &factors[k + 1], left.scale);
  }
  return {std::move(matrix), std::move(scales)};
}

std::vector<Index> triangularize_with_pivots(Matrix& matrix, Matrix& sides, double tolerance,
                                             const Schedule& schedule) {
  std::vector<Index> places(matrix.columns);
  std::iota(places.begin(), places.end(), 0);
  const std::vector<double> whole = column_squares(matrix);
  std::vector<double> squares(matrix.columns);
  std::vector<double> vector(matrix.rows);
  for (Index k = 0; k < matrix.rows; ++k) {
    poll_at_times(k, schedule);
    std::ranges::fill(squares, 0);
    for (Index i = k; i < matrix.rows; ++i) {
      const double* row = matrix[i];
      for (Index j = k; j < matrix.columns; ++j) squares[j] += row[j] * row[j];
    }
    for (Index j = k; j < matrix.columns; ++j) {
      if (squares[j] == 0 || squares[j] > tolerance * tolerance * whole[places[j]]) continue;
      squares[j] = 0;
      for (Index i = k; i < matrix.rows; ++i) matrix[i][j] = 0;
    }
    const Index pivot = std::ranges::max_element(squares) - squares.begin();
    if (squares[pivot] == 0) {
      matrix.rows = k;
      matrix.values.resize(k * matrix.columns);
      break;
    }
    std::swap(places[k], places[pivot]);
    for (Index i = 0; i < matrix.rows; ++i) {
      std::swap(matrix[i][k], matrix[i][pivot]);
      if (i >= k) vector[i] = std::exchange(matrix[i][k], 0);
    }
    const Reflection left = make_reflection(&vector[k], matrix.rows - k);
    matrix[k][k] = left.head;
    reflect_block(matrix, k, k + 1, &vector[k], left.scale);
    reflect_block(sides, k, 0, &vector[k], left.scale);
  }
  return places;
}

Reflections triangularize_rows(Matrix matrix, Matrix& upper, const Schedule& schedule) {
  std::vector<double> scales(matrix.rows);
  for (Index k = 0; k < matrix.rows; ++k) {
    poll_at_times(k, schedule);
    const Reflection right = make_reflection(matrix[k] + k, matrix.columns - k);
    scales[k] = right.scale;
    upper[k][k] = right.head;
    for (Index i = k + 1; i < matrix.rows; ++i) {
      reflect(matrix[i] + k, matrix[k] + k, right.scale, matrix.columns - k);
      upper[k][i] = matrix[i][k];
    }
  }
  return {std::move(matrix), std::move(scales)};
}

}  // namespace gramfit
