// Tests of hypotheses, marginal effects, and what it takes to write a model out.
#include <pybind11/stl.h>

#include <tuple>

#include "absorb/absorption.hpp"
#include "bindings/arrays_out.hpp"
#include "bindings/reading.hpp"
#include "inference/dependence.hpp"
#include "inference/group_tests.hpp"
#include "inference/margins.hpp"

namespace gramfit {
namespace {

using IndexList = std::vector<Index>;

py::array_t<double> estimates_array(const std::vector<ContrastEstimate>& estimates, Index groups) {
  std::vector<double> values;
  values.reserve(2 * estimates.size());
  for (const auto& [value, error] : estimates) values.insert(values.end(), {value, error});
  return to_array(std::move(values),
                  {groups, std::ssize(estimates) / std::max<Index>(groups, 1), 2});
}

py::tuple run_group_tests(const Solutions& solutions, Index threads, const py::object& groups,
                          const py::object& columns, const InputArray<double>& contrasts,
                          const py::object& targets) {
  if (contrasts.ndim() != 3) throw py::value_error("the equations do not suit the model");
  const GroupHypotheses hypotheses{contrasts.shape(1),
                                   contrasts.shape(2),
                                   to_vector<Index>(groups),
                                   to_vector<Index>(columns),
                                   {contrasts.data(), static_cast<std::size_t>(contrasts.size())},
                                   to_vector<double>(targets)};
  const GroupTests tests =
      without_gil([&] { return test_groups(solutions, hypotheses, {threads, check_signals, {}}); });
  return py::make_tuple(estimates_array(tests.estimates, std::ssize(hypotheses.groups)),
                        to_array(tests.f), to_array(tests.df));
}

ColumnTotals run_total_columns(const Plan& plan, const py::object& sources, Index threads,
                               const py::object& progress,
                               std::vector<std::pair<IndexList, IndexList>> wanted) {
  std::vector<ColumnTotals::Table> tables;
  tables.reserve(wanted.size());
  for (auto& [slots, columns] : wanted) {
    if (plan.group != none) slots.insert(slots.begin(), plan.group);
    tables.emplace_back(std::move(slots), std::move(columns));
  }
  return read_rows(sources, threads, progress, [&](Source& source, const Schedule& schedule) {
    return total_columns(plan, tables, source, schedule);
  });
}

py::tuple pack_totals(const ColumnTotals& totals) {
  py::list tables;
  py::list levels;
  for (const auto& [slots, columns, cells, values] : totals.tables) {
    const py::array_t<std::int32_t> keys({cells.size(), std::ssize(slots)}, cells.key(0));
    tables.append(py::make_tuple(slots, columns, keys, to_array(values)));
  }
  for (const LevelTable& each : totals.levels) levels.append(each.labels().strings());
  return py::make_tuple(tables, levels);
}

ColumnTotals unpack_totals(const py::tuple& state) {
  ColumnTotals totals;
  for (const py::handle each : state[0]) {
    const auto [slots, columns, keys, values] =
        each.cast<std::tuple<IndexList, IndexList, InputArray<std::int32_t>, py::object>>();
    ColumnTotals::Table& table = totals.tables.emplace_back(slots, columns);
    for (Index cell = 0; cell < keys.shape(0); ++cell) {
      table.cells.add(keys.data() + (cell * keys.shape(1)));
    }
    table.totals = to_vector<DoubleDouble>(values);
  }
  for (const py::handle labels : state[1]) {
    LevelTable& table = totals.levels.emplace_back();
    for (const py::handle label : labels) table.add(label.cast<std::string>());
  }
  return totals;
}

using TermTotalsFields = std::tuple<Index, Index, IndexList, std::vector<bool>>;

py::tuple run_margins(const ColumnTotals& totals, const Solutions& solutions, Index threads,
                      const std::vector<std::pair<bool, std::vector<TermTotalsFields>>>& scenarios,
                      const std::vector<std::pair<Index, std::string>>& averages,
                      const std::vector<std::pair<Index, Index>>& margins,
                      const std::vector<std::string>& level_names,
                      const IndexList& absorbed_tables) {
  MarginRequest request;
  for (const auto& [has_intercept, terms] : scenarios) {
    request.scenarios.push_back({has_intercept, {}});
    for (const auto& [term, table, places, is_set] : terms) {
      request.scenarios.back().terms.push_back({term, table, places, is_set});
    }
  }
  for (const auto& [scenario, level] : averages) request.averages.push_back({scenario, level});
  for (const auto& [average, other] : margins) request.margins.push_back({average, other});
  request.level_names = level_names;
  request.absorbed_tables = absorbed_tables;
  const MarginTable table = without_gil(
      [&] { return estimate_margins(totals, solutions, request, {threads, check_signals, {}}); });
  return py::make_tuple(table.groups, to_array(table.df),
                        estimates_array(table.estimates, std::ssize(table.groups)));
}

py::list term_columns(const Solution& solution) {
  const Layout& layout = *solution.design->layout;
  py::list terms;
  for (const TermColumns& term : layout.terms) {
    py::list factors;
    for (std::size_t j = 0; j < term.factors.size(); ++j) {
      const Index factor = term.factors[j];
      factors.append(py::make_tuple(factor, (*layout.labels)[factor].labels().strings(),
                                    term.level_offsets[j]));
    }
    terms.append(py::make_tuple(term.columns, term.positions, factors));
  }
  return terms;
}

py::list connected_levels(const Solution& solution) {
  py::list pairs;
  if (!solution.design->absorption) return pairs;
  for (const auto& [major, minor, of_major, of_minor] : solution.design->absorption->components) {
    pairs.append(py::make_tuple(py::make_tuple(major, of_major), py::make_tuple(minor, of_minor)));
  }
  return pairs;
}

}  // namespace

void bind_inference(py::module_& module) {
  py::module_ inference = module.def_submodule("inference");
  py::class_<ColumnTotals>(inference, "ColumnTotals")
      .def(py::pickle(&pack_totals, &unpack_totals))
      .def("merge", &ColumnTotals::merge);
  inference.def("test_groups", run_group_tests);
  inference.def("total_columns", run_total_columns);
  inference.def("margins", run_margins);
  inference.def("term_columns", term_columns);
  inference.def("combined_dependences", [](const Solution& solution) {
    const auto [coefficients, effects] = combined_dependences(solution);
    return py::make_tuple(to_array(coefficients), effects);
  });
  inference.def("connected_levels", connected_levels);
}

}  // namespace gramfit
