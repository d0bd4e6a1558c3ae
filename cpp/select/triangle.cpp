#include "select/triangle.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algebra/product.hpp"

namespace gramfit::selection {
namespace {

// A column is redundant if the earlier ones leave this share of its spread, beyond what the
// rounding of its values explains.
constexpr double least_share = 1e-10;
constexpr double roundings = 4;

// But the full model tells columns apart more finely, as it does the powers of a year, and no
// subset of those that it keeps may lose one. The margin is for folds, which have fewer rows.
constexpr double most_share_of_distance = 1.0 / 8;

// The square of anything less would underflow.
constexpr double negligible = 1e-150;

}  // namespace

Triangle::Triangle(const ReducedRows& rows, std::span<const Index> widths,
                   std::span<const ColumnScale> scales)
    : terms_(widths.size()),
      starts_(widths.size() + 1),
      tolerances_(rows.x.squares()),
      heights_(rows.x.columns, rows.x.rows),
      values_(rows.x.rows * (rows.x.columns + 1)),
      stride_(rows.x.columns + 1),
      projected_rank_(rows.intercept ? 1 : 0) {
  std::iota(terms_.begin(), terms_.end(), 0);
  std::partial_sum(widths.begin(), widths.end(), starts_.begin() + 1);
  for (Index j = 0; j < columns(); ++j) {
    const double spread = std::sqrt(tolerances_[j]);
    const double norm = std::hypot(spread, std::sqrt(rows.weight) * rows.x_mean[j].high);
    tolerances_[j] = std::fmin((least_share * spread) + (roundings * scales[j].resolution * norm),
                               most_share_of_distance * scales[j].distance);
  }
  for (Index i = 0; i < rows.x.rows; ++i) {
    for (Index j = 0; j < columns(); ++j) (*this)[i][j] = rows.x[j][i];
    (*this)[i][columns()] = rows.y[i][0];
  }
  triangularize(rows.x.rows, rows.least_sse[0]);
}

void Triangle::assign(const Triangle& from, Index projected, std::span<const Index> positions) {
  const Index first_row = from.ranks_[projected];
  projected_rank_ = from.projected_rank_ + first_row;
  terms_.clear();
  tolerances_.clear();
  heights_.clear();
  starts_.assign(1, 0);
  Index reach = projected;
  for (const Index position : positions) {
    terms_.push_back(from.terms_[position]);
    for (Index j = from.starts_[position]; j < from.starts_[position + 1]; ++j) {
      tolerances_.push_back(from.tolerances_[j]);
      heights_.push_back(from.heights_[j] - first_row);
    }
    starts_.push_back(std::ssize(heights_));
    reach = std::max(reach, position + 1);
  }
  stride_ = starts_.back() + 1;
  const Index rows = from.ranks_[reach] - first_row;
  values_.assign(rows * stride_, 0);
  for (Index t = 0; t < size(); ++t) {
    const Index moved = from.starts_[positions[t]] - starts_[t];
    for (Index j = starts_[t]; j < starts_[t + 1]; ++j) {
      for (Index i = 0; i < heights_[j]; ++i) (*this)[i][j] = from[first_row + i][j + moved];
    }
  }
  for (Index i = 0; i < rows; ++i) (*this)[i][columns()] = from[first_row + i][from.columns()];
  triangularize(rows, from.sse_[reach]);
}

void Triangle::triangularize(Index rows, double unreached_sse) {
  ranks_.assign(1, 0);
  Index rank = 0;
  Index height = 0;
  for (Index t = 0; t < size(); ++t) {
    for (Index j = starts_[t]; j < starts_[t + 1]; ++j) {
      height = std::max(height, heights_[j]);
      for (Index i = height - 1; i > rank; --i) rotate(i, j);
      if (rank < rows && std::abs((*this)[rank][j]) <= tolerances_[j]) {
        (*this)[rank][j] = 0;
      } else if (rank < rows) {
        ++rank;
      }
      heights_[j] = rank;
    }
    ranks_.push_back(rank);
  }
  sse_.resize(size() + 1);
  double sse = unreached_sse;
  for (Index t = size(), i = rows - 1; t >= 0; --t) {
    for (; i >= ranks_[t]; --i) sse += (*this)[i][columns()] * (*this)[i][columns()];
    sse_[t] = sse;
  }
}

// Moves an entry into the row above.
void Triangle::rotate(Index row, Index column) {
  double* upper = (*this)[row - 1];
  double* lower = (*this)[row];
  const double a = upper[column];
  const double b = lower[column];
  lower[column] = 0;
  if (std::abs(b) < negligible) return;
  const double length = upper[column] = std::sqrt((a * a) + (b * b));
  const double cosine = a / length;
  const double sine = b / length;
  for (Index j = column + 1; j < stride_; ++j) {
    const double above = upper[j];
    upper[j] = (cosine * above) + (sine * lower[j]);
    lower[j] = (cosine * lower[j]) - (sine * above);
  }
}

// What the SSE of the first `end` columns, which are independent, gains without a term: the
// response's part in the span of the term's rows of R⁻¹.
double Triangle::loss(Index position, Index end, std::vector<double>& work) const {
  const Index first = starts_[position];
  const Index length = end - first;
  work.assign(width(position) * length, 0);
  const auto dot = [length](const double* a, const double* b) {
    return std::inner_product(a, a + length, b, 0.0);
  };
  double total = 0;
  for (Index c = 0; c < width(position); ++c) {
    double* own = &work[c * length];
    own[c] = (*this)[first + c][first + c];
    for (Index i = c; i < length; ++i) {
      const double* row = (*this)[first + i] + first;
      const double entry = own[i] *= 1 / row[i];
      for (Index j = i + 1; j < length; ++j) own[j] -= entry * row[j];
    }
    for (const double* earlier = work.data(); earlier < own; earlier += length) {
      const double share = dot(own, earlier) / dot(earlier, earlier);
      for (Index j = 0; j < length; ++j) own[j] -= share * earlier[j];
    }
    double along = 0;
    for (Index i = 0; i < length; ++i) along += own[i] * (*this)[first + i][columns()];
    total += along * (along / dot(own, own));
  }
  return total;
}

void Triangle::fit_without_each(Index count, std::vector<SubsetFit>& fits) const {
  fits.clear();
  const SubsetFit whole = fit(count);
  if (ranks_[count] == starts_[count]) {
    std::vector<double> work;
    for (Index t = 0; t < count; ++t) {
      fits.push_back({whole.sse + loss(t, starts_[count], work), whole.rank - width(t)});
    }
    return;
  }
  // A redundant column may stand in for one that leaves.
  std::vector<Index> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  Triangle rest;
  for (Index t = 0; t < count; ++t) {
    rest.assign(*this, t, std::span(positions).subspan(t + 1));
    fits.push_back(rest.fit(rest.size()));
  }
}

void Triangle::solve(std::vector<double>& slopes) const {
  slopes.assign(columns(), 0);
  for (Index j = columns() - 1; j >= 0; --j) {
    if (heights_[j] == (j == 0 ? 0 : heights_[j - 1])) continue;
    const double* row = (*this)[heights_[j] - 1];
    const double known = std::inner_product(row + j, row + columns(), &slopes[j], 0.0);
    slopes[j] = (row[columns()] - known) / row[j];
  }
}

}  // namespace gramfit::selection
