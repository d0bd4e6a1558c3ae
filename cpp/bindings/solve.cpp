#include <pybind11/stl.h>

#include "bindings/arrays_out.hpp"
#include "run/ranges.hpp"
#include "solve/meat.hpp"
#include "solve/solution.hpp"

namespace gramfit {
namespace {

using Indices = std::vector<Index>;

CodedTerm make_term(Index width, Indices columns, Indices column_offsets, Indices factors,
                    std::vector<Indices> level_offsets) {
  return {width,
          {std::move(columns), std::move(column_offsets), std::move(factors),
           std::move(level_offsets)}};
}

void require_columns(const InputArray<double>& array, Index columns) {
  if (array.ndim() != 2 || array.shape(1) != columns) {
    throw py::value_error("the array must have " + std::to_string(columns) + " columns");
  }
}

py::array_t<double> whiten(const Solution& solution, const InputArray<double>& contrasts) {
  require_columns(contrasts, solution.design->layout->width);
  return to_array(
      without_gil([&] { return solution.design->whiten(contrasts.data(), contrasts.shape(0)); }));
}

py::dict solve_groups(const Sums& sums, const std::shared_ptr<Layout>& layout, Index threads) {
  using namespace py::literals;
  if (layout->plain.blocks.back().columns.size() != 1) throw py::value_error("give one response");
  const Index count = sums.groups.size();
  Matrix coefficients(count, layout->width);
  std::ranges::fill(coefficients.values, NAN);
  Matrix errors = coefficients;
  std::vector<double> rows;
  std::vector<double> weight;
  for (const WeightTotals& totals : sums.group_totals()) {
    rows.push_back(static_cast<double>(totals.rows));
    weight.push_back(totals.weight);
  }
  std::vector<double> rank(count);
  std::vector<double> sse(count, NAN);
  std::vector<double> sst(count, NAN);
  without_gil([&] {
    run_ranges(count, {threads, check_signals, {}}, [&](Index first, Index last) {
      for (Index group = first; group < last; ++group) {
        if (rows[group] == 0) continue;
        const Solution solution = std::move(solve(sums, group, layout, {}, {}).front());
        std::ranges::copy(solution.coefficients(), coefficients[group]);
        std::ranges::copy(solution.design->unit_errors(), errors[group]);
        rank[group] = static_cast<double>(solution.design->rank);
        sse[group] = solution.sse;
        sst[group] = solution.sst;
      }
    });
  });
  return py::dict("coef"_a = to_array(std::move(coefficients)),
                  "unit_se"_a = to_array(std::move(errors)), "rows"_a = to_array(rows),
                  "weight"_a = to_array(weight), "rank"_a = to_array(rank), "sse"_a = to_array(sse),
                  "sst"_a = to_array(sst));
}

}  // namespace

void bind_solve(py::module_& module) {
  using namespace py::literals;
  py::class_<CodedTerm>(module, "CodedTerm")
      .def(py::init(&make_term), "width"_a, "columns"_a, "column_offsets"_a, "factors"_a,
           "level_offsets"_a);
  py::class_<Layout, std::shared_ptr<Layout>>(module, "Layout")
      .def(py::init<bool, std::vector<CodedTerm>, Indices>(), "intercept"_a, "terms"_a,
           "responses"_a);
  py::class_<Solution>(module, "Solution")
      .def_property_readonly("coef", [](const Solution& s) { return to_array(s.coefficients()); })
      .def_property_readonly("unit_se",
                             [](const Solution& s) { return to_array(s.design->unit_errors()); })
      .def_property_readonly("vif",
                             [](const Solution& s) { return to_array(s.design->inflation()); })
      .def_property_readonly("rank", [](const Solution& s) { return s.design->rank; })
      .def_readonly("sse", &Solution::sse)
      .def_readonly("ssr", &Solution::ssr)
      .def_readonly("sst", &Solution::sst)
      .def("whiten", whiten)
      .def("meat", [](const Solution& solution, const Sums& reweighted) {
        return to_array(without_gil([&] { return meat(solution, reweighted); }));
      });
  module.def(
      "solve",
      [](const Sums& sums, const std::shared_ptr<Layout>& layout,
         const std::vector<double>& penalty) {
        return without_gil(
            [&] { return solve(sums, none, layout, penalty, {sums.threads, check_signals, {}}); });
      },
      "sums"_a, "layout"_a.none(false), "penalty"_a = py::tuple());
  module.def("solve_groups", solve_groups, "sums"_a, "layout"_a.none(false), "threads"_a);
  module.def("root", [](const Sums& sums, const Layout& layout) {
    Root result =
        without_gil([&] { return root(sums, layout, {sums.threads, check_signals, {}}); });
    return py::make_tuple(to_array(std::move(result.upper)), to_array(result.means));
  });
}

}  // namespace gramfit
