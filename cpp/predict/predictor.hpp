#pragma once

#include <optional>
#include <string>
#include <vector>

#include "design/tile_builder.hpp"
#include "solve/solution.hpp"

namespace gramfit {

// Applies a solution to tiles. Each result is a column that lasts until the next `load`, and means
// nothing in rows that are left out or have an unseen level.
//
// Where a fit cancels heavily, it is evaluated in double-double.
class Predictor {
 public:
  Predictor(const Solution& solution, const Plan& plan, const Labels& labels, Index most_rows);

  void load(const Tile& tile);

  // The lines to bring into the cache while fits or residuals are computed.
  Lines& ahead() { return ahead_; }

  // The first factor whose level in a row the fit never saw, or `none`.
  Index unseen_factor(Index row) const { return any_unseen_ ? unseen_[row] : none; }
  bool any_unseen() const { return any_unseen_; }

  const double* fit();  // without the offset
  const double* residuals();

  // xᵀ(XᵀWX)⁻¹x, or the sandwich if `meat`, which is rank × rank, is not null.
  const double* variance(const double* meat = nullptr);

  // A column for each kept slope; see `Design::whiten`.
  const Panel& whitened();
  Index level(Index row) const { return levels_.empty() ? 0 : levels_[row]; }

  // Nonzero in rows that break a dependence among the fitted columns. Null if there is none.
  const double* undetermined();

  // Writes a row of the design, which starts as zeros.
  void write_design(Index row, double* out) const;

 private:
  Index offset(const TermColumns& block, Index row) const;
  template <typename Number>
  void evaluate(bool as_residuals, double* out);
  void add_factor_terms(double* high, double* low) const;
  void centre();
  void eliminate(Index slope, double* out) const;

  const Solution& solution_;
  const Design& design_;
  const Arrangement& arrangement_;
  const Labels& labels_;
  Index most_rows_;
  bool ill_conditioned_ = false;
  Lines ahead_;
  const Tile* tile_ = nullptr;
  std::vector<Index> factors_used_;
  std::vector<std::vector<std::int32_t>> known_codes_;  // by factor, then by the tile's code
  std::vector<std::vector<std::int32_t>> codes_;        // by factor, then by row
  std::vector<Index> unseen_;
  bool any_unseen_ = false;
  std::vector<Index> levels_;
  Panel results_;
  Panel centred_;  // each slope's high and low parts
  bool is_centred_ = false;
  Panel whitened_;
};

}  // namespace gramfit
