#include "ridge/wide.hpp"

#include <cmath>
#include <optional>
#include <set>

#include "ridge/dual.hpp"
#include "ridge/problem.hpp"
#include "wide/stored_observations.hpp"

namespace gramfit {
namespace {

std::shared_ptr<const Design> design_of(const StoredRows& stored,
                                        const std::shared_ptr<const Layout>& layout,
                                        const std::vector<double>& origin) {
  const auto design = std::make_shared<Design>();
  const double weight = stored.totals.weight;
  const auto rows = static_cast<double>(stored.totals.rows);
  design->layout = layout;
  design->arrangement = &layout->plain;
  design->threads = stored.counts.threads;
  design->observations = stored.plan().frequency_weights ? weight : rows;
  design->mean_weight = weight / rows;
  design->origin = origin;
  design->rank = layout->width;
  for (std::size_t j = 0; j < origin.size(); ++j) {
    const ColumnSummary& summary = stored.summaries[layout->plain.dense_columns[j]];
    design->columns.push_back({std::sqrt(summary.squares(origin[j] != 0, weight)),
                               summary.squares(layout->intercept, weight)});
  }
  return design;
}

Solution solution_of(const std::shared_ptr<const Design>& design, Index response,
                     const DualFit& fit, double alpha, double df) {
  Solution solution;
  solution.design = design;
  solution.response = response;
  solution.slopes = DoubleDoubleMatrix(1, design->arrangement->size());
  solution.effects.assign(design->level_count(), fit.constant);
  solution.term_size = design->columns[solution.position()].norm;
  for (Index j = 0; j < design->slope_count(); ++j) {
    solution.slopes[0].set(j, fit.slopes[j]);
    solution.term_size += std::abs(fit.slopes[j].high) * design->columns[j].norm;
  }
  solution.adopted = fit.slopes;
  if (design->layout->intercept) {
    solution.adopted.insert(solution.adopted.begin(), fit.constant + origin_effect(solution));
  }
  solution.sst = design->columns[solution.position()].spread;
  solution.sse = std::sqrt(fit.sse) > rounding_noise * solution.term_size ? fit.sse : 0;
  solution.ssr = solution.sst - solution.sse;
  solution.alpha = alpha;
  solution.parameters = df;
  solution.has_errors = false;
  return solution;
}

// With a free intercept the origin is at the means, but for their rounding.
DualFit fit_of(const Spectrum& spectrum, Index response, double alpha) {
  const Matrix coefficients = spectrum.coefficients(response, {alpha});
  const ReducedRows& rows = spectrum.rows;
  DualFit fit{{}, {}, spectrum.sse(response, {alpha})[0]};
  double constant = rows.y_mean[response].low;
  for (Index j = 0; j < rows.x.columns; ++j) {
    fit.slopes.push_back({coefficients[j + (rows.intercept ? 1 : 0)][0]});
    constant -= fit.slopes[j].high * rows.x_mean[j].low;
  }
  if (rows.intercept) fit.constant = {spectrum.has_free_intercept ? constant : coefficients[0][0]};
  return fit;
}

}  // namespace

std::vector<Solution> solve_wide(const StoredRows& stored,
                                 const std::shared_ptr<const Layout>& layout,
                                 const RidgeOptions& options, std::span<const Index> responses,
                                 const Schedule& schedule) {
  const StoredObservations observations(stored, *layout);
  RidgeProblem problem(observations, options, schedule);
  const Penalties alphas = problem.choose(responses);
  DualRidge dual(stored, *layout, options, schedule);
  const std::shared_ptr<const Design> design = design_of(stored, layout, dual.origin);
  std::optional<Sums> sums;
  std::vector<Solution> result(responses.size());
  for (const double alpha : std::set(alphas.begin(), alphas.end())) {
    std::vector<Index> chosen;
    for (std::size_t i = 0; i < responses.size(); ++i) {
      if (alphas[i] == alpha) chosen.push_back(responses[i]);
    }
    std::vector<Solution> solved;
    if (dual.factor(alpha)) {
      for (const Index each : chosen) {
        solved.push_back(solution_of(design, each, dual.solve(each), alpha, dual.effective_df()));
      }
    } else if (std::ssize(stored.plan().columns) <= limits::dense_columns) {
      if (!sums) sums = stored.sum(schedule, {});
      solved = Ridge(options).solve({*sums, none, layout, chosen, alpha}, schedule);
    } else {
      const Spectrum& spectrum = problem.spectrum();
      for (const Index each : chosen) {
        solved.push_back(solution_of(design, each, fit_of(spectrum, each, alpha), alpha,
                                     spectrum.df(each, {alpha})[0]));
      }
    }
    for (std::size_t i = 0, next = 0; i < responses.size(); ++i) {
      if (alphas[i] == alpha) result[i] = std::move(solved[next++]);
    }
  }
  return result;
}

}  // namespace gramfit
