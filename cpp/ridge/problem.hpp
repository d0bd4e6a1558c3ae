#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ridge/spectrum.hpp"

namespace gramfit {

// Some rows and the penalty that was asked for. Each costly step is taken when first needed.
// The arguments must outlive it.
class RidgeProblem {
 public:
  RidgeProblem(const Observations& observations, const RidgeOptions& options,
               const Schedule& schedule)
      : observations_(observations), options_(options), schedule_(schedule) {}
  RidgeProblem(const RidgeProblem&) = delete;

  const ReducedRows& rows();
  const Spectrum& spectrum();
  Folds folds() const { return {observations_, Spectrum::fitter(options_)}; }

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
  const RidgeOptions& options_;
  const Schedule& schedule_;
  std::optional<ReducedRows> rows_;
  std::optional<Spectrum> spectrum_;
};

}  // namespace gramfit
