#include <pybind11/stl.h>

#include <string>
#include <tuple>

#include "bindings/bindings.hpp"
#include "select/search.hpp"

namespace gramfit {
namespace {

using SubsetRow = std::tuple<std::vector<Index>, Index, double, double, bool>;

std::pair<std::vector<SubsetRow>, Index> search_subsets(
    const Sums& sums, const Layout& layout, const std::vector<selection::Candidate>& candidates,
    Index response, const std::string& method, std::optional<double> penalty) {
  const py::gil_scoped_release release;
  const Schedule schedule{sums.threads, check_signals, {}};
  selection::Criterion criterion(sums, layout, candidates, response, penalty, schedule);
  const bool is_exhaustive = method == "best";
  const std::vector<selection::Subset> subsets =
      is_exhaustive ? selection::best_subsets(criterion, candidates, schedule.poll)
                    : selection::stepwise(criterion, candidates, method != "forward",
                                          method != "backward", schedule.poll);
  std::vector<SubsetRow> rows;
  Index chosen = 0;
  for (const auto& [terms, fit, score, is_proven] : subsets) {
    if (!is_exhaustive || selection::Criterion::is_better(score, subsets[chosen].score)) {
      chosen = std::ssize(rows);
    }
    rows.emplace_back(terms, fit.rank, criterion.unless_rounding(fit.sse),
                      criterion.unless_rounding(score), is_proven);
  }
  return {rows, chosen};
}

}  // namespace

void bind_select(py::module_& module) {
  py::module_ own = module.def_submodule("select");
  py::class_<selection::Candidate>(own, "Candidate")
      .def(py::init<std::vector<Index>, std::vector<bool>, bool>());
  own.def("search", search_subsets);
}

}  // namespace gramfit
