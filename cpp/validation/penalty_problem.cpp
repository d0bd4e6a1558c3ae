#include "validation/penalty_problem.hpp"

#include <algorithm>
#include <utility>

namespace gramfit {

const ReducedRows& PenaltyProblem::rows() {
  return rows_ ? *rows_ : rows_.emplace(observations_.reduce(schedule_));
}

const Path& PenaltyProblem::path() {
  if (!path_) path_ = fitter_(rows(), schedule_);
  return *path_;
}

Penalties PenaltyProblem::grid(Index response, std::optional<double> noise) {
  return options_.alphas.empty() ? path().default_grid(response, noise) : options_.alphas;
}

std::vector<Penalties> PenaltyProblem::grids(std::span<const Index> responses) {
  std::vector<Penalties> result;
  for (const Index response : responses) result.push_back(grid(response));
  return result;
}

std::vector<std::vector<double>> PenaltyProblem::scores(std::span<const Index> responses,
                                                        std::span<const Penalties> alphas) {
  std::vector<std::vector<double>> result;
  if (options_.choice == PenaltyOptions::Choice::cv) {
    for (HeldOutError& error : cross_validate(folds(), responses, alphas, schedule_)) {
      result.push_back(std::move(error.mean));
    }
    return result;
  }
  for (std::size_t i = 0; i < responses.size(); ++i) {
    result.push_back(path().gcv(responses[i], alphas[i]));
  }
  return result;
}

Penalties PenaltyProblem::choose(std::span<const Index> responses) {
  Penalties result(responses.size(), options_.alpha);
  if (options_.choice == PenaltyOptions::Choice::given) return result;
  const std::vector<Penalties> alphas = grids(responses);
  const std::vector<std::vector<double>> errors = scores(responses, alphas);
  for (std::size_t i = 0; i < responses.size(); ++i) {
    result[i] = alphas[i][std::ranges::min_element(errors[i]) - errors[i].begin()];
  }
  return result;
}

}  // namespace gramfit
