// Ridge at many penalties, in time that is linear in a factor's levels.
//
// Each level's rows are rotated until they are orthogonal in its own columns, where a row then has
// the length d. With the levels' own coefficients eliminated, the shared ones are the ridge fit to
// the border, in which such a row has the weight alpha / (d² + alpha).
#pragma once

#include <vector>

#include "ridge/block_sums.hpp"
#include "validation/penalty_options.hpp"

namespace gramfit {

class ReweightedFits;

class LevelSpectrum {
 public:
  // Every slope has the same penalty in these rows. The blocks must outlive it.
  LevelSpectrum(const BlockLayout& blocks, LevelRows rows, const Schedule& schedule);

  // At each penalty, which must be above 0: the squared error of the fit at other rows, and GCV
  // but for a constant factor.
  std::vector<double> sse(const LevelRows& judged, const Penalties& alphas) const;
  std::vector<double> gcv(double observations, const Penalties& alphas) const;

  // The trace of the hat matrix.
  double df(double alpha) const;

  // `trace` is that of the centred cross-products, and `sst` is the response's.
  Penalties default_grid(double trace, double sst, double observations) const;

 private:
  MatrixView border_of(Index first, Index last) const;
  ReweightedFits fit(Vector alpha, const Poll& poll) const;
  Vector sse(const LevelRows& judged, Vector alpha, const ReweightedFits& fits) const;
  Vector df(Vector alpha, ReweightedFits& fits) const;
  template <typename Score>
  std::vector<double> score_each(const Penalties& alphas, Score score) const;

  const BlockLayout& blocks_;
  const Schedule& schedule_;
  LevelRows fitted_;
  std::vector<double> squares_;  // d² for each row
  Matrix penalty_rows_;
};

}  // namespace gramfit
