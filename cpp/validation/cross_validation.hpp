// Cross-validation over the folds that the rows were given as they were read.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "validation/observations.hpp"
#include "validation/path.hpp"

namespace gramfit {

// A model's rows, with a way to fit any of them. Every fit has all the model's columns, so a
// level that its rows lack gets a coefficient of 0.
class Folds {
 public:
  // Throws DataError unless two folds or more have rows. The observations must outlive it.
  Folds(const Observations& observations, PathFitter fitter);

  Index size() const { return std::ssize(codes_); }  // of the folds that have rows
  const std::vector<Index>& codes() const { return codes_; }

  // Calls `visit` with each number under `size()`, the fit without that fold, and the fold's rows.
  // Threads may make the calls side by side.
  using Visit = std::function<void(Index, const Path&, const ReducedRows&)>;
  void for_each(const Schedule& schedule, const Visit& visit) const;

 private:
  const Observations& observations_;
  PathFitter fitter_;
  std::vector<Index> codes_;
};

// At each penalty, the mean squared error on held-out rows and its standard error among the folds.
struct HeldOutError {
  std::vector<double> mean;
  std::vector<double> standard_error;
  Matrix by_fold;  // a row of mean squared errors for each
};

// The errors of each of `responses`, at the penalties that `grids` has in the same place.
std::vector<HeldOutError> cross_validate(const Folds& folds, std::span<const Index> responses,
                                         std::span<const Penalties> grids,
                                         const Schedule& schedule);

}  // namespace gramfit
