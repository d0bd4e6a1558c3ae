#include "inference/margins.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "absorb/absorption.hpp"
#include "columns/errors.hpp"
#include "design/memory_limit.hpp"
#include "run/ranges.hpp"

namespace gramfit {
namespace {

constexpr double share_noise = 1e-12;

// Makes average rows of the design from totals. A group's number is its code.
class Averager {
 public:
  Averager(const ColumnTotals& totals, const MarginRequest& request)
      : totals_(totals), request_(request), has_groups_(!totals.tables.at(0).level_slots.empty()) {
    const ColumnTotals::Table& weights = totals.tables[0];
    if (has_groups_) {
      groups = totals.levels[weights.level_slots[0]].labels().strings();
    } else if (!weights.totals.empty() && weights.totals[0].high > 0) {
      groups.emplace_back();
    }
    for (const ColumnTotals::Table& table : totals.tables) {
      auto& by_group = cells_.emplace_back(groups.size());
      for (Index cell = 0; cell < table.cells.size() && !groups.empty(); ++cell) {
        by_group[has_groups_ ? table.cells.key(cell)[0] : 0].push_back(cell);
      }
    }
  }

  // Empty if the model lacks a level that is set.
  std::optional<Equation> equation(const Layout& layout, Index group, Margin margin) const {
    Equation result;
    for (const auto& [average, sign] :
         {std::pair(margin.average, 1.0), {margin.subtracted, -1.0}}) {
      if (average == none) continue;
      const auto& [scenario, level] = request_.averages.at(average);
      const auto& [has_intercept, terms] = request_.scenarios.at(scenario);
      if (has_intercept) result.contrast.push_back({0, {sign}});
      const DoubleDouble divisor = DoubleDouble{sign} * weight_of(group);
      for (const TermTotals& term : terms) {
        if (term.term == none) {
          result.target -=
              (total(term.table, cells_[term.table][group][0], term.places[0]) / divisor).high;
        } else if (!add_term(layout, group, term, level, divisor, result.contrast)) {
          return std::nullopt;
        }
      }
    }
    combine_entries(result.contrast);
    return result;
  }

  // NaN unless each connected set of levels has the same weight in both of its factors.
  double absorbed_effects(const Solution& solution, Index group) const {
    const Absorption& absorption = *solution.design->absorption;
    std::vector<std::vector<double>> shares;
    DoubleDouble sum;
    for (Index factor = 0; factor < std::ssize(request_.absorbed_tables); ++factor) {
      shares.push_back(level_shares(absorption.sums->levels.at(factor), factor, group));
      const std::vector<double> effects = fitted_effects(solution, absorption, factor);
      for (std::size_t level = 0; level < effects.size(); ++level) {
        sum = sum + exact_product(shares.back()[level], effects[level]);
      }
    }
    for (const auto& [major, minor, of_major, of_minor] : absorption.components) {
      std::map<Index, double> excess;
      for (std::size_t i = 0; i < of_major.size(); ++i) excess[of_major[i]] += shares[major][i];
      for (std::size_t i = 0; i < of_minor.size(); ++i) excess[of_minor[i]] -= shares[minor][i];
      const auto differs = [](const auto& each) { return std::abs(each.second) > share_noise; };
      if (std::ranges::any_of(excess, differs)) return NAN;
    }
    return sum.high;
  }

  std::vector<std::string> groups;

 private:
  // The share of a group's weight in each level. All are NaN if it has a new combination.
  std::vector<double> level_shares(const CrossedLevels& levels, Index factor, Index group) const {
    const Index table = request_.absorbed_tables[factor];
    std::vector<double> shares(levels.size());
    std::vector<std::int32_t> codes(levels.columns().size());
    for (const Index cell : cells_[table][group]) {
      for (std::size_t j = 0; j < codes.size(); ++j) {
        codes[j] = code_in(levels.columns()[j], table, cell, j);
      }
      const Index level = levels.find(codes.data());
      if (level < 0) return std::vector<double>(levels.size(), NAN);
      shares[level] = (total(table, cell, 0) / weight_of(group)).high;
    }
    return shares;
  }

  // The model's code for a cell's level of one of its table's factors.
  std::int32_t code_in(const LevelTable& known, Index table, Index cell, std::size_t factor) const {
    const ColumnTotals::Table& held = totals_.tables[table];
    const std::int32_t* key = held.cells.key(cell);
    const std::size_t place = factor + (has_groups_ ? 1 : 0);
    const Index slot = held.level_slots[place];
    const LabelList& labels = totals_.levels[slot].labels();
    if (const std::int32_t code = known.find(labels.view(key[place])); code >= 0) return code;
    throw DataError((has_groups_ ? "in the group " + quote(groups[key[0]]) + ", " : "") +
                    "the fitted data did not have the level " + quote(labels[key[place]]) + " of " +
                    quote(request_.level_names.at(slot)) + ". Leave such rows out with where=.");
  }

  DoubleDouble weight_of(Index group) const { return total(0, cells_[0][group][0], 0); }

  DoubleDouble total(Index table, Index cell, Index place) const {
    const ColumnTotals::Table& held = totals_.tables[table];
    return held.totals[(cell * held.columns.size()) + place];
  }

  bool add_term(const Layout& layout, Index group, const TermTotals& term, const std::string& level,
                DoubleDouble divisor, SparseRow& row) const {
    const TermColumns& block = layout.terms.at(term.term);
    std::vector<Index> codes(block.factors.size());
    for (const Index cell : cells_[term.table][group]) {
      for (std::size_t j = 0, free = 0; j < codes.size(); ++j) {
        const LevelTable& known = (*layout.labels)[block.factors[j]];
        codes[j] = term.is_set[j] ? known.find(level) : code_in(known, term.table, cell, free++);
        if (codes[j] < 0) return false;
      }
      const Index start = block.offset([&](std::size_t j) { return codes[j]; });
      for (std::size_t i = 0; start != none && i < block.positions.size(); ++i) {
        row.push_back(
            {start + block.positions[i], total(term.table, cell, term.places[i]) / divisor});
      }
    }
    return true;
  }

  const ColumnTotals& totals_;
  const MarginRequest& request_;
  bool has_groups_;
  std::vector<std::vector<std::vector<Index>>> cells_;  // by table, then by group
};

}  // namespace

MarginTable estimate_margins(const ColumnTotals& totals, const Solutions& solutions,
                             const MarginRequest& request, const Schedule& schedule) {
  const Averager averager(totals, request);
  const Index groups = std::ssize(averager.groups);
  const Index count = std::ssize(request.margins);
  const bool adds_observed = !request.absorbed_tables.empty();
  refuse_excess_memory(8 * groups * count, {{groups, "groups"}, {count, "effects"}});
  MarginTable table{averager.groups, std::vector<double>(groups, NAN),
                    std::vector<ContrastEstimate>(groups * count)};
  run_ranges(groups * count, schedule, [&](Index first, Index last) {
    std::optional<Contrasts> contrasts;
    double observed = 0;
    for (Index i = first; i < last; ++i) {
      const Index group = i / count;
      const Solution* solution = solutions.find(solutions.position(table.groups[group]));
      if (solution == nullptr) continue;
      if (!contrasts || &contrasts->solution() != solution) contrasts.emplace(*solution);
      if (i % count == 0) table.df[group] = solution->df_test();
      const Layout& layout = *solution->design->layout;
      const Margin margin = request.margins[i % count];
      if (adds_observed && (i == first || i % count == 0)) {
        const Equation rows =
            averager.equation(layout, group, {margin.subtracted, none}).value_or(Equation{});
        observed = contrasts->value(rows) + averager.absorbed_effects(*solution, group);
      }
      const std::optional<Equation> equation = averager.equation(layout, group, margin);
      if (!equation || !contrasts->is_estimable(*equation)) continue;
      table.estimates[i] = adds_observed ? ContrastEstimate{observed + contrasts->value(*equation)}
                                         : contrasts->estimate(*equation);
    }
  });
  return table;
}

}  // namespace gramfit
