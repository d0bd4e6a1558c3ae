#include <pybind11/stl.h>

#include <numeric>
#include <tuple>

#include "bindings/arrays_out.hpp"
#include "ridge/problem.hpp"

namespace gramfit {
namespace {

using Responses = std::vector<Index>;

Schedule schedule_of(const Sums& sums) { return {sums.threads, check_signals, {}}; }

RidgeOptions make_options(const py::object& alpha, std::optional<Penalties> alphas,
                          bool penalize_intercept, bool standardize) {
  RidgeOptions options{RidgeOptions::Choice::given, 0, std::move(alphas).value_or(Penalties()),
                       penalize_intercept, standardize};
  if (py::isinstance<py::str>(alpha)) {
    const bool is_cv = alpha.cast<std::string>() == "cv";
    options.choice = is_cv ? RidgeOptions::Choice::cv : RidgeOptions::Choice::gcv;
  } else {
    options.alpha = alpha.cast<double>();
  }
  return options;
}

Responses all_responses(const Layout& layout) {
  Responses responses(layout.plain.size() - layout.plain.slope_count());
  std::iota(responses.begin(), responses.end(), 0);
  return responses;
}

void require_responses(const Layout& layout, const Responses& responses) {
  const Index count = std::ssize(all_responses(layout));
  for (const Index response : responses) {
    if (response < 0 || response >= count) throw py::index_error("there is no such response");
  }
}

py::list paths(const Sums& sums, const Layout& layout, const RidgeOptions& options,
               const Responses& responses) {
  using namespace py::literals;
  require_responses(layout, responses);
  const Schedule schedule = schedule_of(sums);
  RidgeProblem problem(sums, layout, options, schedule);
  const Spectrum& spectrum = *without_gil([&] { return &problem.spectrum(); });
  const std::vector<Penalties> grids = problem.grids(responses);
  std::vector<HeldOutError> errors;
  if (options.choice == RidgeOptions::Choice::cv) {
    errors =
        without_gil([&] { return cross_validate(problem.folds(), responses, grids, schedule); });
  }
  const py::array_t<double> scales = to_array(spectrum.rows.scales());
  py::list result;
  for (std::size_t i = 0; i < responses.size(); ++i) {
    const Index response = responses[i];
    Matrix coefficients = without_gil([&] { return spectrum.coefficients(response, grids[i]); });
    py::dict path("alphas"_a = to_array(grids[i]), "coef"_a = to_array(std::move(coefficients)),
                  "df"_a = to_array(spectrum.df(response, grids[i])),
                  "sse"_a = to_array(spectrum.sse(response, grids[i])),
                  "gcv"_a = to_array(spectrum.gcv(response, grids[i])), "scales"_a = scales,
                  "sst"_a = spectrum.rows.sst(response), "weight"_a = spectrum.rows.weight);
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

py::tuple shared_errors(const Sums& sums, const Layout& layout, const RidgeOptions& options,
                        const py::object& blocks) {
  const Schedule schedule = schedule_of(sums);
  RidgeProblem problem(sums, layout, options, schedule);
  const Responses responses = all_responses(layout);
  const Penalties alphas = without_gil([&] { return std::ranges::min(problem.grids(responses)); });
  if (!blocks.is_none()) {
    const Spectrum& spectrum = *without_gil([&] { return &problem.spectrum(); });
    return py::make_tuple(to_array(alphas), to_array(leave_one_out(spectrum, alphas, blocks)));
  }
  Matrix errors(std::ssize(responses), std::ssize(alphas));
  without_gil([&] {
    const auto scores = problem.scores(responses, std::vector(responses.size(), alphas));
    for (Index i = 0; i < errors.rows; ++i) std::ranges::copy(scores[i], errors[i]);
  });
  return py::make_tuple(to_array(alphas), to_array(std::move(errors)));
}

py::tuple to_tuple(const Penalties& alphas, const LossSplit& split) {
  return py::make_tuple(to_array(alphas), to_array(split.df), to_array(split.variance),
                        to_array(split.rest));
}

py::tuple split_resampled(const Sums& sums, const Layout& layout, const RidgeOptions& options,
                          Index response) {
  require_responses(layout, {response});
  const Schedule schedule = schedule_of(sums);
  RidgeProblem problem(sums, layout, options, schedule);
  const Penalties alphas = without_gil([&] { return problem.grid(response); });
  return to_tuple(alphas, without_gil([&] {
                    const Folds folds = problem.folds();
                    return split_by_resampling(folds, problem.spectrum(), response, alphas,
                                               schedule);
                  }));
}

// A set of rows for a study whose levels are those of `model`.
Sums recoded(const Sums& model, const Sums& sums) {
  Sums result = with_codes_of(model, sums);
  for (std::size_t f = 0; f < model.levels.size(); ++f) {
    if (result.levels[f].size() == model.levels[f].size()) continue;
    throw DataError("a draw has the level " + quote(result.levels[f].labels().back()) + " of " +
                    quote(model.plan().level_slots[f].name) +
                    ", which the test rows lack. Give test= rows that hold every level.");
  }
  return result;
}

py::tuple split_known(const Sums& model, const Layout& layout, const RidgeOptions& options,
                      const Sums& training, const Sums* test, double sigma, Index repeats,
                      const py::function& draw) {
  const Schedule schedule = schedule_of(training);
  const auto reduce = [&](const Sums& sums) {
    return ReducedRows(recoded(model, sums), layout, schedule);
  };
  const auto draw_rows = [&] {
    const py::gil_scoped_acquire gil;
    const py::object drawn = draw();
    return reduce(drawn.cast<const Sums&>());
  };
  Penalties alphas;
  const LossSplit split = without_gil([&] {
    const Sums first = recoded(model, training);
    RidgeProblem problem(first, layout, options, schedule);
    alphas = problem.grid(0, sigma * sigma);
    std::optional<ReducedRows> other;
    const ReducedRows* judged = test == nullptr ? nullptr : &other.emplace(reduce(*test));
    if (repeats == 0) return problem.spectrum().split_exactly(judged, sigma, alphas);
    return split_by_simulation(draw_rows, repeats, Spectrum::fitter(options),
                               judged == nullptr ? problem.rows() : *judged, alphas, schedule);
  });
  return to_tuple(alphas, split);
}

}  // namespace

void bind_ridge(py::module_& module) {
  using namespace py::literals;
  py::module_ ridge = module.def_submodule("ridge");
  py::class_<RidgeOptions>(ridge, "Options")
      .def(py::init(&make_options), "alpha"_a, "alphas"_a = py::none(),
           "penalize_intercept"_a = false, "standardize"_a = false);
  py::class_<Ridge, Estimator, std::shared_ptr<Ridge>>(ridge, "Estimator")
      .def(py::init<RidgeOptions>());
  ridge.def("paths", paths);
  ridge.def("shared_errors", shared_errors);
  ridge.def("split_resampled", split_resampled);
  ridge.def("split_known", split_known);
}

}  // namespace gramfit
