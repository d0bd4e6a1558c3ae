#include "predict/predictor.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "absorb/row_effects.hpp"
#include "estimate/flat_fits.hpp"
#include "kernels/combine.hpp"
#include "predict/doubts.hpp"

namespace gramfit {
namespace {

constexpr std::int32_t unseen_code = -1;
constexpr std::int32_t not_looked_up = -2;

Panel zeroed_panel(Index rows, Index columns) {
  Panel panel(rows, columns);
  std::fill(panel[0], panel[columns], 0);
  return panel;
}

template <typename Number>
Number from_origin(const Values& column, double origin, Index row) {
  const auto shifted =
      load_number<Number>(column.high, column.low, row) - broadcast_number<Number>({origin});
  if constexpr (std::is_same_v<Number, Vector>) {
    return column.low == nullptr ? shifted : shifted + load(column.low + row);
  } else {
    return shifted;
  }
}

// A row may stray from a redundant slope's dependence by the rounding of its own numbers.
void allow_rounding(const Design& design, Index slope, const Tile& tile,
                    const TileBuilder& rows_read, double* allowed) {
  const double* dependence = design.factorization.eliminator()[slope].high;
  for (const Index k : design.arrangement->numbers().positions) {
    if (k > slope || dependence[k] == 0) continue;
    const Index column = design.arrangement->dense_columns[k];
    const double share =
        std::max(rounding_noise, 4 * rows_read.resolution(column)) * std::abs(dependence[k]);
    const double* values = tile.dense[column - 1].high;
    for (Index row = 0; row < tile.rows; ++row) allowed[row] += share * std::abs(values[row]);
  }
}

}  // namespace

Predictor::Predictor(const Solution& solution, const Plan& plan, const Labels& labels,
                     Index most_rows)
    : solution_(solution),
      design_(*solution.design),
      arrangement_(*design_.arrangement),
      plan_(plan),
      labels_(labels),
      most_rows_(round_up(std::min(most_rows, tile_rows), combined_rows)),
      known_codes_(plan.factor_count),
      codes_(plan.factor_count),
      results_(most_rows_, result_count) {
  design_.layout->check(plan, *design_.layout->labels);
  if (std::ranges::count(arrangement_.numbers().columns, 0) > 0) {
    throw DataError("the model's columns do not suit its plan");
  }
  for (const TermColumns& term : design_.layout->terms) {
    if (!term.factors.empty()) factor_terms_.push_back(&term);
    for (const Index factor : term.factors) {
      if (!codes_[factor].empty()) continue;
      factors_used_.push_back(factor);
      codes_[factor].resize(most_rows_ + 1);
    }
  }
  if (design_.absorption)
    absorbed_ = std::make_shared<RowEffects>(*design_.absorption, plan, labels, most_rows);
  if (!factors_used_.empty() || absorbed_) unseen_.resize(most_rows_);
  if (!arrangement_.levels.factors.empty()) levels_.resize(most_rows_);
}

void Predictor::load(const Tile& tile) {
  tile_ = &tile;
  is_centred_ = is_whitened_ = has_variances_ = any_unseen_ = false;
  std::ranges::fill(unseen_, none);
  for (const Index factor : factors_used_) {
    std::vector<std::int32_t>& known = known_codes_[factor];
    known.resize(labels_[factor].size(), not_looked_up);
    for (Index row = 0; row < tile.rows; ++row) {
      codes_[factor][row] = 0;
      if (!tile.keeps(row)) continue;
      const std::int32_t given = tile.codes[factor][row];
      std::int32_t& code = known[given];
      if (code == not_looked_up)
        code = (*design_.layout->labels)[factor].find(labels_[factor].view(given));
      codes_[factor][row] = std::max(code, 0);
      if (code != unseen_code || unseen_[row] != none) continue;
      unseen_[row] = factor;
      any_unseen_ = true;
    }
  }
  if (!levels_.empty()) find_levels();
  if (absorbed_) any_unseen_ |= absorbed_->load(tile, unseen_);
}

// Any level serves for an empty cell, whose redundant slope leaves the row undetermined.
void Predictor::find_levels() {
  find_offsets(arrangement_.levels, levels_.data());
  for (Index& each : std::span(levels_).first(tile_->rows)) {
    each = std::max<Index>(arrangement_.level_at(each), 0);
  }
}

Index Predictor::offset(const TermColumns& block, Index row) const {
  return block.offset([&](std::size_t j) { return codes_[block.factors[j]][row]; });
}

void Predictor::find_offsets(const TermColumns& block, Index* offsets) const {
  const Index rows = tile_->rows;
  std::fill_n(offsets, rows, 0);
  for (std::size_t j = 0; j < block.factors.size(); ++j) {
    const std::int32_t* codes = codes_[block.factors[j]].data();
    const Index* steps = block.level_offsets[j].data();
    for (Index row = 0; row < rows; ++row) {
      const Index step = steps[codes[row]];
      offsets[row] = (offsets[row] + step) | ((offsets[row] | step) >> 63);  // `none` if either is
    }
  }
}

// A row at a baseline adds a slope of 0, since a branch on it could not be predicted.
void Predictor::add_block(const TermColumns& block, double* high, double* low) const {
  const Index rows = tile_->rows;
  const ConstDoubleDoubleRow slopes = solution_.slopes[0];
  std::array<Index, tile_rows> starts;
  std::array<double, tile_rows> slope_high{};
  std::array<double, tile_rows> slope_low{};
  find_offsets(block, starts.data());
  for (std::size_t i = 0; i < block.columns.size(); ++i) {
    for (Index row = 0; row < rows; ++row) {
      const Index mask = ~(starts[row] >> 63);
      const auto masked = [&](const double* values) {
        return std::bit_cast<double>(
            std::bit_cast<Index>(values[(starts[row] + block.positions[i]) & mask]) & mask);
      };
      slope_high[row] = masked(slopes.high);
      slope_low[row] = masked(slopes.low);
    }
    const Index column = block.columns[i];
    const double* values = column == 0 ? ones.data() : tile_->dense[column - 1].high;
    const double* lows = column == 0 ? nullptr : tile_->dense[column - 1].low;
    for (Index row = 0; row < rows; row += lanes) {
      const DoubleDoubleVector sum =
          multiply_add(load_number<DoubleDoubleVector>(slope_high.data(), slope_low.data(), row),
                       load_number<DoubleDoubleVector>(values, lows, row),
                       load_number<DoubleDoubleVector>(high, low, row));
      store(high + row, sum.high);
      store(low + row, sum.low);
    }
  }
}

void Predictor::add_factor_terms(double* high, double* low) const {
  const DoubleDoubleRow sums{high, low};
  const ConstDoubleDoubleRow slopes = solution_.slopes[0];
  for (Index row = 0; row < round_up(tile_->rows, lanes); ++row) {
    const bool has_level = row < tile_->rows && design_.level_count() > 0;
    sums.set(row, has_level ? solution_.effects[level(row)] : DoubleDouble{});
  }
  for (const TermColumns& block : arrangement_.blocks) {
    if (!block.factors.empty() && design_.slope_count() > 0) add_block(block, high, low);
  }
  for (Index row = 0; !arrangement_.nested_terms.empty() && row < tile_->rows; ++row) {
    for_each_nested_entry(row, [&](Index place, DoubleDouble value) {
      sums.add(row, loose_product(place < 0 ? solution_.effects[~place] : slopes[place], value));
    });
  }
  if (absorbed_) absorbed_->add_fit(solution_, sums);
}

template <typename Number>
void Predictor::evaluate(bool as_residuals, double* out) {
  constexpr Index vectors = 4;
  const TermColumns& numbers = arrangement_.numbers();
  const ConstDoubleDoubleRow slopes = solution_.slopes[0];
  const double origin = design_.origin[solution_.position()];
  const Index response = arrangement_.dense_columns[solution_.position()];
  if (as_residuals && response > std::ssize(tile_->dense)) throw DataError("there is no response");
  double* high = results_[first_scratch];
  double* low = results_[second_scratch];
  const bool has_levels = !factors_used_.empty() || absorbed_;
  if (has_levels) add_factor_terms(high, low);
  const auto effect =
      broadcast_number<Number>(solution_.effects.empty() ? DoubleDouble{} : solution_.effects[0]);
  const Index last = round_up(tile_->rows, lanes) - lanes;
  Prefetcher prefetcher(ahead_, ((last / (vectors * lanes)) + 1) * std::ssize(numbers.columns));
  for (Index first = 0; first <= last; first += vectors * lanes) {
    std::array<Index, vectors> rows{};  // the last vector repeats, since nothing lies past it
    std::array<Number, vectors> sums{};
    for (Index i = 0; i < vectors; ++i) {
      rows[i] = std::min(first + (i * lanes), last);
      sums[i] = has_levels ? load_number<Number>(high, low, rows[i]) : effect;
    }
    for (std::size_t j = 0; j < numbers.columns.size(); ++j) {
      prefetcher.step();
      const Index position = numbers.positions[j];
      const Values column = tile_->dense[numbers.columns[j] - 1];
      const auto slope = broadcast_number<Number>(slopes[position]);
      const double centre = design_.origin[position];
#pragma GCC unroll 4
      for (Index i = 0; i < vectors; ++i) {
        sums[i] = multiply_add(slope, from_origin<Number>(column, centre, rows[i]), sums[i]);
      }
    }
    for (Index i = 0; i < vectors; ++i) {
      const Number result =
          as_residuals ? from_origin<Number>(tile_->dense[response - 1], origin, rows[i]) - sums[i]
                       : sums[i] + broadcast_number<Number>({origin});
      store(out + rows[i], rounded(result));
    }
  }
}

const double* Predictor::fit() {
  fit_cancels(solution_) ? evaluate<DoubleDoubleVector>(false, results_[fits])
                         : evaluate<Vector>(false, results_[fits]);
  return results_[fits];
}

const double* Predictor::residuals() {
  double* out = results_[residual_values];
  residuals_cancel(solution_) ? evaluate<DoubleDoubleVector>(true, out)
                              : evaluate<Vector>(true, out);
  return out;
}

void Predictor::centre() {
  if (std::exchange(is_centred_, true)) return;
  const Index count = design_.slope_count();
  if (centred_.empty()) {
    centred_ = zeroed_panel(most_rows_, 2 * count);
    design_.require_factored();
    ill_conditioned_ = design_.condition() > most_cancellation_in_double;
  }
  const auto column_of = [&](Index j) {
    return DoubleDoubleRow{centred_[2 * j], centred_[(2 * j) + 1]};
  };
  const auto mean_of = [&](Index j) {
    return design_.level_count() > 0 ? design_.means[0][j] : DoubleDouble{};
  };
  const bool means_vary = !factors_used_.empty() || absorbed_;
  for (Index j = 0; means_vary && j < count; ++j) {
    const DoubleDoubleRow column = column_of(j);
    const DoubleDouble mean = mean_of(j);
    std::fill_n(column.high, round_up(tile_->rows, lanes), -mean.high);
    std::fill_n(column.low, round_up(tile_->rows, lanes), -mean.low);
    for (Index row = 0; !levels_.empty() && row < tile_->rows; ++row) {
      column.set(row, -design_.means[levels_[row]][j]);
    }
    if (absorbed_) absorbed_->write_negated(j, {column.high, column.low});
  }
  const TermColumns& numbers = arrangement_.numbers();
  for (std::size_t j = 0; j < numbers.columns.size(); ++j) {
    const auto [high, low] = column_of(numbers.positions[j]);
    const Values& values = tile_->dense[numbers.columns[j] - 1];
    const double origin = design_.origin[numbers.positions[j]];
    const auto less_mean = broadcast_number<DoubleDoubleVector>(-mean_of(numbers.positions[j]));
    for (Index row = 0; row < tile_->rows; row += lanes) {
      const DoubleDoubleVector sum =
          (means_vary ? load_number<DoubleDoubleVector>(high, low, row) : less_mean) +
          from_origin<DoubleDoubleVector>(values, origin, row);
      store(high + row, sum.high);
      store(low + row, sum.low);
    }
  }
  for (const TermColumns& block : arrangement_.blocks) {
    for (Index row = 0; !block.factors.empty() && row < tile_->rows; ++row) {
      const Index start = offset(block, row);
      for (std::size_t i = 0; start != none && i < block.columns.size(); ++i) {
        column_of(start + block.positions[i]).add(row, dense_value(*tile_, block.columns[i], row));
      }
    }
  }
  if (!arrangement_.nested_terms.empty()) centre_on_nested();
}

void Predictor::centre_on_nested() {
  const Index count = design_.slope_count();
  DoubleDoubleMatrix sums(1, count);
  for (Index row = 0; row < tile_->rows; ++row) {
    for (Index j = 0; j < count; ++j)
      sums[0].set(j, {centred_[2 * j][row], centred_[(2 * j) + 1][row]});
    for_each_nested_entry(row, [&](Index place, DoubleDouble value) {
      place < 0 ? add_scaled(sums[0], -value, design_.means[~place], 0, count)
                : sums[0].add(place, value);
    });
    for (Index j = 0; j < count; ++j) {
      centred_[2 * j][row] = sums[0].high[j];
      centred_[(2 * j) + 1][row] = sums[0].low[j];
    }
  }
}

// A slope's residual on the earlier ones, scaled to unit norm if it is kept.
void Predictor::eliminate(Index slope, bool cancels, double* out) const {
  const Factorization& factorization = design_.factorization;
  const ConstDoubleDoubleRow row = factorization.eliminator()[slope];
  Index first = 0;  // an empty cell, for one, depends on nothing
  while (row.high[first] == 0) ++first;
  const Index count = slope + 1 - first;
  const auto coefficient = [&](Index j) { return row[first + j]; };
  const Index stride = centred_.stride();
  if (cancels) {
    combine<DoubleDoubleVector>(count, coefficient, centred_[2 * first], 2 * stride, stride,
                                tile_->rows, out);
  } else {
    combine<Vector>(count, coefficient, centred_[2 * first], 2 * stride, stride, tile_->rows, out);
  }
  const double scale = factorization.keeps(slope) ? factorization.scale(slope) : 1;
  for (Index i = 0; i < tile_->rows; ++i) out[i] *= scale;
}

const Panel& Predictor::whitened() {
  if (std::exchange(is_whitened_, true)) return whitened_;
  centre();
  if (whitened_.empty()) whitened_ = zeroed_panel(most_rows_, design_.rank - design_.level_count());
  for (Index j = 0, kept = 0; j < design_.slope_count(); ++j) {
    if (design_.factorization.keeps(j)) eliminate(j, ill_conditioned_, whitened_[kept++]);
  }
  return whitened_;
}

const double* Predictor::undetermined(const TileBuilder& rows_read) {
  double* out = results_[strays];
  if (absorbed_ || design_.rank < design_.layout->width) std::fill_n(out, tile_->rows, 0);
  const bool any_marked = absorbed_ && absorbed_->mark_undetermined(out);
  if (design_.rank == design_.layout->width) return any_marked ? out : nullptr;
  centre();
  const Doubts doubts(design_, plan_);
  const Index rows = tile_->rows;
  double* residual = results_[first_scratch];
  double* allowed = results_[second_scratch];
  const double* leverages = nullptr;
  for (Index j = 0; j < design_.slope_count(); ++j) {
    if (design_.factorization.keeps(j)) continue;
    eliminate(j, ill_conditioned_ || doubts.is_exact(j), residual);
    const double doubt = doubts.of(j);
    std::fill_n(allowed, rows, doubt / std::sqrt(design_.mean_weight));
    allow_rounding(design_, j, *tile_, rows_read, allowed);
    for (Index row = 0; row < rows; ++row) {
      if (std::abs(residual[row]) <= allowed[row] || !tile_->keeps(row)) continue;
      // The dependence itself is known less well far from the fitted rows.
      if (leverages == nullptr) leverages = variance();
      if (!(std::abs(residual[row]) <= doubt * std::sqrt(leverages[row]))) out[row] = 1;
    }
  }
  return out;
}

}  // namespace gramfit
