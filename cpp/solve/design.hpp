#pragma once

#include <memory>
#include <span>
#include <vector>

#include "solve/explicit_inverse.hpp"
#include "solve/factorization.hpp"
#include "solve/layout.hpp"
#include "solve/lazy.hpp"

namespace gramfit {

struct Absorption;

// The relative size under which a residual may be an artefact of our own rounding. It allows for
// tied rows, whose errors in the exact kernel all have one sign.
inline constexpr double rounding_noise = 0x1p-45;

struct Entry {
  Index column;
  DoubleDouble value;
};
using SparseRow = std::vector<Entry>;  // each column at most once
using SparseRows = std::vector<SparseRow>;

// Rows l over the design columns, as rows z with zᵀz = lᵀ(XᵀWX)⁻¹l. A row has an entry for each
// level and each kept slope, but few of its levels are set.
struct WhitenedRows {
  Matrix dense;       // the first level, if there is one, and the kept slopes
  SparseRows levels;  // the other levels
};

// A design, which all responses share. Lists follow the arrangement.
struct Design {
  struct Column {
    double norm;    // what its rounding errors are relative to
    double spread;  // the sum of squares about the mean, or about 0 without an intercept
  };

  Index level_count() const { return arrangement->level_count(); }
  Index slope_count() const { return arrangement->slope_count(); }
  bool is_factored() const { return factorization.size() == slope_count(); }
  void require_factored() const;

  // Splits a row over the design columns into its share of each level, and its slopes as measured
  // from those levels' means. `uncentre` is the reverse, and spoils `slopes`.
  void centre(const SparseRow& row, SparseRow& shares, DoubleDoubleRow slopes) const;
  SparseRow uncentre(const SparseRow& shares, DoubleDoubleRow slopes) const;

  // Redundant columns are ignored.
  WhitenedRows whiten(std::span<const SparseRow> rows, const Schedule& schedule) const;

  // With an entry for each level and then each kept slope, which is what `unwhiten` takes.
  Matrix in_full(const WhitenedRows& rows) const;
  SparseRow unwhiten(const double* whitened) const;

  // A row for each design column in [first, last), which picks its coefficient.
  static SparseRows unit_rows(Index first, Index last);

  // By design column, with NaN where redundant.
  const std::vector<double>& unit_errors(const Schedule& schedule = {}) const;
  std::vector<double> inflation(const Schedule& schedule = {}) const;

  // The most that a slope's norm exceeds that of its residual on the other columns.
  double condition() const;

  // Null unless rows set few of the slopes, and the design is well enough conditioned.
  const ExplicitInverse* inverse_for_sparse_rows() const;

  // For rows of numbers that are measured from 0, not from the origin. Null unless the design is
  // well enough conditioned, with columns so measured. There must be no factors.
  const ExplicitInverse* inverse_for_sparse_matrix() const;

  std::shared_ptr<const Layout> layout;
  const Arrangement* arrangement = nullptr;
  double observations = 0;  // of which a row with a frequency weight is several
  double mean_weight = 1;
  Index threads = 1;  // that summing could use, and so may inference
  std::vector<double> origin;
  std::vector<DoubleDouble> level_weights;
  DoubleDoubleMatrix means;  // of each level, from the origin
  std::vector<Column> columns;
  Factorization factorization;  // empty if the estimator needed none
  Index rank = 0;
  std::shared_ptr<const Absorption> absorption;  // null without absorbed effects

 private:
  std::vector<double> find_unit_errors(const Schedule& schedule) const;
  const std::vector<double>& inverse_diagonal() const;

  Lazy<std::vector<double>> inverse_diagonal_;
  Lazy<std::vector<double>> unit_errors_;
  Lazy<ExplicitInverse> inverse_;
  Lazy<ExplicitInverse> inverse_from_zero_;
};

double squared_norm(const WhitenedRows& rows, Index row);

}  // namespace gramfit
