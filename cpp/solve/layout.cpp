#include "solve/layout.hpp"

#include <algorithm>

#include "columns/errors.hpp"
#include "solve/consistency.hpp"

namespace gramfit {
namespace {

void check_term(const CodedTerm& term) {
  const TermColumns& block = term.block;
  require_consistent(term.width >= 0 && term.width <= limits::levels);
  require_consistent(block.columns.size() == block.positions.size() &&
                     block.factors.size() == block.level_offsets.size());
  std::vector<bool> taken(term.width);
  block.for_each_column([&](Index /*column*/, Index position) {
    require_consistent(position >= 0 && position < term.width && !taken[position]);
    taken[position] = true;
  });
  require_consistent(std::ranges::find(taken, false) == taken.end());
}

// A factor's main effect, which with the intercept, if there is one, makes the constant.
bool can_absorb(const CodedTerm& term, bool intercept) {
  const TermColumns& block = term.block;
  return block.factors.size() == 1 && block.columns == std::vector<Index>{0} &&
         std::ssize(block.level_offsets[0]) == term.width + (intercept ? 1 : 0);
}

TermColumns moved(TermColumns block, Index distance) {
  for (Index& position : block.positions) position += distance;
  return block;
}

}  // namespace

void Arrangement::find_places() {
  places.resize(slope_count() + level_count());
  for (Index j = 0; j < slope_count(); ++j) places[slope_columns[j]] = j;
  for (Index j = 0; j < level_count(); ++j) places[level_columns[j]] = ~j;
}

void Arrangement::take_slopes(const Arrangement& whole, std::span<const Index> owners,
                              const std::function<bool(const TermColumns&)>& is_nested) {
  std::vector<Index> positions(whole.size());
  for (Index j = 0; j < whole.size(); ++j) {
    const bool is_slope = j < whole.slope_count();
    if (is_slope && owners[j] != none) continue;
    positions[j] = size();
    dense_columns.push_back(whole.dense_columns[j]);
    if (is_slope) slope_columns.push_back(whole.slope_columns[j]);
  }
  for (const TermColumns& block : whole.blocks) {
    const bool nests = is_nested(block);
    for (Index& position : (nests ? nested_terms : blocks).emplace_back(block).positions) {
      position = nests ? whole.slope_columns[position] : positions[position];
    }
  }
  find_places();
}

Layout::Layout(bool has_intercept, const std::vector<CodedTerm>& coded_terms,
               const std::vector<Index>& responses, std::optional<Index> absorbed)
    : intercept(has_intercept), width(has_intercept ? 1 : 0), must_absorb(absorbed.has_value()) {
  Index largest = none;
  for (Index t = 0; t < std::ssize(coded_terms); ++t) {
    const CodedTerm& term = coded_terms[t];
    check_term(term);
    terms.push_back(moved(term.block, width));
    width += term.width;
    if (term.width >= least_absorbed_columns && can_absorb(term, intercept) &&
        (largest == none || term.width > coded_terms[largest].width)) {
      largest = t;
    }
  }
  plain = arrange(coded_terms, responses, none);
  const Index chosen = absorbed.value_or(largest);
  if (chosen == none) return;
  require_consistent(can_absorb(coded_terms.at(chosen), intercept));
  absorbing = arrange(coded_terms, responses, chosen);
}

Arrangement Layout::arrange(const std::vector<CodedTerm>& coded,
                            const std::vector<Index>& responses, Index absorbed) const {
  Arrangement result;
  result.levels.columns = result.levels.positions = {0};
  if (intercept) {
    result.baseline = 0;
    result.level_columns = {0};
  }
  result.blocks.emplace_back();
  Index design_column = intercept ? 1 : 0;
  for (Index t = 0; t < std::ssize(coded); design_column += coded[t++].width) {
    const CodedTerm& term = coded[t];
    if (t == absorbed) {
      const Index first = result.level_count();
      result.levels.factors = term.block.factors;
      result.levels.level_offsets = term.block.level_offsets;
      for (Index& step : result.levels.level_offsets[0]) step = step < 0 ? 0 : first + step;
      for (Index i = 0; i < term.width; ++i) result.level_columns.push_back(design_column + i);
      continue;
    }
    const TermColumns block = moved(term.block, result.slope_count());
    for (Index i = 0; i < term.width; ++i) result.slope_columns.push_back(design_column + i);
    result.dense_columns.resize(result.slope_count());
    block.for_each_column([&](Index column, Index position) {
      result.dense_columns[position] = column;
      if (!block.factors.empty()) return;
      result.blocks.front().columns.push_back(column);
      result.blocks.front().positions.push_back(position);
    });
    if (!block.factors.empty() && term.width > 0) result.blocks.push_back(block);
  }
  TermColumns& last = result.blocks.emplace_back();
  for (const Index column : responses) {
    last.columns.push_back(column);
    last.positions.push_back(result.size());
    result.dense_columns.push_back(column);
  }
  result.find_places();
  return result;
}

void Layout::check(const Plan& plan, const std::vector<LevelTable>& levels) const {
  for (Index j = 0; j < plain.slope_count(); ++j) {
    require_consistent(plain.dense_columns[j] >= 0 && plain.dense_columns[j] < plan.width());
  }
  for (const TermColumns& term : terms) {
    for (std::size_t j = 0; j < term.factors.size(); ++j) {
      const Index factor = term.factors[j];
      require_consistent(factor >= 0 && factor < std::min(plan.factor_count, std::ssize(levels)));
      require_consistent(std::ssize(term.level_offsets[j]) == levels[factor].size());
    }
  }
}

}  // namespace gramfit
