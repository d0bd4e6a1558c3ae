#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "validation/cross_validation.hpp"

namespace gramfit {

// Some rows and the penalty that was asked for. Each costly step is taken when first needed.
// The observations and the schedule must outlive it.
class PenaltyProblem {
 public:
  PenaltyProblem(const Observations& observations, PenaltyOptions options, PathFitter fitter,
                 const Schedule& schedule)
      : observations_(observations),
        options_(std::move(options)),
        fitter_(std::move(fitter)),
        schedule_(schedule) {}
  PenaltyProblem(const PenaltyProblem&) = delete;

  const ReducedRows& rows();
  const Path& path();
  Folds folds() const { return {observations_, fitter_}; }

  // The penalties that were given, or else the default grid.
  Penalties grid(Index response, std::optional<double> noise = {});
  std::vector<Penalties> grids(std::span<const Index> responses);

  // For each response, the GCV or the cross-validated error at each penalty of its grid.
  std::vector<std::vector<double>> scores(std::span<const Index> responses,
                                          std::span<const Penalties> alphas);

  // Each response's penalty: the one that was given, or the one with the least score.
  Penalties choose(std::span<const Index> responses);

 private:
  const Observations& observations_;
  PenaltyOptions options_;
  PathFitter fitter_;
  const Schedule& schedule_;
  std::optional<ReducedRows> rows_;
  std::unique_ptr<Path> path_;
};

}  // namespace gramfit
