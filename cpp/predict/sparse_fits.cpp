#include "predict/sparse_fits.hpp"

#include <algorithm>
#include <cmath>

#include "design/sparse_design.hpp"
#include "predict/doubts.hpp"

namespace gramfit {
namespace {

// Rows that need a tile share one unless they lie further apart.
constexpr Index least_gap = 32;

// Applies a solution to rows as they are stored, with the origins moved into the constants.
class SparsePredictor {
 public:
  // `columns` gives the matrix's column for each slope.
  SparsePredictor(const Solution& solution, const SparseBlock& block,
                  std::span<const Index> columns, const Evaluation& request)
      : block_(block), slopes_(block.width) {
    const Design& design = *solution.design;
    intercept_ = {design.origin[solution.position()]};
    if (!solution.effects.empty()) intercept_ = intercept_ + solution.effects[0];
    for (Index k = 0; k < design.slope_count(); ++k) {
      slopes_[columns[k]] = solution.slopes[0][k];
      intercept_ = intercept_ - (solution.slopes[0][k] * DoubleDouble{design.origin[k]});
    }
    if (request.unseen != Unseen::ignore && design.rank < design.layout->width)
      list_dependences(design, request.plan, columns);
  }

  DoubleDouble fit(Index row) const {
    DoubleDouble sum = intercept_;
    for (Index i = block_.starts[row]; i < block_.starts[row + 1]; ++i) {
      const DoubleDouble term = loose_product(slopes_[block_.columns[i]], {block_.values[i]});
      const DoubleDouble next = exact_sum(sum.high, term.high);
      sum = {next.high, sum.low + (next.low + term.low)};
    }
    return exact_sum(sum.high, sum.low);
  }

  // Passes only rows that `Predictor::undetermined` would, though not all of them.
  bool is_determined(Index row) {
    const Index count = std::ssize(allowed_);
    if (count == 0) return true;
    const DoubleDoubleRow residuals = dependences_[block_.width + 1];
    std::copy_n(dependences_[block_.width].high, count, residuals.high);
    std::copy_n(dependences_[block_.width].low, count, residuals.low);
    for (Index i = block_.starts[row]; i < block_.starts[row + 1]; ++i) {
      add_scaled(residuals, {block_.values[i]}, dependences_[block_.columns[i]], 0, count);
    }
    Index kept = 0;
    for (Index d = 0; d < count; ++d) kept += std::abs(residuals.high[d]) <= allowed_[d] ? 1 : 0;
    return kept == count;
  }

 private:
  void list_dependences(const Design& design, const Plan& plan, std::span<const Index> columns) {
    design.require_factored();
    const Factorization& factorization = design.factorization;
    const Doubts doubts(design, plan);
    dependences_ = DoubleDoubleMatrix(block_.width + 2, design.layout->width - design.rank);
    for (Index j = 0; j < design.slope_count(); ++j) {
      if (factorization.keeps(j)) continue;
      const Index d = std::ssize(allowed_);
      allowed_.push_back(doubts.of(j) / std::sqrt(design.mean_weight));
      for (Index k = 0; k <= j; ++k) {
        const DoubleDouble coefficient = factorization.eliminator()[j][k];
        if (coefficient.high == 0) continue;
        const DoubleDouble mean = design.level_count() > 0 ? design.means[0][k] : DoubleDouble{};
        dependences_[columns[k]].set(d, coefficient);
        dependences_[block_.width].add(d, -(coefficient * (mean + DoubleDouble{design.origin[k]})));
      }
    }
  }

  const SparseBlock& block_;
  std::vector<DoubleDouble> slopes_;  // by the matrix's column
  DoubleDouble intercept_;
  // A column for each redundant slope, and a row for each of the matrix's columns. Then a row of
  // constants, and one to work in.
  DoubleDoubleMatrix dependences_;
  std::vector<double> allowed_;
};

// The matrix's column for each slope, if all have one.
std::optional<std::vector<Index>> columns_of_slopes(const SparseDesign& rows,
                                                    const Design& design) {
  std::vector<Index> columns;
  for (Index k = 0; k < design.slope_count(); ++k) {
    const Index j = design.arrangement->dense_columns[k];
    const NumberColumn& column = rows.column(j);
    if (column.sparse != &rows.block || rows.dense_columns[column.sparse_column] != j) return {};
    columns.push_back(column.sparse_column);
  }
  return columns;
}

// The variances of fits, as `Predictor::variance` gives them.
class SparseVariances {
 public:
  SparseVariances(const Design& design, const ExplicitInverse& inverse, const SparseBlock& block,
                  std::span<const Index> columns)
      : inverse_(inverse),
        block_(block),
        of_mean_(design.level_count() == 0 ? 0 : 1 / design.level_weights[0].high),
        slopes_(block.width, none) {
    for (Index k = 0; k < std::ssize(columns); ++k) slopes_[columns[k]] = k;
  }

  double operator()(Index row) {
    entries_.clear();
    for (Index i = block_.starts[row]; i < block_.starts[row + 1]; ++i) {
      const Index slope = slopes_[block_.columns[i]];
      if (slope != none) entries_.emplace_back(slope, block_.values[i]);
    }
    return of_mean_ + inverse_.form(entries_);
  }

 private:
  const ExplicitInverse& inverse_;
  const SparseBlock& block_;
  double of_mean_;
  std::vector<Index> slopes_;  // by the matrix's column
  std::vector<std::pair<Index, double>> entries_;
};

bool asks_for(const Evaluation& request, Output output) {
  return std::ranges::count(request.outputs, output) > 0;
}

double value_of(Output output, const Solution& solution, DoubleDouble fit, double response,
                double variance) {
  switch (output) {
    case Output::fit:
      return fit.high;
    case Output::residual:
      return (DoubleDouble{response} - fit).high;
    case Output::variance:
      return variance;
    case Output::error_variance:
      return solution.has_errors ? solution.mse() : NAN;
    case Output::mse:
      return solution.mse();
    case Output::df:
      return solution.df_test();
    default:
      return response;
  }
}

// Null if tiles are the better way to these rows' variances.
const ExplicitInverse* inverse_for(const Design& design, const SparseBlock& block) {
  const bool is_worth_it = 8 * block.rows() >= design.slope_count() &&
                           4 * block.stored() <= block.rows() * design.slope_count();
  return is_worth_it && design.is_factored() ? design.inverse_for_sparse_matrix() : nullptr;
}

// 0 in rows where the columns beside the matrix are finite, and otherwise NaN.
std::vector<double> faults_of_others(const SparseDesign& rows) {
  std::vector<double> faults(rows.block.rows());
  std::vector<double> values(rows.others.empty() ? 0 : faults.size());
  for (const Index j : rows.others) {
    read_numbers(rows.column(j), 0, std::ssize(values), values.data());
    for (std::size_t row = 0; row < values.size(); ++row) faults[row] += 0 * values[row];
  }
  return faults;
}

}  // namespace

std::optional<std::vector<RowRange>> evaluate_sparse(const Evaluation& request, const Batch& batch,
                                                     std::span<double* const> arrays) {
  const std::optional<SparseDesign> rows = SparseDesign::find(request.plan, batch);
  if (!rows || request.plan.weight != none || !request.plan.level_slots.empty() ||
      request.solutions == nullptr ||
      std::ranges::any_of(request.outputs, [](Output each) { return each > Output::response; }) ||
      std::ranges::all_of(request.outputs, [](Output each) { return each == Output::response; })) {
    return std::nullopt;
  }
  const Solution& solution = *request.solutions->find(0);
  const auto columns = columns_of_slopes(*rows, *solution.design);
  if (!columns || (solution.sandwich && asks_for(request, Output::error_variance)))
    return std::nullopt;
  std::optional<SparseVariances> variances;
  if (asks_for(request, Output::variance)) {
    const ExplicitInverse* inverse = inverse_for(*solution.design, rows->block);
    if (inverse == nullptr) return std::nullopt;
    variances.emplace(*solution.design, *inverse, rows->block, *columns);
  }
  std::vector<double> response(batch.rows);
  if (asks_for(request, Output::residual) || asks_for(request, Output::response)) {
    const Index j = solution.design->arrangement->dense_columns[solution.position()];
    if (j <= 0 || j >= request.plan.width()) return std::nullopt;
    read_numbers(rows->column(j), 0, batch.rows, response.data());
  }
  const std::vector<double> faults = faults_of_others(*rows);
  SparsePredictor predictor(solution, rows->block, *columns, request);
  std::vector<RowRange> left;
  for (Index row = 0; row < batch.rows; ++row) {
    const DoubleDouble fit = predictor.fit(row);
    const double variance = variances ? (*variances)(row) : NAN;
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      arrays[i][row] = value_of(request.outputs[i], solution, fit, response[row], variance);
    }
    if (std::isfinite(fit.high + faults[row]) && predictor.is_determined(row)) continue;
    if (left.empty() || row >= left.back().end + least_gap) left.push_back({row, row});
    left.back().end = row + 1;
  }
  return left;
}

}  // namespace gramfit
