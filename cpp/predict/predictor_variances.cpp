// The part of `Predictor` that gives the variances of fits.
#include <algorithm>
#include <cmath>

#include "absorb/row_effects.hpp"
#include "predict/predictor.hpp"
#include "solve/sandwich.hpp"

namespace gramfit {

// A row's shares of the levels, as `Design::centre` gives them.
template <typename Visit>
void Predictor::for_each_share(Index row, Visit&& visit) {
  shares_.resize(arrangement_.block_width);
  auto end = shares_.begin();
  *end++ = {level(row), {1}};
  for_each_nested_entry(row, [&](Index place, DoubleDouble value) {
    if (place < 0) *end++ = {~place, value};
  });
  design_.blocks.for_each_orthogonal({shares_.begin(), end}, visit);
}

void Predictor::list_values(Index row) {
  slope_values_.clear();
  level_values_.assign(design_.level_count() > 0 ? 1 : 0, {level(row), 1});
  for_each_entry(row, [&](Index column, DoubleDouble value) {
    const Index place = arrangement_.places[column];
    if (place >= 0) {
      slope_values_.emplace_back(place, (value.high - design_.origin[place]) + value.low);
    } else if (!arrangement_.is_indicator(~place)) {
      level_values_.emplace_back(~place, value.high);
    }
  });
}

const double* Predictor::variance() {
  const Index rows = tile_->rows;
  double* out = results_[variances];
  if (std::exchange(has_variances_, true)) return out;
  std::fill_n(out, rows, design_.level_count() == 0 ? 0 : 1 / design_.level_weights[0].high);
  for (Index row = 0; !levels_.empty() && row < rows; ++row) {
    out[row] = 0;
    for_each_share(row, [&](Index level, DoubleDouble share) {
      out[row] += share.high * (share.high / design_.level_weights[level].high);
    });
  }
  if (absorbed_) {
    absorbed_->least_variances(out);
  } else if (const ExplicitInverse* inverse = design_.inverse_for_sparse_rows()) {
    for (Index row = 0; row < rows; ++row) {
      list_values(row);
      out[row] += inverse->form(slope_values_, level_values_);
    }
    return out;
  }
  const Panel& z = whitened();
  for (Index j = 0; j < design_.rank - design_.level_count(); ++j) {
    const double* values = z[j];
    for (Index row = 0; row < rows; ++row) out[row] += values[row] * values[row];
  }
  return out;
}

// False unless every row's comes out clearly.
bool Predictor::find_sparse_error_variances(std::vector<double>& out) {
  constexpr Index least_rows = 16;  // for fewer, forming the covariance would cost most
  if (absorbed_ || tile_->rows < least_rows) return false;
  const ExplicitSandwich* sandwich = solution_.sandwich->for_sparse_rows({});
  if (sandwich == nullptr) return false;
  const double noise = solution_.sandwich->noise({});
  const double* classical = variance();
  for (Index row = 0; row < tile_->rows; ++row) {
    if (!tile_->keeps(row) || unseen_factor(row) != none) continue;
    list_values(row);
    out[row] = sandwich->ratio(slope_values_, level_values_, classical[row]);
    if (!(std::sqrt(out[row]) > noise)) return false;
  }
  return true;
}

std::vector<double> Predictor::error_variances() {
  const Index rows = tile_->rows;
  const bool is_known = solution_.has_errors && solution_.df_resid() > 0;
  if (!is_known || !solution_.sandwich) return std::vector(rows, is_known ? solution_.mse() : NAN);
  if (std::vector<double> found(rows); find_sparse_error_variances(found)) return found;
  const Panel& z = whitened();
  const Index first_slope = std::min<Index>(design_.level_count(), 1);
  const Index slopes = design_.rank - design_.level_count();
  WhitenedRows whitened_rows{{rows, first_slope + slopes}, SparseRows(rows)};
  for (Index row = 0; row < rows; ++row) {
    if (!tile_->keeps(row)) continue;
    for (Index j = 0; j < slopes; ++j) whitened_rows.dense[row][first_slope + j] = z[j][row];
    if (first_slope == 0) continue;
    for_each_share(row, [&](Index level, DoubleDouble share) {
      const double value = share.high / std::sqrt(design_.level_weights[level].high);
      if (level == 0) {
        whitened_rows.dense[row][0] = value;
      } else {
        whitened_rows.levels[row].push_back({level, {value}});
      }
    });
  }
  return solution_.sandwich->variances(whitened_rows, {});
}

}  // namespace gramfit
