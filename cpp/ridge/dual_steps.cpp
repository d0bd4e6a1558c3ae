// How `DualRidge` finds a fit: in steps, each of which solves for what the earlier ones left.
#include <algorithm>
#include <cmath>
#include <utility>

#include "ridge/dual.hpp"
#include "run/ranges.hpp"

namespace gramfit {

DualRidge::Progress DualRidge::start(Index response) const {
  Progress progress{{std::vector<DoubleDouble>(slope_count()), {}}, {1, rows()}, {1, rows()}};
  Buffer scratch;
  read_column(slope_count() + response, progress.rest[0], scratch);
  return progress;
}

// Adds G Zᵀ step to the slopes. Only if more steps follow is what that fits taken from the rest.
void DualRidge::add_step(ConstDoubleDoubleRow step, Progress& progress, bool is_last) const {
  std::vector<DoubleDouble>& slopes = progress.fit.slopes;
  const DoubleDoubleRow rest = progress.rest[0];
  DoubleDoubleMatrix fitted(is_last ? 0 : (std::ssize(dense_) / range_length) + 1, rows());
  run_ranges(std::ssize(dense_), schedule_, [&](Index first, Index last) {
    DoubleDoubleMatrix column(1, rows());
    Buffer scratch;
    for (const Index j : std::span(dense_).subspan(first, last - first)) {
      read_column(j, column[0], scratch);
      const DoubleDouble change = dot(column[0], step, rows()) * DoubleDouble{gains_[j]};
      slopes[j] = slopes[j] + change;
      if (!is_last) add_scaled(fitted[first / range_length], change, column[0], 0, rows());
    }
  });
  for (Index i = 0; i < fitted.rows(); ++i) add_scaled(rest, {-1}, fitted[i], 0, rows());
  for (const auto& [j, entries] : sparse_) {
    DoubleDouble change;
    for (const auto& entry : entries)
      change = change + loose_product(step[entry.row], {entry.value});
    change = change * DoubleDouble{gains_[j]};
    slopes[j] = slopes[j] + change;
    if (is_last) continue;
    for (const auto& entry : entries) rest.add(entry.row, -loose_product(change, {entry.value}));
  }
  for (Index i = 0; i < rows(); ++i) {
    const DoubleDouble error = penalties_[i] * step[i];
    progress.errors[0].add(i, error);
    rest.add(i, -error);
  }
}

void DualRidge::add_constant(DoubleDouble constant, Progress& progress) const {
  progress.fit.constant = progress.fit.constant + constant;
  for (Index i = 0; i < rows(); ++i) progress.rest[0].add(i, -constant);
}

StoredFit DualRidge::finish(Progress progress) const {
  StoredFit& fit = progress.fit;
  for (const auto& [j, entries] : sparse_)
    fit.constant = fit.constant + (fit.slopes[j] * DoubleDouble{origin[j]});
  const double* errors = progress.errors[0].high;
  for (Index i = 0; i < rows(); ++i) fit.sse += stored_.kept.weights[i] * errors[i] * errors[i];
  return std::move(fit);
}

StoredFit DualRidge::solve(Index response) const {
  Progress progress = start(response);
  for (const bool is_last : {false, true}) {
    DoubleDoubleMatrix step(1, rows());
    factorization_.add_solution(progress.rest[0], step[0]);
    DoubleDouble constant = layout_.intercept ? dot(ones_[0], step[0], rows()) : DoubleDouble{};
    if (has_free_intercept_) {
      constant = constant / dot(ones_[0], ones_[1], rows());
      add_scaled(step[0], -constant, ones_[1], 0, rows());
    }
    add_step(step[0], progress, is_last);
    add_constant(constant, progress);
  }
  return finish(std::move(progress));
}

// A penalised intercept is a column of ones.
DualIteration DualRidge::iteration() const {
  PackedColumns sparse;
  sparse.rows.reserve(entry_count_);
  sparse.values.reserve(entry_count_);
  for (const auto& [j, entries] : sparse_) {
    const double scale = std::sqrt(gains_[j]);
    sparse.lengths.push_back(static_cast<std::int32_t>(entries.size()));
    for (const auto& entry : entries) {
      sparse.rows.push_back(entry.row);
      sparse.values.push_back(entry.value * scale);
    }
  }
  Matrix dense(std::ssize(dense_) + (layout_.intercept && !has_free_intercept_ ? 1 : 0), rows());
  std::fill(dense[std::ssize(dense_)], dense[dense.rows], 1);
  Buffer scratch;
  for (Index k = 0; k < std::ssize(dense_); ++k) read_scaled_column(dense_[k], dense[k], scratch);
  Buffer penalties(rows());
  std::ranges::transform(penalties_, penalties.begin(), &DoubleDouble::high);
  return {std::move(sparse), std::move(dense), std::move(penalties), has_free_intercept_};
}

// A fit stands once it is the exact one for a response that differs from y by less than rounding.
// The steps may take about half the time of a factorization.
std::optional<std::vector<StoredFit>> DualRidge::iterate(double alpha,
                                                         std::span<const Index> responses) {
  constexpr Index least_steps = 20;
  constexpr int most_rounds = 4;
  constexpr double most_rest = 0x1p-54;
  if (!(alpha > 0) || sparse_.empty()) return std::nullopt;
  const auto count = static_cast<double>(rows());
  const double direct_cost = count * count * (count + static_cast<double>(dense_.size())) / 2;
  const double step_cost = DualIteration::step_cost(entry_count_, rows() * std::ssize(dense_));
  auto steps_left = static_cast<Index>(std::min(direct_cost / step_cost / 2, 1e6));
  if (steps_left < least_steps * std::ssize(responses)) return std::nullopt;
  set_penalties(alpha);
  const DualIteration system = iteration();
  std::vector<StoredFit> fits;
  for (const Index response : responses) {
    Progress progress = start(response);
    const double* rest = progress.rest[0].high;
    const auto squares = [&] {
      double sum = 0;
      for (Index i = 0; i < rows(); ++i) sum += stored_.kept.weights[i] * rest[i] * rest[i];
      return sum;
    };
    const double goal = most_rest * most_rest * squares();
    for (int round = 0; !(squares() <= goal); ++round) {
      DoubleDoubleMatrix step(1, rows());
      if (round == most_rounds || !system.solve(rest, step[0], steps_left, schedule_))
        return std::nullopt;
      add_step(step[0], progress, false);
      DoubleDouble constant{system.constant_of(rest)};
      for (Index i = 0; layout_.intercept && !has_free_intercept_ && i < rows(); ++i)
        constant = constant + step[0][i];
      add_constant(constant, progress);
    }
    fits.push_back(finish(std::move(progress)));
  }
  return fits;
}

}  // namespace gramfit
