// A robust covariance is V = B UᵀU B, with the bread B = (XᵀWX)⁻¹. Every kind is kept as its U,
// over the model's own columns. That owes nothing to the solver, and loses half the digits that
// the meat UᵀU would.
#pragma once

#include <memory>
#include <vector>

#include "solve/explicit_sandwich.hpp"
#include "solve/solution.hpp"

namespace gramfit {

struct Scores {
  SparseRows rows;  // U
  // Rows of the design whose error variance is unknown, and so is that of all that they affect.
  SparseRows undetermined;
  Index clusters = 0;        // or periods; tests have one degree of freedom less, unless it is 0
  bool is_reduced = false;   // whether no row of U is one row's or cluster's own
  bool is_repaired = false;  // whether the covariance had negative eigenvalues
};

// Scores with the same UᵀU, and at most a row for each coefficient.
Scores reduced(const Design& design, const Scores& scores, const Schedule& schedule);

class Sandwich {
 public:
  // Throws DataError unless the scores suit the design.
  Sandwich(const Solution& solution, std::shared_ptr<const Scores> scores);

  const Scores& scores() const { return *scores_; }

  // For each row, what takes the place of σ² in its classical variance; see `Meat::ratios`.
  // It is 0 if it is only rounding, and NaN if it is undetermined.
  std::vector<double> variances(const WhitenedRows& rows, const Schedule& schedule) const;

  // The same for rows that set few slopes, whose results may be only rounding if they are under the
  // square of `noise`. Null unless the design suits such rows, and every variance is determined.
  const ExplicitSandwich* for_sparse_rows(const Schedule& schedule) const;

  const Meat& meat(const Schedule& schedule) const { return parts(schedule).meat; }

  // For whitened contrasts, see `Meat::root`. The row of an undetermined contrast is NaN.
  Matrix root(const Matrix& whitened, const Schedule& schedule) const;

  // The length under which a row of `root`, for a contrast of unit length, is only rounding.
  double noise(const Schedule& schedule) const { return parts(schedule).noise; }

 private:
  struct Parts {
    Meat meat;
    Meat undetermined;
    double noise;
  };

  // Made on first use, since point predictions need none of it.
  const Parts& parts(const Schedule& schedule) const {
    return parts_.get([&] { return make_parts(schedule); });
  }
  Parts make_parts(const Schedule& schedule) const;

  std::shared_ptr<const Design> design_;
  std::shared_ptr<const Scores> scores_;
  double residual_norm_;
  double residual_noise_;
  Lazy<Parts> parts_;
  Lazy<ExplicitSandwich> explicit_;
};

}  // namespace gramfit
