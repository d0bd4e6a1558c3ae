#include "solve/hypothesis.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "design/memory_limit.hpp"
#include "run/ranges.hpp"

namespace gramfit {
namespace {

// What is left of a number after a long cancellation in double-double, relative to its terms.
constexpr double cancellation_noise = 0x1p-80;

}  // namespace

DoubleDouble Equation::difference(std::span<const DoubleDouble> coefficients) const {
  DoubleDouble sum{-target};
  for (const auto& [column, value] : contrast) {
    if (!std::isnan(coefficients[column].high)) sum = sum + (value * coefficients[column]);
  }
  return sum;
}

Hypothesis::Hypothesis(const Solution& solution, std::span<const Equation> given,
                       const Schedule& schedule)
    : design_(*solution.design),
      given_(given),
      difference_(design_.level_count() + design_.slope_count()),
      equations_(given.size()),
      coordinates_(design_.level_count()) {
  design_.require_factored();
  refuse_excess_memory(2 * size() * difference_,
                       {{size(), "equations"}, {difference_, "coefficients"}});
  rows_ = DoubleDoubleMatrix(size(), difference_ + 1);
  std::iota(equations_.begin(), equations_.end(), 0);
  std::iota(coordinates_.begin(), coordinates_.end(), 0);
  for (Index j = 0; j < design_.slope_count(); ++j) {
    if (design_.factorization.keeps(j)) {
      coordinates_.push_back(design_.level_count() + j);
    } else {
      redundant_.push_back(j);
    }
  }
  const std::vector<DoubleDouble> coefficients = solution.coefficients();
  run_ranges(size(), schedule, [&](Index first, Index last) {
    DoubleDoubleMatrix slopes(1, design_.slope_count());
    for (Index row = first; row < last; ++row) {
      rows_[row].set(difference_, given[row].difference(coefficients));
      whiten(row, slopes[0]);
      normalize(row);
    }
  });
  keep_estimable_part(schedule);
}

// Each scale is rounded, but alike for all equations, which changes no test by more than that.
void Hypothesis::whiten(Index row, DoubleDoubleRow slopes) {
  SparseRow shares;
  design_.centre(given_[row].contrast, shares, slopes);
  for (const auto& [level, share] : shares) {
    rows_[row].set(level, share / DoubleDouble{std::sqrt(design_.level_weights[level].high)});
  }
  Index end = design_.slope_count();
  while (end > 0 && slopes.high[end - 1] == 0) --end;
  Index first = 0;
  while (first < end && slopes.high[first] == 0) ++first;
  const Index start = round_down(first);
  const Factorization& factorization = design_.factorization;
  for (Index j = first; first < end && j < design_.slope_count(); ++j) {
    const DoubleDouble value = dot(factorization.eliminator()[j].from(start), slopes.from(start),
                                   std::min(j + 1, end) - start);
    const double scale = factorization.keeps(j) ? factorization.scale(j) : 1;
    rows_[row].set(design_.level_count() + j, value * DoubleDouble{scale});
  }
}

// Keeps squares in range whatever the columns' units, and rounds nothing.
void Hypothesis::normalize(Index row) {
  const DoubleDoubleRow values = rows_[row];
  double largest = 0;
  for (const Index place : coordinates_) largest = std::max(largest, std::abs(values.high[place]));
  if (!std::isnormal(largest)) return;
  const double scale = std::ldexp(1, -std::ilogb(largest));
  for (Index place = 0; place <= difference_; ++place) {
    values.high[place] *= scale;
    values.low[place] *= scale;
  }
}

double Hypothesis::norm(Index row) const {
  const double* values = rows_[row].high;
  double squares = 0;
  for (const Index place : coordinates_) squares += values[place] * values[place];
  return std::sqrt(squares);
}

// Gaussian elimination: for each dependence, the equation that it affects most clearly, in the
// first step that it affects, removes it from the others and is dropped. A dependence is known only
// to within the doubt about its redundant column, so an effect of up to that times the
// equation's norm is none.
void Hypothesis::keep_estimable_part(const Schedule& schedule) {
  const Index count = std::ssize(redundant_);
  if (count == 0) return;
  // Columns of zeros allow no error, so they go before the others bring any in.
  std::ranges::sort(redundant_, {},
                    [&](Index j) { return std::pair(design_.factorization.doubt(j) != 0, j); });
  const auto effect = [&](Index row, Index k) {
    return rows_[row][design_.level_count() + redundant_[k]];
  };
  Matrix sizes(size(), count);  // of the largest term behind each effect
  std::vector<double> norms;
  for (const Index row : equations_) {
    std::ranges::transform(std::views::iota(Index{0}, count), sizes[row],
                           [&](Index k) { return std::abs(effect(row, k).high); });
    norms.push_back(norm(row));
  }
  for (Index k = 0; k < count && size() > 0; ++k) {
    if (k % range_length == range_length - 1 && schedule.poll) schedule.poll();
    const double doubt = design_.factorization.doubt(redundant_[k]);
    const auto clarity = [&](Index row) {
      const double value = std::abs(effect(row, k).high);
      const double noise = (norms[row] * doubt) + (cancellation_noise * sizes[row][k]);
      return value == 0 ? 0 : value / noise;
    };
    Index pivot = none;
    for (const Index row : equations_) {
      if (pivot != none && given_[row].step > given_[pivot].step) break;
      if (clarity(row) > (pivot == none ? 1 : clarity(pivot))) pivot = row;
    }
    if (pivot == none) continue;
    std::erase(equations_, pivot);
    for (const Index row : equations_) {
      if (clarity(row) <= 1) continue;
      const DoubleDouble factor = -(effect(row, k) / effect(pivot, k));
      add_scaled(rows_[row], factor, rows_[pivot], 0, difference_ + 1);
      norms[row] = norm(row);
      std::transform(
          sizes[row] + k + 1, sizes[row + 1], sizes[pivot] + k + 1, sizes[row] + k + 1,
          [&](double own, double its) { return std::max(own, std::abs(factor.high) * its); });
    }
  }
  for (const Index row : equations_) normalize(row);
}

void Hypothesis::write(Index place, DoubleDoubleRow out) const {
  for (Index i = 0; i < size(); ++i) out.set(i, rows_[equations_[i]][place]);
}

void Hypothesis::write_coordinate(Index coordinate, DoubleDoubleRow out) const {
  write(coordinates_[coordinate], out);
}

void Hypothesis::write_differences(DoubleDoubleRow out) const { write(difference_, out); }

}  // namespace gramfit
