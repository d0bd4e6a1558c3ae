// Estimators, and the solutions of groups.
#include <pybind11/stl.h>

#include "bindings/arrays_out.hpp"
#include "estimate/group_table.hpp"

namespace gramfit {
namespace {

std::vector<Solution> run_estimator(const Estimator& estimator, const Sums& sums,
                                    const std::shared_ptr<Layout>& layout,
                                    const std::vector<Index>& responses,
                                    std::optional<double> alpha) {
  return without_gil([&] {
    return estimator.solve({sums, none, layout, responses, alpha},
                           {sums.threads, check_signals, {}});
  });
}

std::unique_ptr<Solutions> of_groups(const Sums& sums, const Coding& coding,
                                     std::shared_ptr<Estimator> estimator, Index response,
                                     const std::optional<py::tuple>& stored,
                                     std::optional<GroupScores> scores) {
  std::optional<StoredFits> fits;
  if (stored) {
    fits = {to_vector<Index>((*stored)[0]), to_vector<DoubleDouble>((*stored)[1]),
            to_vector<double>((*stored)[2])};
  }
  return std::make_unique<Solutions>(sums, coding, std::move(estimator), response, std::move(fits),
                                     std::move(scores));
}

void require_group(const Solutions& solutions, Index group) {
  if (!solutions.has_groups() || group < 0 || group >= solutions.size())
    throw py::index_error("there is no such group");
}

py::dict tabulate(const Solutions& solutions) {
  using namespace py::literals;
  require_group(solutions, 0);
  const GroupTable table =
      without_gil([&] { return GroupTable(solutions, {solutions.threads(), check_signals, {}}); });
  return py::dict(
      "starts"_a = to_array(table.fits.starts), "coef"_a = to_array(table.fits.coefficients),
      "alpha"_a = to_array(table.fits.alphas), "n"_a = to_array(table.observations),
      "sse"_a = to_array(table.sse), "df"_a = to_array(table.df), "se"_a = to_array(table.errors),
      "name_codes"_a = to_array(table.name_codes), "names"_a = table.names.labels().strings(),
      "with_other_baseline"_a = table.with_other_baseline, "singletons"_a = table.singletons,
      "faults"_a = table.faults);
}

}  // namespace

void bind_estimate(py::module_& module) {
  using namespace py::literals;
  py::class_<Estimator, std::shared_ptr<Estimator>>(module, "Estimator")
      .def("solve", run_estimator, py::arg(), py::arg().none(false), py::arg(), py::arg());
  py::class_<LeastSquares, Estimator, std::shared_ptr<LeastSquares>>(module, "LeastSquares")
      .def(py::init());
  py::class_<Solutions>(module, "Solutions")
      .def(py::init<Solution>())
      .def(py::init(&of_groups), py::keep_alive<1, 2>())
      .def("table", tabulate)
      .def("solve", [](const Solutions& solutions, Index group) {
        require_group(solutions, group);
        std::optional<Coding> own;
        return solutions.solve(group, own);
      });
}

}  // namespace gramfit
