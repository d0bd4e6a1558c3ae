// Coefficients and estimated errors over many penalties.
#include <pybind11/stl.h>

#include <tuple>

#include "bindings/arrays_out.hpp"
#include "bindings/penalty_study.hpp"
#include "ridge/spectrum.hpp"

namespace gramfit {
namespace {

py::list paths(SumsOrRows held, const Layout& layout, const PenalizedEstimator& estimator,
               const Responses& responses) {
  using namespace py::literals;
  require_responses(layout, responses);
  Study study(held, layout, estimator);
  PenaltyProblem& problem = study.problem;
  const Path& fits = *without_gil([&] { return &problem.path(); });
  const std::vector<Penalties> grids = without_gil([&] { return problem.grids(responses); });
  std::vector<HeldOutError> errors;
  if (estimator.options.choice == PenaltyOptions::Choice::cv) {
    errors = without_gil(
        [&] { return cross_validate(problem.folds(), responses, grids, study.schedule); });
  }
  const py::array_t<double> scales = to_array(fits.rows.scales());
  py::list result;
  for (std::size_t i = 0; i < responses.size(); ++i) {
    const Index response = responses[i];
    const std::vector<double> df = without_gil([&] { return fits.df(response, grids[i]); });
    Matrix coefficients = without_gil([&] { return fits.coefficients(response, grids[i]); });
    py::dict path("alphas"_a = to_array(grids[i]), "coef"_a = to_array(std::move(coefficients)),
                  "df"_a = to_array(df), "sse"_a = to_array(fits.sse(response, grids[i])),
                  "gcv"_a = to_array(fits.gcv(response, grids[i])), "scales"_a = scales,
                  "sst"_a = fits.rows.sst(response), "weight"_a = fits.rows.weight);
    if (!errors.empty()) {
      path["cv"] = to_array(errors[i].mean);
      path["cv_se"] = to_array(errors[i].standard_error);
    }
    result.append(path);
  }
  return result;
}

Matrix to_matrix(const InputArray<double>& array, Index rows, Index columns) {
  if (array.size() != rows * columns) throw py::value_error("the rows are not the fitted ones");
  Matrix matrix(rows, columns);
  std::copy_n(array.data(), array.size(), matrix[0]);
  return matrix;
}

Matrix leave_one_out(const Spectrum& spectrum, const Penalties& alphas, const py::object& blocks) {
  LeaveOneOut left_out = without_gil([&] { return LeaveOneOut(spectrum, alphas); });
  for (const py::handle block : blocks) {
    using Array = InputArray<double>;
    const auto arrays = block.cast<std::tuple<Array, Array, Array>>();
    const Array& weights = std::get<2>(arrays);
    Matrix x = to_matrix(std::get<0>(arrays), weights.size(), spectrum.rows.x.columns);
    const Matrix y = to_matrix(std::get<1>(arrays), weights.size(), spectrum.rows.y.columns);
    without_gil([&] { left_out.add(std::move(x), y, weights.data()); });
  }
  return std::move(left_out.errors);
}

py::tuple shared_errors(SumsOrRows held, const Layout& layout, const PenalizedEstimator& estimator,
                        const py::object& blocks) {
  Study study(held, layout, estimator);
  PenaltyProblem& problem = study.problem;
  const Responses responses = all_responses(layout);
  const Penalties alphas = without_gil([&] { return std::ranges::min(problem.grids(responses)); });
  if (!blocks.is_none()) {
    const auto& spectrum =
        dynamic_cast<const Spectrum&>(*without_gil([&] { return &problem.path(); }));
    return py::make_tuple(to_array(alphas), to_array(leave_one_out(spectrum, alphas, blocks)));
  }
  Matrix errors(std::ssize(responses), std::ssize(alphas));
  without_gil([&] {
    const auto scores = problem.scores(responses, std::vector(responses.size(), alphas));
    for (Index i = 0; i < errors.rows; ++i) std::ranges::copy(scores[i], errors[i]);
  });
  return py::make_tuple(to_array(alphas), to_array(std::move(errors)));
}

double largest_penalty(SumsOrRows held, const Layout& layout, const PenalizedEstimator& estimator) {
  Study study(held, layout, estimator);
  return without_gil(
      [&] { return std::ranges::max(study.problem.grids(all_responses(layout)))[0]; });
}

py::tuple held_out_errors(SumsOrRows held, const Layout& layout,
                          const PenalizedEstimator& estimator) {
  Study study(held, layout, estimator);
  const Responses responses = all_responses(layout);
  const Penalties& alphas = estimator.options.alphas;
  const std::vector<HeldOutError> errors = without_gil([&] {
    return cross_validate(study.problem.folds(), responses, std::vector(responses.size(), alphas),
                          study.schedule);
  });
  std::vector<double> mean(alphas.size());
  Matrix by_fold(errors[0].by_fold.rows, std::ssize(alphas));
  const double share = 1 / static_cast<double>(errors.size());
  for (const HeldOutError& each : errors) {
    add_multiple(mean.data(), share, each.mean.data(), std::ssize(mean));
    add_multiple(by_fold[0], share, each.by_fold[0], std::ssize(by_fold.values));
  }
  return py::make_tuple(to_array(mean), to_array(std::move(by_fold)));
}

}  // namespace

void bind_penalty_paths(py::module_& penalized) {
  penalized.def("paths", paths);
  penalized.def("shared_errors", shared_errors);
  penalized.def("largest_penalty", largest_penalty);
  penalized.def("held_out_errors", held_out_errors);
}

}  // namespace gramfit
