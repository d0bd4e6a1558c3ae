#include "ridge/level_spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

#include "algebra/jacobi.hpp"
#include "algebra/product.hpp"
#include "algebra/reweighted.hpp"
#include "ridge/spectrum.hpp"
#include "run/each.hpp"

namespace gramfit {
namespace {

Vector times(const double* row, std::span<const Vector> coefficients) {
  Vector sum{};
  for (const Vector& each : coefficients) sum = multiply_add(broadcast(*row++), each, sum);
  return sum;
}

}  // namespace

LevelSpectrum::LevelSpectrum(const BlockLayout& blocks, LevelRows rows, const Schedule& schedule)
    : blocks_(blocks),
      schedule_(schedule),
      fitted_(std::move(rows)),
      penalty_rows_(blocks.border - 2, blocks.border) {
  Matrix& matrix = fitted_.rows;
  for (Index level = 0; level < blocks.level_count(); ++level) {
    const Index first = fitted_.starts[level];
    orthogonalize_rows(matrix, first, fitted_.starts[level + 1], blocks.block, schedule);
  }
  for (Index i = 0; i < matrix.rows; ++i)
    squares_.push_back(dot(matrix[i], matrix[i], blocks.block));
  for (Index j = 0; j < penalty_rows_.rows; ++j) penalty_rows_[j][j + 1] = 1;
}

MatrixView LevelSpectrum::border_of(Index first, Index last) const {
  return {fitted_.rows[first] + blocks_.block, last - first, blocks_.border, fitted_.rows.columns};
}

// The rows of full weight go first, which keeps the digits of the light ones.
ReweightedFits LevelSpectrum::fit(Vector alpha, const Poll& poll) const {
  std::vector<Vector> weights(squares_.size());
  std::ranges::transform(squares_, weights.begin(),
                         [&](double square) { return alpha / (square + alpha); });
  ReweightedFits fits(blocks_.border, poll);
  const Index shared = fitted_.first_shared();
  fits.add(border_of(shared, fitted_.rows.rows), &weights[shared]);
  fits.add(border_of(0, shared), weights.data());
  fits.add(penalty_rows_.view(), std::vector(penalty_rows_.rows, alpha).data());
  return fits;
}

Vector LevelSpectrum::sse(const LevelRows& judged, Vector alpha, const ReweightedFits& fits) const {
  const Index block = blocks_.block;
  const std::vector<Vector> shared = fits.coefficients();
  std::vector<Vector> own(block);
  Vector sum{};
  const auto add_errors = [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      const Vector error = times(judged.rows[i], own) + times(judged.rows[i] + block, shared);
      sum = multiply_add(error, error, sum);
    }
  };
  add_errors(judged.first_shared(), judged.rows.rows);
  for (Index level = 0; level < blocks_.level_count(); ++level) {
    std::ranges::fill(own, Vector{});
    for (Index i = fitted_.starts[level]; i < fitted_.starts[level + 1]; ++i) {
      const double* row = fitted_.rows[i];
      const Vector error = times(row + block, shared);
      const Vector inverse = 1.0 / (squares_[i] + alpha);
      for (Index j = 0; j < block; ++j) own[j] -= row[j] * inverse * error;
    }
    add_errors(judged.starts[level], judged.starts[level + 1]);
  }
  return sum;
}

template <typename Score>
std::vector<double> LevelSpectrum::score_each(const Penalties& alphas, Score score) const {
  Penalties padded = alphas;
  padded.resize(round_up(std::ssize(alphas), lanes), 1);
  std::vector<double> scores(padded.size());
  run_with_threads(schedule_, [&](const Schedule& shared) {
    run_each(std::ssize(padded) / lanes, shared, [&](Index k) {
      const Vector alpha = load(&padded[k * lanes]);
      ReweightedFits fits = fit(alpha, [&] { shared.within->check(); });
      store(&scores[k * lanes], score(alpha, fits));
    });
  });
  scores.resize(alphas.size());
  return scores;
}

std::vector<double> LevelSpectrum::sse(const LevelRows& judged, const Penalties& alphas) const {
  return score_each(
      alphas, [&](Vector alpha, const ReweightedFits& fits) { return sse(judged, alpha, fits); });
}

// A row of weight w is fitted by its level with the share 1 − w. Of the rest, the border fits the
// share that is the row's leverage there.
Vector LevelSpectrum::df(Vector alpha, ReweightedFits& fits) const {
  Vector sum{};
  for (Index i = 0; i < fitted_.rows.rows; ++i) {
    const Vector weight = alpha / (squares_[i] + alpha);
    const Vector leverage = weight * fits.variance(fitted_.rows[i] + blocks_.block);
    sum += (squares_[i] / (squares_[i] + alpha)) + (weight * leverage);
  }
  return sum;
}

double LevelSpectrum::df(double alpha) const {
  ReweightedFits fits = fit(broadcast(alpha), schedule_.poll);
  return df(broadcast(alpha), fits)[0];
}

std::vector<double> LevelSpectrum::gcv(double observations, const Penalties& alphas) const {
  return score_each(alphas, [&](Vector alpha, ReweightedFits& fits) {
    const Vector df_resid = observations - df(alpha, fits);
    Vector scores = sse(fitted_, alpha, fits) / (df_resid * df_resid);
    for (Index k = 0; k < lanes; ++k) scores[k] = df_resid[k] > 0 ? scores[k] : INFINITY;
    return scores;
  });
}

// The trace bounds the largest eigenvalue, and that of the inverse the smallest.
Penalties LevelSpectrum::default_grid(double trace, double sst, double observations) const {
  const Index own = fitted_.first_shared();
  const Index slopes = blocks_.border - 1;
  Matrix root(slopes, slopes);
  Index rank = 0;
  double sse = 0;
  for (Index i = own; i < fitted_.rows.rows; ++i) {
    const double* row = fitted_.rows[i] + blocks_.block;
    if (std::count(row, row + slopes, 0.0) < slopes) {
      std::copy_n(row, slopes, root[rank++]);
    } else {
      sse += row[slopes] * row[slopes];
    }
  }
  root.values.resize((root.rows = rank) * slopes);
  const Svd svd(std::move(root), Matrix(rank, 0), true, schedule_);
  Matrix inverses(std::ssize(svd.values), std::ssize(svd.values));
  for (Index i = 0; i < inverses.rows; ++i) inverses[i][i] = 1 / svd.values[i];
  // How each slope moves with the shared ones: itself, or a level's own by making up for them.
  Matrix moves(own + slopes, slopes);
  double inverse_trace = 0;
  for (Index i = 0; i < own; ++i) {
    add_multiple(moves[i], 1 / std::sqrt(squares_[i]), fitted_.rows[i] + blocks_.block, slopes);
    inverse_trace += 1 / squares_[i];
  }
  for (Index j = 1; j < slopes; ++j) moves[own + j][j] = 1;
  for (const double value : column_squares(product(moves, svd.times_v(inverses))))
    inverse_trace += value;
  const double df_resid = observations - static_cast<double>(own + rank);
  return ridge_grid(1 / inverse_trace, trace, sst - sse,
                    df_resid > 0 ? std::optional(sse / df_resid) : std::nullopt);
}

}  // namespace gramfit
