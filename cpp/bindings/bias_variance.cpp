// The split of the loss into bias and variance.
#include <pybind11/stl.h>

#include "bindings/arrays_out.hpp"
#include "bindings/penalty_study.hpp"
#include "ridge/spectrum.hpp"

namespace gramfit {
namespace {

py::tuple split_as_tuple(const Penalties& alphas, const LossSplit& split) {
  return py::make_tuple(to_array(alphas), to_array(split.df), to_array(split.variance),
                        to_array(split.rest));
}

py::tuple split_resampled(SumsOrRows held, const Layout& layout,
                          const PenalizedEstimator& estimator, Index response) {
  require_responses(layout, {response});
  Study study(held, layout, estimator);
  PenaltyProblem& problem = study.problem;
  const Penalties alphas = without_gil([&] { return problem.grid(response); });
  return split_as_tuple(alphas, without_gil([&] {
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
    return SummedObservations(recoded(model, sums), layout).reduce(schedule);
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
  return split_as_tuple(alphas, split);
}

}  // namespace

void bind_bias_variance(py::module_& penalized) {
  penalized.def("split_resampled", split_resampled);
  penalized.def("split_known", split_known);
}

}  // namespace gramfit
