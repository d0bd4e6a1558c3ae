#include "validation/cross_validation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

#include "run/each.hpp"

namespace gramfit {
namespace {

// With fewer numbers in the reduced rows, a fit takes less time than starting a thread.
constexpr Index least_size_for_threads = 2000;

// About what one fit holds at once, for each of those numbers.
constexpr Index bytes_per_number = 128;

// `errors` has a row of mean squared errors for each fold.
HeldOutError pool(Matrix errors, const std::vector<double>& weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  HeldOutError result;
  for (Index k = 0; k < errors.columns; ++k) {
    double mean = 0;
    for (Index fold = 0; fold < errors.rows; ++fold) {
      mean += weights[fold] / total * errors[fold][k];
    }
    double spread = 0;  // relative to the mean, so that squaring it stays in range
    for (Index fold = 0; mean > 0 && fold < errors.rows; ++fold) {
      const double gap = (errors[fold][k] / mean) - 1;
      spread += weights[fold] / total * gap * gap;
    }
    result.mean.push_back(mean);
    result.standard_error.push_back(mean *
                                    std::sqrt(spread / static_cast<double>(errors.rows - 1)));
  }
  result.by_fold = std::move(errors);
  return result;
}

}  // namespace

Folds::Folds(const Observations& observations, PathFitter fitter)
    : observations_(observations), fitter_(std::move(fitter)), codes_(observations.folds()) {
  if (observations.plan().fold == none && observations.plan().hashed_folds == 1) {
    throw DataError(
        "cross-validation needs sums that were kept by fold: give folds=10, say, to the "
        "Accumulator or to the first fit. GCV needs no folds.");
  }
  std::ranges::sort(codes_);
  codes_.erase(std::ranges::unique(codes_).begin(), codes_.end());
  if (size() >= 2) return;
  const Index rows = observations.rows();
  throw DataError(
      "cross-validation needs rows in two folds or more, but one fold holds them all (" +
      std::to_string(rows) + (rows == 1 ? " sample" : " samples") +
      "). Give other folds, or use GCV.");
}

void Folds::for_each(const Schedule& schedule, const Visit& visit) const {
  const auto fit_without = [&](Index fold, const Schedule& inner) {
    const auto [held_out, training] = observations_.split(codes_[fold], inner);
    visit(fold, *fitter_(training, inner), held_out);
  };
  const Index numbers = std::max<Index>(observations_.reduced_size(), 1);
  Schedule outer = schedule;
  outer.threads = std::min(schedule.threads, limits::sum_bytes / (bytes_per_number * numbers));
  if (outer.threads > 1 && numbers >= least_size_for_threads) {
    run_each_polling(size(), outer, fit_without);
    return;
  }
  for (Index fold = 0; fold < size(); ++fold) {
    if (schedule.poll) schedule.poll();
    fit_without(fold, schedule);
  }
}

std::vector<HeldOutError> cross_validate(const Folds& folds, std::span<const Index> responses,
                                         std::span<const Penalties> grids,
                                         const Schedule& schedule) {
  std::vector<double> weights(folds.size());
  std::vector<Matrix> errors;
  for (const Penalties& grid : grids) errors.emplace_back(folds.size(), std::ssize(grid));
  folds.for_each(schedule, [&](Index fold, const Path& fit, const ReducedRows& held_out) {
    weights[fold] = held_out.weight;
    for (std::size_t i = 0; i < responses.size(); ++i) {
      const Index response = responses[i];
      const Matrix fits = fit.coefficients(response, grids[i]);
      std::ranges::transform(held_out.sse(fit.predict(held_out, fits, response), response),
                             errors[i][fold], [&](double sse) { return sse / held_out.weight; });
    }
  });
  std::vector<HeldOutError> result;
  result.reserve(errors.size());
  for (Matrix& each : errors) result.push_back(pool(std::move(each), weights));
  return result;
}

}  // namespace gramfit
