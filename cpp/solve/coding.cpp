#include "solve/coding.hpp"

#include <algorithm>
#include <numeric>

#include "accumulate/level_limit.hpp"
#include "columns/with_commas.hpp"
#include "solve/consistency.hpp"

namespace gramfit {
namespace {

const std::string& baseline_of(const FactorLevels& factor) {
  return factor.shown[std::ranges::find(factor.ranks, 0) - factor.ranks.begin()];
}

bool holds(std::span<const Variable> variables, const Variable& wanted) {
  return std::ranges::any_of(variables, [&](const Variable& each) {
    return each.factor == wanted.factor && each.names == wanted.names;
  });
}

}  // namespace

FactorLevels ranked_levels(std::string name, const LevelTable& table,
                           std::span<const std::string> labels, std::vector<std::string> shown,
                           bool baseline_is_required) {
  const Index count = std::ssize(labels);
  require_consistent(std::ssize(shown) == count);
  FactorLevels result{std::move(name), std::vector<Index>(count), std::vector<std::string>(count),
                      baseline_is_required};
  for (Index rank = 0; rank < count; ++rank) {
    const Index code = table.find(labels[rank]);
    require_consistent(code >= 0 && code < count);
    result.ranks[code] = rank;
    result.shown[code] = std::move(shown[rank]);
  }
  return result;
}

Coding::Coding(const Sums& sums, bool intercept, std::vector<ModelTerm> terms,
               std::vector<FactorLevels> factors, std::vector<Index> responses)
    : intercept_(intercept),
      terms_(std::move(terms)),
      factors_(std::move(factors)),
      responses_(std::move(responses)),
      labels_(std::make_shared<const std::vector<LevelTable>>(sums.levels)) {
  require_consistent(factors_.size() == labels_->size());
  for (const ModelTerm& term : terms_) {
    for (const auto& [factor, is_contrasted, names] : term.variables) {
      require_consistent(!names.empty() && factor >= none && factor < std::ssize(factors_));
      if (factor == none) continue;
      const Index count = sums.levels[factor].size();
      require_consistent(std::ssize(factors_[factor].ranks) == count &&
                         std::ssize(factors_[factor].shown) == count);
    }
  }
}

bool Coding::has_every_level(const Moments& moments) const {
  const std::vector<CellSums>& tables = moments.plan().tables;
  for (Index factor = 0; factor < std::ssize(factors_); ++factor) {
    const Index count = std::ssize(factors_[factor].ranks);
    if (count == 0) continue;
    const auto table = std::ranges::find_if(
        tables, [&](const CellSums& each) { return std::ranges::count(each.factors, factor) > 0; });
    require_consistent(table != tables.end());
    const auto& keys = moments.tables[table - tables.begin()].keys;
    if (keys.size() < count) return false;
    const Index place = std::ranges::find(table->factors, factor) - table->factors.begin();
    std::vector<bool> present(count);
    for (Index cell = 0; cell < keys.size(); ++cell) present[keys.key(cell)[place]] = true;
    if (std::ranges::find(present, false) != present.end()) return false;
  }
  return true;
}

Coding Coding::restricted_to(const Sums& sums) const {
  std::vector<FactorLevels> factors(factors_.size());
  for (std::size_t f = 0; f < factors.size(); ++f) {
    const FactorLevels& whole = factors_[f];
    if (whole.ranks.empty()) continue;
    FactorLevels& own = factors[f] = {whole.name, {}, {}, whole.baseline_is_required};
    for (const Index code : (*labels_)[f].find_each(sums.levels[f].labels())) {
      require_consistent(code >= 0);
      own.ranks.push_back(whole.ranks[code]);
      own.shown.push_back(whole.shown[code]);
    }
    std::vector<Index> sorted = own.ranks;
    std::ranges::sort(sorted);
    if (own.baseline_is_required && !sorted.empty() && sorted[0] != 0) {
      throw DataError("the baseline " + quote(baseline_of(whole)) + " of " + whole.name +
                      " is in none of its rows");
    }
    for (Index& rank : own.ranks) rank = std::ranges::lower_bound(sorted, rank) - sorted.begin();
  }
  Coding result(sums, intercept_, terms_, std::move(factors), responses_);
  result.set_instruments(instruments_, endogenous_);
  return result;
}

Index Coding::size_of(const Variable& variable) const {
  if (variable.factor == none) return std::ssize(variable.names);
  const Index levels = std::ssize(factors_[variable.factor].ranks);
  return std::max<Index>(0, levels - (variable.is_contrasted ? 1 : 0));
}

std::vector<Index> Coding::widths() const {
  constexpr Index beyond_any_limit = Index{1} << 40;  // so that products cannot overflow
  std::vector<Index> result;
  for (const ModelTerm& term : terms_) {
    Index& width = result.emplace_back(1);
    for (const Variable& each : term.variables) {
      width = std::min(width * size_of(each), beyond_any_limit);
    }
  }
  return result;
}

// The largest factor that is a term by itself is absorbed in the solve, and does not count.
std::vector<Index> Coding::counted_widths() const {
  std::vector<Index> counted = widths();
  if (const Index largest = largest_factor(); largest != none) counted[largest] = 0;
  return counted;
}

Index Coding::largest_factor() const {
  const std::vector<Index> sizes = widths();
  Index largest = none;
  for (Index t = 0; t < std::ssize(terms_); ++t) {
    const std::vector<Variable>& variables = terms_[t].variables;
    if (variables.size() != 1 || variables[0].factor == none) continue;
    if (largest == none || sizes[t] > sizes[largest]) largest = t;
  }
  return largest;
}

Index Coding::absorbed_levels() const {
  const Index largest = largest_factor();
  return largest == none ? 0 : std::ssize(factors_[terms_[largest].variables[0].factor].ranks);
}

Index Coding::most_columns() const {
  return most_columns_beside(absorbed_levels(), std::ssize(responses_));
}

bool Coding::is_within_limits() const {
  if (factors_.empty()) return true;  // the plan has limited the columns
  const std::vector<Index> counted = counted_widths();
  return std::reduce(counted.begin(), counted.end()) <= most_columns();
}

void Coding::refuse_width() const {
  if (is_within_limits()) return;
  const std::vector<Index> counted = counted_widths();
  const auto widest = std::ranges::max_element(counted);
  const Index total = std::reduce(counted.begin(), counted.end());
  if (total <= limits::design_columns) {
    throw DataError(quote(terms_[largest_factor()].name) + " has " +
                    with_commas(absorbed_levels()) + " levels, which leaves memory for " +
                    with_commas(std::max<Index>(most_columns(), 0)) +
                    " other coefficients. The model has " + with_commas(total) + ", of which " +
                    quote(terms_[widest - counted.begin()].name) + " has " + with_commas(*widest) +
                    ". Merge rare levels, or leave a term out.");
  }
  if (*widest <= limits::design_columns) {
    throw DataError(
        "the model's " + with_commas(std::ssize(terms_)) + " terms have " + with_commas(total) +
        " coefficients besides those of the largest factor, and the limit is " +
        with_commas(limits::design_columns) + ". " + quote(terms_[widest - counted.begin()].name) +
        " has the most, " + with_commas(*widest) + ". Merge rare levels, or leave terms out.");
  }
  throw DataError("the term " + quote(terms_[widest - counted.begin()].name) + " has " +
                  with_commas(*widest) + " coefficients, and a model may have " +
                  with_commas(limits::design_columns) +
                  " besides those of its largest factor. Leave it out if it identifies rows, or "
                  "merge its rare levels.");
}

CodedTerm Coding::code(const ModelTerm& term) const {
  CodedTerm coded{1, {term.columns, {0}, {}, {}}};
  auto& [stride, block] = coded;
  for (const Variable& variable : term.variables) {
    if (variable.factor == none) {
      const std::size_t count = block.positions.size();
      for (Index i = 1; i < size_of(variable); ++i) {
        for (std::size_t j = 0; j < count; ++j) {
          block.positions.push_back(block.positions[j] + (stride * i));
        }
      }
    } else {
      const Index first = variable.is_contrasted ? 1 : 0;
      block.factors.push_back(variable.factor);
      std::vector<Index>& offsets = block.level_offsets.emplace_back();
      for (const Index rank : factors_[variable.factor].ranks) {
        offsets.push_back(rank < first ? none : (rank - first) * stride);
      }
    }
    stride *= size_of(variable);
  }
  return coded;
}

std::shared_ptr<Layout> Coding::layout(std::optional<std::vector<Index>> terms,
                                       std::optional<Index> absorbed) const {
  refuse_width();
  const bool is_instrumented = !terms && endogenous_ > 0;
  if (!terms) {
    terms.emplace(terms_.size());
    std::iota(terms->begin(), terms->end(), 0);
  }
  std::vector<CodedTerm> coded;
  for (const Index term : *terms) coded.push_back(code(terms_.at(term)));
  auto result = std::make_shared<Layout>(intercept_, coded, responses_, absorbed);
  result->labels = labels_;
  if (is_instrumented) instrument(*result);
  return result;
}

std::vector<std::string> Coding::names_of(const Variable& variable) const {
  if (variable.factor == none) return variable.names;
  const FactorLevels& factor = factors_[variable.factor];
  const Index first = variable.is_contrasted ? 1 : 0;
  const std::string opening = variable.names[0] + (variable.is_contrasted ? "[T." : "[");
  std::vector<std::string> result(size_of(variable));
  for (std::size_t code = 0; code < factor.ranks.size(); ++code) {
    const Index rank = factor.ranks[code];
    if (rank >= first) result.at(rank - first) = opening + factor.shown[code] + "]";
  }
  return result;
}

std::vector<std::string> Coding::names() const {
  refuse_width();
  std::vector<std::string> result(intercept_ ? 1 : 0, "Intercept");
  for (const ModelTerm& term : terms_) {
    std::vector<std::string> names = names_of(term.variables.at(0));
    for (const Variable& variable : std::span(term.variables).subspan(1)) {
      const std::vector<std::string> earlier = std::exchange(names, {});
      for (const std::string& part : names_of(variable)) {
        for (const std::string& start : earlier) names.push_back(start + ":" + part);
      }
    }
    result.insert(result.end(), names.begin(), names.end());
  }
  return result;
}

// A term's coefficients are contrasts with a baseline, or are effects at the baseline if the model
// also has their interaction with the factor.
bool Coding::turns_on(std::span<const Variable> variables, Index factor) const {
  const auto contrasts_it = [&](const Variable& each) {
    return each.factor == factor && each.is_contrasted;
  };
  return std::ranges::any_of(terms_, [&](const ModelTerm& term) {
    const auto is_held = [&](const Variable& each) { return holds(term.variables, each); };
    return std::ranges::any_of(term.variables, contrasts_it) &&
           std::ranges::all_of(variables, is_held);
  });
}

std::vector<std::pair<Index, std::string>> Coding::other_baselines(const Coding& whole) const {
  std::vector<std::pair<Index, std::string>> result;
  for (Index f = 0; f < std::ssize(factors_); ++f) {
    const FactorLevels& own = factors_[f];
    if (own.ranks.empty() || !turns_on({}, f)) continue;
    const Index code = std::ranges::find(own.ranks, 0) - own.ranks.begin();
    const Index in_whole = (*whole.labels_)[f].find((*labels_)[f].labels().view(code));
    if (whole.factors_[f].ranks.at(in_whole) != 0) {
      result.emplace_back(f, own.name + "=" + own.shown[code]);
    }
  }
  return result;
}

std::vector<std::string> Coding::names_beside(const Coding& whole) const {
  std::vector<std::string> result = names();
  const auto baselines = other_baselines(whole);
  auto name = result.begin();
  const auto mark = [&](std::span<const Variable> variables, Index width) {
    std::string list;
    for (const auto& [factor, baseline] : baselines) {
      if (turns_on(variables, factor)) list += (list.empty() ? "" : ", ") + baseline;
    }
    for (const auto end = name + width; name != end; ++name) {
      if (!list.empty()) *name += " (baseline " + list + ")";
    }
  };
  mark({}, intercept_ ? 1 : 0);
  const std::vector<Index> counts = widths();
  for (std::size_t t = 0; t < counts.size(); ++t) mark(terms_[t].variables, counts[t]);
  return result;
}

}  // namespace gramfit
