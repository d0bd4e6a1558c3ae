#include "inference/margins.hpp"

#include <optional>

#include "columns/errors.hpp"
#include "run/ranges.hpp"

namespace gramfit {
namespace {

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
    const DoubleDouble weight = total(0, cells_[0][group][0], 0);
    Equation result;
    for (const auto& [average, sign] :
         {std::pair(margin.average, 1.0), {margin.subtracted, -1.0}}) {
      if (average == none) continue;
      const auto& [scenario, level] = request_.averages.at(average);
      const auto& [has_intercept, terms] = request_.scenarios.at(scenario);
      if (has_intercept) result.contrast.push_back({0, {sign}});
      const DoubleDouble divisor = DoubleDouble{sign} * weight;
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

  std::vector<std::string> groups;

 private:
  DoubleDouble total(Index table, Index cell, Index place) const {
    const ColumnTotals::Table& held = totals_.tables[table];
    return held.totals[(cell * held.columns.size()) + place];
  }

  bool add_term(const Layout& layout, Index group, const TermTotals& term, const std::string& level,
                DoubleDouble divisor, SparseRow& row) const {
    const TermColumns& block = layout.terms.at(term.term);
    const ColumnTotals::Table& table = totals_.tables[term.table];
    std::vector<Index> codes(block.factors.size());
    for (const Index cell : cells_[term.table][group]) {
      for (std::size_t j = 0, at = has_groups_ ? 1 : 0; j < codes.size(); ++j) {
        const LevelTable& known = (*layout.labels)[block.factors[j]];
        if (term.is_set[j]) {
          codes[j] = known.find(level);
          if (codes[j] < 0) return false;
          continue;
        }
        const LabelList& labels = totals_.levels[table.level_slots[at]].labels();
        const Index code = table.cells.key(cell)[at];
        ++at;
        codes[j] = known.find(labels.view(code));
        if (codes[j] < 0) refuse_level(group, block.factors[j], labels[code]);
      }
      const Index start = block.offset([&](std::size_t j) { return codes[j]; });
      for (std::size_t i = 0; start != none && i < block.positions.size(); ++i) {
        row.push_back(
            {start + block.positions[i], total(term.table, cell, term.places[i]) / divisor});
      }
    }
    return true;
  }

  [[noreturn]] void refuse_level(Index group, Index factor, const std::string& label) const {
    throw DataError((has_groups_ ? "in the group " + quote(groups[group]) + ", " : "") +
                    "the fitted data did not have the level " + quote(label) + " of " +
                    quote(request_.factor_names.at(factor)) + ". Leave such rows out with where=.");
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
  refuse_huge_matrix(groups, 8 * count);
  MarginTable table{averager.groups, std::vector<double>(groups, NAN),
                    std::vector<ContrastEstimate>(groups * count)};
  run_ranges(groups * count, schedule, [&](Index first, Index last) {
    std::optional<Contrasts> contrasts;
    for (Index i = first; i < last; ++i) {
      const Index group = i / count;
      const Solution* solution = solutions.find(solutions.position(table.groups[group]));
      if (solution == nullptr) continue;
      if (!contrasts || &contrasts->solution() != solution) contrasts.emplace(*solution);
      if (i % count == 0) table.df[group] = solution->df_test();
      const std::optional<Equation> equation =
          averager.equation(*solution->design->layout, group, request.margins[i % count]);
      if (equation && contrasts->is_estimable(*equation)) {
        table.estimates[i] = contrasts->estimate(*equation);
      }
    }
  });
  return table;
}

}  // namespace gramfit
