// `Coding::type3_contrasts`.
#include <algorithm>
#include <numeric>
#include <set>

#include "solve/coding.hpp"

namespace gramfit {
namespace {

// What one design column of a term stands for.
struct Cell {
  Index column = 0;          // among the term's dense columns
  std::vector<Index> ranks;  // of the level of each variable; unused for numbers
};

std::vector<Cell> cells_of(const Coding& coding, const ModelTerm& term, Index width) {
  std::vector<Cell> cells(width);
  for (Index j = 0; j < width; ++j) {
    Index rest = j;
    Index stride = 1;
    for (const Variable& variable : term.variables) {
      const Index size = coding.size_of(variable);
      cells[j].ranks.push_back((rest % size) + (variable.is_contrasted ? 1 : 0));
      if (variable.factor == none) {
        cells[j].column += stride * (rest % size);
        stride *= size;
      }
      rest /= size;
    }
  }
  return cells;
}

std::set<Index> factors_of(const ModelTerm& term, bool only_contrasted = false) {
  std::set<Index> result;
  for (const auto& [factor, is_contrasted, names] : term.variables) {
    if (factor != none && (is_contrasted || !only_contrasted)) result.insert(factor);
  }
  return result;
}

bool contributes(const ModelTerm& other, const ModelTerm& tested) {
  if (other.columns != tested.columns) return false;
  const std::set<Index> its = factors_of(other);
  const std::set<Index> own = factors_of(tested);
  const bool is_margin = its.size() < own.size() && std::ranges::includes(own, its);
  return !is_margin && std::ranges::includes(its, factors_of(tested, true));
}

// What a column of the other term adds to an effect of the tested term, summed over all cells.
int share(const ModelTerm& tested, const Cell& effect, const ModelTerm& other, const Cell& cell) {
  if (effect.column != cell.column) return 0;
  int result = 1;
  for (std::size_t i = 0; i < tested.variables.size(); ++i) {
    const Variable& variable = tested.variables[i];
    if (variable.factor == none) continue;
    const auto same = std::ranges::find(other.variables, variable.factor, &Variable::factor);
    if (same == other.variables.end()) continue;
    const Index rank = cell.ranks[same - other.variables.begin()];
    if (rank != effect.ranks[i]) result *= variable.is_contrasted && rank == 0 ? -1 : 0;
  }
  return result;
}

}  // namespace

Matrix Coding::type3_contrasts(Index term, const std::vector<Index>& indicators) const {
  refuse_width();
  const ModelTerm& tested = terms_.at(term);
  const std::vector<Index> sizes = widths();
  std::vector<Index> starts{intercept_ ? 1 : 0};
  for (const Index size : sizes) starts.push_back(starts.back() + size);

  // Each term that contributes, with the count of cells that it is averaged over.
  std::vector<std::pair<Index, Index>> others;
  const std::set<Index> own = factors_of(tested);
  Index scale = 1;
  for (Index t = 0; t < std::ssize(terms_); ++t) {
    if (t == term || sizes[t] == 0 || !contributes(terms_[t], tested)) continue;
    Index count = 1;
    for (const Index factor : factors_of(terms_[t])) {
      if (!own.contains(factor)) count *= std::ssize(factors_[factor].ranks);
    }
    others.emplace_back(t, count);
    constexpr Index largest_exact = Index{1} << 53;
    const Index step = count / std::gcd(scale, count);
    if (scale <= largest_exact / step) scale *= step;
  }

  Matrix result(sizes[term], starts.back());
  const bool tests_means =
      tested.columns == std::vector<Index>{0} && factors_of(tested, true).empty();
  for (Index row = 0; row < result.rows; ++row) {
    result[row][starts[term] + row] = static_cast<double>(scale);
    if (!tests_means) continue;
    for (const Index t : indicators) result[row][starts.at(t)] = static_cast<double>(scale) / 2;
  }
  const std::vector<Cell> effects = cells_of(*this, tested, sizes[term]);
  for (const auto& [t, count] : others) {
    const double weight = static_cast<double>(scale) / static_cast<double>(count);
    const std::vector<Cell> cells = cells_of(*this, terms_[t], sizes[t]);
    for (Index row = 0; row < result.rows; ++row) {
      for (Index j = 0; j < sizes[t]; ++j) {
        result[row][starts[t] + j] = weight * share(tested, effects[row], terms_[t], cells[j]);
      }
    }
  }
  return result;
}

}  // namespace gramfit
