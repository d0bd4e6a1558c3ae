// Takes each level's own columns out of `BlockSums`, in double-double.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "ridge/block_sums.hpp"
#include "run/ranges.hpp"
#include "solve/normal_equations.hpp"
#include "solve/root.hpp"

namespace gramfit {

// Cholesky's factorization of a level's rows, with pivoting. A column that the others determine
// gets no pivot.
void BlockSums::eliminate(Index level, std::vector<Pivot>& pivots) {
  const Index first = blocks_.starts[level];
  const Index count = blocks_.starts[level + 1] - first;
  std::vector<bool> is_taken(count);
  for (Index step = 0; step < count; ++step) {
    Index pivot = none;
    double most = rounding_noise * rounding_noise;
    for (Index j = 0; j < count; ++j) {
      const double share = own_[first + j].high[j] / own_norms_[first + j] / own_norms_[first + j];
      if (is_taken[j] || !(share > most)) continue;
      most = share;
      pivot = j;
    }
    if (pivot == none) return;
    is_taken[pivot] = true;
    const ConstDoubleDoubleRow row = own_[first + pivot];
    const DoubleDouble inverse = DoubleDouble{1} / row[pivot];
    pivots.push_back({level, first + pivot, inverse});
    for (Index j = 0; j < count; ++j) {
      if (is_taken[j] || row.high[j] == 0) continue;
      add_scaled(own_[first + j], -(row[j] * inverse), row, 0, blocks_.block + blocks_.border);
      own_[first + j].set(pivot, {});
    }
  }
}

std::vector<BlockSums::Pivot> BlockSums::eliminate_levels(const Schedule& schedule) {
  std::vector<Pivot> pivots;
  pivots.reserve(blocks_.own_count());
  for (Index level = 0; level < blocks_.level_count(); ++level) eliminate(level, pivots);
  run_ranges(blocks_.border, schedule, [&](Index first, Index last) {
    for (const Pivot& pivot : pivots) {
      const ConstDoubleDoubleRow row = own_[pivot.row].from(blocks_.block);
      for (Index j = first; j < last; ++j) {
        if (row.high[j] != 0) shared_.add_to_row(j, -(row[j] * pivot.inverse), row);
      }
    }
  });
  shared_.complete();
  return pivots;
}

LevelRows BlockSums::reduce(const std::vector<double>& divisors, const Schedule& schedule) && {
  const Index block = blocks_.block;
  const Index border = blocks_.border;
  std::vector<double> own_units(blocks_.own_count() + block, 1);
  std::vector<double> shared_units(border, 1);
  for (Index j = 0; j < std::ssize(blocks_.levels); ++j) {
    const Index level = blocks_.levels[j];
    const Index place = blocks_.places[j];
    (level == none ? shared_units[place] : own_units[blocks_.starts[level] + place]) /= divisors[j];
  }
  const std::vector<Pivot> pivots = eliminate_levels(schedule);
  LevelRows result{Matrix(std::ssize(pivots) + border, block + border),
                   std::vector<Index>(blocks_.level_count() + 1)};
  double* out = result.rows[0];
  for (const auto& [level, position, inverse] : pivots) {
    const double* row = own_[position].high;
    const double* units = &own_units[blocks_.starts[level]];
    const double root = std::sqrt(inverse.high);
    for (Index j = 0; j < block; ++j) *out++ = row[j] * root * units[j];
    for (Index j = 0; j < border; ++j) *out++ = row[block + j] * root * shared_units[j];
    ++result.starts[level + 1];
  }
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  const Matrix upper = stable_root(shared_, border - 1, shared_norms_, schedule);
  for (Index i = 0; i < border; ++i, out += block + border) {
    for (Index j = 0; j < border; ++j) out[block + j] = upper[i][j] * shared_units[j];
  }
  return result;
}

std::vector<DoubleDouble> BlockSums::solve(std::span<const double> penalty,
                                           const Schedule& schedule) && {
  const Index slopes = std::ssize(blocks_.levels);
  for (Index j = 0; j < slopes; ++j) {
    const Index level = blocks_.levels[j];
    const Index place = blocks_.places[j];
    (level == none ? shared_[place] : own_[blocks_.starts[level] + place]).add(place, {penalty[j]});
  }
  const std::vector<Pivot> pivots = eliminate_levels(schedule);
  const Index response = blocks_.border - 1;
  std::vector<double> tolerances(response);
  for (Index j = 0; j < response; ++j) tolerances[j] = rounding_noise * shared_norms_[j];
  const Factorization factorization(shared_, tolerances, schedule);
  const auto is_kept = [&](Index j) { return factorization.keeps(j); };
  if (std::ssize(pivots) < blocks_.own_count() ||
      !std::ranges::all_of(std::views::iota(Index{0}, response), is_kept))
    return {};
  const NormalEquations equations(shared_, response);
  DoubleDoubleMatrix work = equations.start(response);
  equations.solve(factorization, work, response);
  const DoubleDoubleRow shared = work[0];
  DoubleDoubleMatrix own(blocks_.level_count(), blocks_.block);
  for (const auto& [level, position, inverse] : std::views::reverse(pivots)) {
    const DoubleDoubleRow row = own_[position];
    const DoubleDouble rest = row[blocks_.block + response] -
                              dot(row.from(blocks_.block), shared, response) -
                              dot(row, own[level], blocks_.block);
    own[level].set(position - blocks_.starts[level], rest * inverse);
  }
  std::vector result{shared[0]};
  for (Index j = 0; j < slopes; ++j) {
    const Index level = blocks_.levels[j];
    result.push_back((level == none ? shared : own[level])[blocks_.places[j]]);
  }
  return result;
}

}  // namespace gramfit
