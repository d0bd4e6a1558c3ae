#pragma once

#include <optional>
#include <vector>

#include "lasso/objective.hpp"
#include "validation/path.hpp"

namespace gramfit {

// The objective is ½ SSE + scale·alpha·(l1_ratio·‖b‖₁ + ½ (1 − l1_ratio)·‖b‖²).
struct PenaltyMix {
  double scale(const ReducedRows& rows) const { return is_per_weight ? rows.weight : 1; }

  double l1_ratio = 1;
  bool is_per_weight = true;
  bool positive = false;  // whether the slopes must be 0 or more
};

// The last fits are kept, so only one thread at a time may use it.
class ElasticNetPath final : public Path {
 public:
  // The options must outlive it.
  ElasticNetPath(const ReducedRows& fitted_rows, const PenaltyOptions& options, PenaltyMix mix,
                 Schedule schedule);

  Matrix coefficients(Index response, const Penalties& alphas) const override;

  // The trace of the hat matrix of the columns that are kept. For the lasso that is their count.
  std::vector<double> df(Index response, const Penalties& alphas) const override;

  std::vector<double> sse(Index response, const Penalties& alphas) const override;

  // Where the columns could fit every row, it is infinite for a df over half the observations.
  std::vector<double> gcv(Index response, const Penalties& alphas) const override;

  // Downwards, from the least penalty that keeps no column. Without an l1 part it is ridge's.
  Penalties default_grid(Index response, std::optional<double> noise) const override;

 private:
  struct Fits {
    Index response;
    Penalties alphas;
    Matrix scaled;  // the coefficients of the penalised rows, with a column for each penalty
    std::vector<double> sse;  // these two are empty unless statistics were asked for
    std::vector<double> df;
  };

  double least_df_resid() const;
  Objective objective(Index response) const;
  const Fits& fit(Index response, const Penalties& alphas, bool with_statistics) const;

  const PenaltyOptions& options_;
  PenaltyMix mix_;
  Schedule schedule_;
  ColumnList columns_;
  Matrix responses_;  // a row for each
  mutable std::optional<Fits> last_;
};

}  // namespace gramfit
