// Splits the expected squared error of any penalised estimator into variance and the rest.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "validation/cross_validation.hpp"

namespace gramfit {

// An entry for each penalty. The parts are means over observations. With precision weights they
// are on the scale of a row of weight 1.
struct LossSplit {
  // From the parts' sums over all the observations.
  LossSplit(std::vector<double> degrees, std::vector<double> variance_sums,
            std::vector<double> rest_sums, double observations);

  std::vector<double> df;
  std::vector<double> variance;
  std::vector<double> rest;  // bias² if the truth is known, and otherwise bias² and noise together
};

// Fits the training sets that `repeats` calls of `draw` give. The response of `test` is the truth.
LossSplit split_by_simulation(const std::function<ReducedRows()>& draw, Index repeats,
                              const PathFitter& fitter, const ReducedRows& test,
                              const Penalties& alphas, const Schedule& schedule);

// The rows with noise added to the first response. `noise` has a value for each reduced row and one
// for the mean. The result is distributed as if each original row had been given such noise over
// √w.
ReducedRows with_noise(ReducedRows rows, std::span<const double> noise);

// Leaves out a fold at a time: its errors give the loss, and the jackknife gives the variance.
// `whole` is the fit to all the rows.
LossSplit split_by_resampling(const Folds& folds, const Path& whole, Index response,
                              const Penalties& alphas, const Schedule& schedule);

}  // namespace gramfit
