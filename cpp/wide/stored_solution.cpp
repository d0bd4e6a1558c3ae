#include "wide/stored_solution.hpp"

#include <cmath>

namespace gramfit {

std::shared_ptr<const Design> design_of(const StoredRows& stored,
                                        const std::shared_ptr<const Layout>& layout,
                                        bool has_free_intercept) {
  const auto design = std::make_shared<Design>();
  const double weight = stored.totals.weight;
  const auto rows = static_cast<double>(stored.totals.rows);
  design->layout = layout;
  design->arrangement = &layout->plain;
  design->threads = stored.counts.threads;
  design->observations = stored.plan().frequency_weights ? weight : rows;
  design->mean_weight = weight / rows;
  design->rank = layout->width;
  for (const Index column : layout->plain.dense_columns) {
    const ColumnSummary& summary = stored.summaries[column];
    design->origin.push_back(has_free_intercept ? summary.mean.high : 0);
    design->columns.push_back({std::sqrt(summary.squares(has_free_intercept, weight)),
                               summary.squares(layout->intercept, weight)});
  }
  return design;
}

Solution solution_of(const std::shared_ptr<const Design>& design, Index response,
                     const StoredFit& fit, double alpha, double df) {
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

Solution solution_of(const std::shared_ptr<const Design>& design, Index response, const Path& path,
                     double alpha) {
  const double df = path.df(response, {alpha})[0];
  const Matrix coefficients = path.coefficients(response, {alpha});
  const ReducedRows& rows = path.rows;
  StoredFit fit{{}, {}, path.sse(response, {alpha})[0]};
  double constant = rows.y_mean[response].low;
  for (Index j = 0; j < rows.x.columns; ++j) {
    fit.slopes.push_back({coefficients[j + (rows.intercept ? 1 : 0)][0]});
    constant -= fit.slopes[j].high * rows.x_mean[j].low;
  }
  if (rows.intercept) fit.constant = {path.has_free_intercept ? constant : coefficients[0][0]};
  return solution_of(design, response, fit, alpha, df);
}

}  // namespace gramfit
