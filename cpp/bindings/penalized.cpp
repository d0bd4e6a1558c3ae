// Penalised estimators, and the studies of their penalties.
#include <pybind11/stl.h>

#include <numeric>
#include <tuple>
#include <variant>

#include "bindings/arrays_out.hpp"
#include "bindings/reading.hpp"
#include "lasso/elastic_net.hpp"
#include "ridge/ridge.hpp"
#include "ridge/spectrum.hpp"
#include "validation/penalty_problem.hpp"
#include "wide/stored_observations.hpp"

namespace gramfit {
namespace {

using Responses = std::vector<Index>;

Schedule schedule_of(const Sums& sums) { return {sums.threads, check_signals, {}}; }

using SumsOrRows = std::variant<const Sums*, const StoredRows*>;

// A problem, with what it refers to.
struct Study {
  Study(SumsOrRows held, const Layout& layout, const PenalizedEstimator& estimator)
      : schedule(schedule_of(std::holds_alternative<const Sums*>(held)
                                 ? *std::get<const Sums*>(held)
                                 : std::get<const StoredRows*>(held)->counts)),
        observations(observe(held, layout)),
        problem(*observations, estimator.options, estimator.fitter(), schedule) {}

  static std::unique_ptr<Observations> observe(SumsOrRows held, const Layout& layout) {
    if (const auto* sums = std::get_if<const Sums*>(&held)) {
      return std::make_unique<SummedObservations>(**sums, layout);
    }
    return std::make_unique<StoredObservations>(*std::get<const StoredRows*>(held), layout);
  }

  Schedule schedule;
  std::unique_ptr<Observations> observations;
  PenaltyProblem problem;
};

PenaltyOptions make_options(const py::object& alpha, std::optional<Penalties> alphas,
                            bool penalize_intercept, bool standardize) {
  PenaltyOptions options{PenaltyOptions::Choice::given, 0, std::move(alphas).value_or(Penalties()),
                         penalize_intercept, standardize};
  if (py::isinstance<py::str>(alpha)) {
    const bool is_cv = alpha.cast<std::string>() == "cv";
    options.choice = is_cv ? PenaltyOptions::Choice::cv : PenaltyOptions::Choice::gcv;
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

py::tuple to_tuple(const Penalties& alphas, const LossSplit& split) {
  return py::make_tuple(to_array(alphas), to_array(split.df), to_array(split.variance),
                        to_array(split.rest));
}

py::tuple split_resampled(SumsOrRows held, const Layout& layout,
                          const PenalizedEstimator& estimator, Index response) {
  require_responses(layout, {response});
  Study study(held, layout, estimator);
  PenaltyProblem& problem = study.problem;
  const Penalties alphas = without_gil([&] { return problem.grid(response); });
  return to_tuple(alphas, without_gil([&] {
                    const Folds folds = problem.folds();
                    return split_by_resampling(folds, problem.path(), response, alphas,
                                               study.schedule);
                  }));
}

// A set of rows for a study whose levels are those of `model`.
Sums recoded(const Sums& model, const Sums& sums) {
  Sums result = with_codes_of(model, sums);
  for (std::size_t f = 0; f < model.levels.size(); ++f) {
    if (result.levels[f].size() == model.levels[f].size()) continue;
    throw DataError("a draw has the level " + quote(result.levels[f].labels().strings().back()) +
                    " of " + quote(model.plan().level_slots[f].name) +
                    ", which the test rows lack. Give test= rows that hold every level.");
  }
  return result;
}

py::tuple split_known(const Sums& model, const Layout& layout, const PenalizedEstimator& estimator,
                      const Sums& training, const Sums* test, double sigma, Index repeats,
                      const py::function& draw, bool draws_noise) {
  const Schedule schedule = schedule_of(training);
  const auto reduce = [&](const Sums& sums) {
    return ReducedRows(recoded(model, sums), layout, schedule);
  };
  Penalties alphas;
  const LossSplit split = without_gil([&] {
    const Sums first = recoded(model, training);
    const SummedObservations observations(first, layout);
    PenaltyProblem problem(observations, estimator.options, estimator.fitter(), schedule);
    alphas = problem.grid(0, sigma * sigma);
    std::optional<ReducedRows> other;
    const ReducedRows* judged = test == nullptr ? nullptr : &other.emplace(reduce(*test));
    if (repeats == 0)
      return dynamic_cast<const Spectrum&>(problem.path()).split_exactly(judged, sigma, alphas);
    const auto draw_rows = [&] {
      const py::gil_scoped_acquire gil;
      if (draws_noise)
        return with_noise(problem.rows(), to_vector<double>(draw(problem.rows().y.rows + 1)));
      const py::object drawn = draw();
      return reduce(drawn.cast<const Sums&>());
    };
    return split_by_simulation(draw_rows, repeats, estimator.fitter(),
                               judged == nullptr ? problem.rows() : *judged, alphas, schedule);
  });
  return to_tuple(alphas, split);
}

// Null if the rows must be summed after all.
std::unique_ptr<StoredRows> store(const std::shared_ptr<Plan>& plan, const py::object& sources,
                                  Index threads, const py::object& progress, Index count) {
  if (!StoredRows::suits(*plan)) return nullptr;
  return read_rows(sources, threads, progress, [&](Source& source, const Schedule& schedule) {
    auto rows = std::make_unique<StoredRows>(plan, source, count, schedule);
    return rows->is_usable() ? std::move(rows) : nullptr;
  });
}

Sums sum_stored(const StoredRows& rows, bool qr) {
  PassOptions options;
  if (qr) options.method = Method::qr;
  return without_gil([&] { return rows.sum(schedule_of(rows.counts), options); });
}

std::vector<Solution> solve_stored(const StoredRows& rows, const std::shared_ptr<Layout>& layout,
                                   const PenalizedEstimator& estimator,
                                   const Responses& responses) {
  require_responses(*layout, responses);
  return without_gil(
      [&] { return estimator.solve_stored(rows, layout, responses, schedule_of(rows.counts)); });
}

void bind_stored_rows(py::module_& penalized) {
  using Rows = const StoredRows&;
  py::class_<StoredRows>(penalized, "StoredRows")
      .def_property_readonly("rows", [](Rows r) { return r.totals.rows; })
      .def_property_readonly("weight", [](Rows r) { return r.totals.weight; })
      .def_property_readonly("log_weight", [](Rows r) { return r.totals.log_weight; })
      .def_property_readonly("rows_read", [](Rows r) { return r.counts.rows_read; })
      .def_property_readonly("rows_filtered", [](Rows r) { return r.counts.rows_filtered; })
      .def_property_readonly("rows_dropped", [](Rows r) { return r.counts.rows_dropped; })
      .def_property_readonly("dropped_by_input", [](Rows r) { return r.counts.dropped_by_input; })
      .def("sum", sum_stored)
      .def("solve", solve_stored, py::arg().none(false), py::arg(), py::arg());
  penalized.def("store", store, py::arg().none(false), py::arg(), py::arg(), py::arg(), py::arg());
}

}  // namespace

void bind_penalized(py::module_& module) {
  using namespace py::literals;
  py::module_ penalized = module.def_submodule("penalized");
  py::class_<PenaltyOptions>(penalized, "Options")
      .def(py::init(&make_options), "alpha"_a, "alphas"_a = py::none(),
           "penalize_intercept"_a = false, "standardize"_a = false);
  const py::class_<PenalizedEstimator, Estimator, std::shared_ptr<PenalizedEstimator>> base(
      penalized, "Estimator");
  py::class_<Ridge, PenalizedEstimator, std::shared_ptr<Ridge>>(penalized, "Ridge")
      .def(py::init<PenaltyOptions>());
  py::class_<ElasticNet, PenalizedEstimator, std::shared_ptr<ElasticNet>>(penalized, "ElasticNet")
      .def(py::init([](PenaltyOptions options, double l1_ratio, bool is_per_weight, bool positive) {
        return std::make_shared<ElasticNet>(std::move(options),
                                            PenaltyMix{l1_ratio, is_per_weight, positive});
      }))
      .def("factored", [](const ElasticNet& net, const Sums& sums, const Solution& fit) {
        return without_gil([&] { return net.factored(sums, fit, schedule_of(sums)); });
      });
  bind_stored_rows(penalized);
  penalized.def("paths", paths);
  penalized.def("shared_errors", shared_errors);
  penalized.def("largest_penalty", largest_penalty);
  penalized.def("held_out_errors", held_out_errors);
  penalized.def("split_resampled", split_resampled);
  penalized.def("split_known", split_known);
}

}  // namespace gramfit
