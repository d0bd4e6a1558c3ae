#pragma once

#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "design/tile_builder.hpp"
#include "solve/solution.hpp"

namespace gramfit {

class RowEffects;

inline DoubleDouble dense_value(const Tile& tile, Index column, Index row) {
  if (column == 0) return {1};
  const auto [high, low] = tile.dense[column - 1];
  return {high[row], low == nullptr ? 0 : low[row]};
}

// Whether residuals need more digits than doubles have.
inline bool residuals_cancel(const Solution& solution) {
  return solution.term_size > most_cancellation_in_double * std::sqrt(solution.sse);
}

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

  // The absorbed effects of the tile's rows. Null if the model has none.
  const RowEffects* absorbed() const { return absorbed_.get(); }

  // The first level slot whose label in a row the fit never saw, or `none`.
  Index unseen_factor(Index row) const { return any_unseen_ ? unseen_[row] : none; }
  bool any_unseen() const { return any_unseen_; }

  const double* fit();  // without the offset
  const double* residuals();

  const double* variance();  // xᵀ(XᵀWX)⁻¹x

  // What multiplies `variance` to give the fit's: the MSE, or see `Sandwich::variances`.
  std::vector<double> error_variances();

  // Nonzero in rows that break a dependence among the fitted columns. Null if there is none.
  const double* undetermined(const TileBuilder& rows_read);

  // Calls `visit(row, design column, value)` for the kept rows' entries in the terms that have
  // factors, a term at a time.
  template <typename Visit>
  void for_each_factor_entry(Visit&& visit) const {
    std::array<Index, tile_rows> starts;
    std::array<Index, tile_rows> rows;
    for (const TermColumns* term : factor_terms_) {
      find_offsets(*term, starts.data());
      Index count = 0;
      for (Index row = 0; row < tile_->rows; ++row) {
        rows[count] = row;
        count += Index{starts[row] != none} & Index{tile_->keeps(row)};
      }
      for (std::size_t i = 0; i < term->columns.size(); ++i) {
        for (const Index row : std::span(rows).first(count)) {
          visit(row, starts[row] + term->positions[i], dense_value(*tile_, term->columns[i], row));
        }
      }
    }
  }

  // Calls `visit(design column, value)` for the entries of one row of the design.
  template <typename Visit>
  void for_each_entry(Index row, Visit&& visit) const {
    if (design_.layout->intercept) visit(0, DoubleDouble{1});
    for (const TermColumns& term : design_.layout->terms) visit_term(term, row, visit);
  }

 private:
  enum Result : std::uint8_t {
    fits,
    residual_values,
    variances,
    strays,
    first_scratch,
    second_scratch,
    result_count
  };

  template <typename Visit>
  void visit_term(const TermColumns& term, Index row, Visit&& visit) const {
    const Index start = offset(term, row);
    for (std::size_t i = 0; start != none && i < term.columns.size(); ++i) {
      visit(start + term.positions[i], dense_value(*tile_, term.columns[i], row));
    }
  }

  // Calls `visit(place, value)` for a row's entries in the nested terms, but for its own level.
  template <typename Visit>
  void for_each_nested_entry(Index row, Visit&& visit) const {
    for (const TermColumns& term : arrangement_.nested_terms) {
      visit_term(term, row, [&](Index column, DoubleDouble value) {
        const Index place = arrangement_.places[column];
        if (place != ~level(row)) visit(place, value);
      });
    }
  }

  Index level(Index row) const { return levels_.empty() ? 0 : levels_[row]; }
  const Panel& whitened();  // a column for each kept slope; see `Design::whiten`
  void find_levels();
  Index offset(const TermColumns& block, Index row) const;
  void find_offsets(const TermColumns& block, Index* offsets) const;  // of every row
  void add_block(const TermColumns& block, double* high, double* low) const;
  template <typename Number>
  void evaluate(bool as_residuals, double* out);
  void add_factor_terms(double* high, double* low) const;
  template <typename Visit>
  void for_each_share(Index row, Visit&& visit);
  void list_values(Index row);
  bool find_sparse_error_variances(std::vector<double>& out);
  void centre();
  void centre_on_nested();
  void eliminate(Index slope, bool cancels, double* out) const;

  const Solution& solution_;
  const Design& design_;
  const Arrangement& arrangement_;
  const Plan& plan_;
  const Labels& labels_;
  Index most_rows_;
  bool ill_conditioned_ = false;
  Lines ahead_;
  const Tile* tile_ = nullptr;
  std::vector<const TermColumns*> factor_terms_;
  std::vector<Index> factors_used_;
  std::vector<std::vector<std::int32_t>> known_codes_;  // by factor, then by the tile's code
  std::vector<std::vector<std::int32_t>> codes_;        // by factor, then by row
  std::vector<Index> unseen_;
  bool any_unseen_ = false;
  std::vector<Index> levels_;
  std::shared_ptr<RowEffects> absorbed_;
  SparseRow shares_;
  std::vector<std::pair<Index, double>> slope_values_;  // of one row, from the origin
  std::vector<std::pair<Index, double>> level_values_;
  bool has_variances_ = false;
  Panel results_;
  Panel centred_;  // each slope's high and low parts
  bool is_centred_ = false;
  Panel whitened_;
  bool is_whitened_ = false;
};

}  // namespace gramfit
