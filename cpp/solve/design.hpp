#pragma once

#include <memory>
#include <span>
#include <vector>

#include "solve/explicit_inverse.hpp"
#include "solve/factorization.hpp"
#include "solve/layout.hpp"
#include "solve/lazy.hpp"
#include "solve/level_blocks.hpp"

namespace gramfit {

struct Absorption;

// The relative size under which a residual may be an artefact of our own rounding. It allows for
// tied rows, whose errors in the exact kernel all have one sign.
inline constexpr double rounding_noise = 0x1p-45;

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
  // from those levels' means. The shares are orthogonalized, so that no two levels have a product.
  // `uncentre` is the reverse, and spoils `slopes`.
  void centre(const SparseRow& row, SparseRow& shares, DoubleDoubleRow slopes) const;
  SparseRow uncentre(SparseRow shares, DoubleDoubleRow slopes) const;

  // Adds to each slope's bound on an error what centring brings in from those of nested columns.
  void pass_to_slopes(std::span<const double> of_levels, std::span<double> of_slopes) const;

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

  // The most that the norm of a slope or nested column exceeds that of its residual on the rest.
  double condition() const;

  // Whether rows set few of the slopes, and the design is well enough conditioned to use that.
  bool suits_sparse_rows() const;

  // Null unless it does.
  const ExplicitInverse* inverse_for_sparse_rows() const;

  // For rows of numbers that are measured from 0, not from the origin. Null unless the design is
  // well enough conditioned, with columns so measured. There must be no factors.
  const ExplicitInverse* inverse_for_sparse_matrix() const;

  std::shared_ptr<const Layout> layout;
  const Arrangement* arrangement = nullptr;
  std::shared_ptr<const Arrangement> nested;  // owns the arrangement, if it has nested columns
  double observations = 0;                    // of which a row with a frequency weight is several
  double mean_weight = 1;
  Index threads = 1;  // that summing could use, and so may inference
  std::vector<double> origin;
  std::vector<DoubleDouble> level_weights;
  LevelBlocks blocks;
  DoubleDoubleMatrix means;  // of each level, from the origin; see `CrossProducts::means`
  std::vector<Column> columns;
  std::vector<Column> nested_columns;  // by level, if there are any; an indicator's norm is 0
  Factorization factorization;         // empty if the estimator needed none
  Index rank = 0;
  std::shared_ptr<const Absorption> absorption;  // null without absorbed effects

 private:
  std::vector<double> find_unit_errors(const Schedule& schedule) const;
  const std::vector<double>& inverse_diagonal() const;

  Lazy<std::vector<double>> inverse_diagonal_;
  Lazy<std::vector<double>> unit_errors_;
  Lazy<double> condition_;
  Lazy<ExplicitInverse> inverse_;
  Lazy<ExplicitInverse> inverse_from_zero_;
};

// Of all the rows, from the weight of each level.
DoubleDouble total_weight(const Arrangement& arrangement, std::span<const DoubleDouble> weights);

double squared_norm(const WhitenedRows& rows, Index row);

// Gives the length that the row had. A row of zeros stays.
double make_unit_length(WhitenedRows& rows, Index row);

}  // namespace gramfit
