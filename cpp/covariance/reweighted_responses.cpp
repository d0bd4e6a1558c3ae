#include "covariance/reweighted_responses.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "accumulate/conditioning.hpp"
#include "accumulate/response_strips.hpp"
#include "covariance/reweighting.hpp"
#include "covariance/score_columns.hpp"
#include "kernels/combine.hpp"
#include "predict/predictor.hpp"

namespace gramfit {
namespace {

// With more, a tile of their pairs outgrows the cache.
constexpr Index most_predictors = 32;

// Beyond this, the sums would fail the test of conditioning.
constexpr double most_condition = 140;

constexpr Index strip_rows = ResponseStrips::tile_length;
static_assert(strip_rows % combined_rows == 0);
using TileColumn = std::array<double, strip_rows>;

const Solution& solution_of(const FittedPass& pass, Index response) {
  return *pass.fits[response]->find(0);
}

// out = Σ coefficients[j] · predictors[j]
void combine(const double* coefficients, Index count, const Panel& predictors, Index rows,
             TileColumn& out) {
  const auto coefficient = [coefficients](Index j) { return DoubleDouble{coefficients[j]}; };
  gramfit::combine<Vector>(count, coefficient, predictors[0], predictors.stride(), 0, rows,
                           out.data());
}

// Predictors are √w·[1, x − origin], and so are responses.
class Products {
 public:
  Products(const FittedPass& pass, int power)
      : leading(pass.plan.dense_shape.height()),
        pair_count(leading * (leading + 1) / 2),
        shift(pass.plan.width()),
        reweighting_{power, pass.plan.frequency_weights, 1},
        coefficients_(pass.plan.response_count, leading),
        pairs_(strip_rows, pair_count) {
    const Design& design = *solution_of(pass, 0).design;
    const TermColumns& numbers = design.arrangement->numbers();
    SparseRows basis(leading);  // what each predictor stands for in the design
    if (design.layout->intercept) basis[0].push_back({0, {1}});
    for (const Index slope : numbers.positions) {
      const Index column = design.arrangement->slope_columns[slope];
      shift[design.arrangement->dense_columns[slope]] = design.origin[slope];
      basis[design.arrangement->dense_columns[slope]].push_back({column, {1}});
      basis[0].push_back({column, {design.origin[slope]}});
    }
    if (power > 0) set_whitening(design.whiten(basis, {}).dense);
    for (Index i = 0; i < pass.plan.response_count; ++i) {
      const Solution& solution = solution_of(pass, i);
      shift[leading + i] = solution.design->origin[solution.position()];
      scales_.push_back(residual_scale(solution));
      if (!solution.effects.empty()) coefficients_[i][0] = solution.effects[0].high;
      for (const Index slope : numbers.positions)
        coefficients_[i][design.arrangement->dense_columns[slope]] = solution.slopes[0].high[slope];
    }
  }

  const Panel& pair_up(const Panel& predictors, Index rows) {
    const Index padded = round_up(rows, row_padding);
    const TileColumn factors = find_factors(predictors, padded);
    for (Index a = 0, pair = 0; a < leading; ++a) {
      for (Index b = a; b < leading; ++b, ++pair) {
        for (Index row = 0; row < padded; row += lanes) {
          store(pairs_[pair] + row,
                load(predictors[a] + row) * load(&factors[row]) * load(predictors[b] + row));
        }
      }
    }
    return pairs_;
  }

  void square_residuals(const Panel& predictors, Index first, const Panel& strip,
                        Index rows) const {
    alignas(Vector) TileColumn fits;
    for (Index j = 0; j < std::min(strip_width, coefficients_.rows - first); ++j) {
      combine(coefficients_[first + j], leading, predictors, rows, fits);
      const double scale = scales_[first + j];
      double* values = strip[j];
      for (Index row = 0; row < rows; row += lanes) {
        const Vector residuals = (load(values + row) - load(&fits[row])) * scale;
        store(values + row, residuals * residuals);
      }
    }
  }

  Index leading;
  Index pair_count;
  std::vector<double> shift;
  bool met_high_leverage = false;

 private:
  void set_whitening(const Matrix& whitened) {
    whitening_ = Matrix(whitened.columns, leading);
    for (Index a = 0; a < leading; ++a) {
      for (Index k = 0; k < whitened.columns; ++k) whitening_[k][a] = whitened[a][k];
    }
  }

  // A pair times a squared residual holds the weight twice, and a frequency must count once.
  TileColumn find_factors(const Panel& predictors, Index rows) {
    TileColumn factors{};
    TileColumn leverages{};
    for (Index k = 0; k < whitening_.rows; ++k) {
      combine(whitening_[k], leading, predictors, rows, factors);
      for (Index row = 0; row < rows; ++row) leverages[row] += factors[row] * factors[row];
    }
    for (Index row = 0; row < rows; ++row) {
      const double weight = predictors[0][row] * predictors[0][row];
      factors[row] = reweighting_.has_frequencies && weight > 0 ? 1 / weight : 1;
      if (!reweighting_.needs_leverages()) continue;
      factors[row] *= reweighting_.for_leverage(1, leverages[row] * factors[row]);
      met_high_leverage |= factors[row] == 0;
    }
    return factors;
  }

  Reweighting reweighting_;
  Matrix coefficients_;  // of the predictors, for each response
  std::vector<double> scales_;
  Matrix whitening_;  // empty unless leverages are needed
  Panel pairs_;
};

}  // namespace

bool can_reweight_together(const FittedPass& pass) {
  const Plan& plan = pass.plan;
  const Index leading = plan.dense_shape.height();
  if (plan.stratified() || !plan.dense_shape.has_diagonal() || leading > most_predictors ||
      plan.factor_count > 0 || pass.is_sparse || std::ssize(pass.fits) != plan.response_count)
    return false;
  for (Index i = 0; i < plan.response_count; ++i) {
    const Solution& solution = solution_of(pass, i);
    const Arrangement& arrangement = *solution.design->arrangement;
    if (solution.working || arrangement.dense_columns[solution.position()] != leading + i)
      return false;
  }
  const Design& design = *solution_of(pass, 0).design;
  return design.rank == design.layout->width && design.condition() <= most_condition;
}

std::vector<std::optional<Moments>> reweight_together(const FittedPass& pass, const Plan& summed,
                                                      int power, const Segment& segment, Job& job) {
  std::vector<std::optional<Moments>> result(pass.fits.size());
  Products products(pass, power);
  ResponseStrips strips(pass.plan, segment.reader, products.pair_count, job);
  const ResponseStrips::Left left = std::bind_front(&Products::pair_up, &products);
  const ResponseStrips::Change change = std::bind_front(&Products::square_residuals, &products);
  for (Index done = 0; done < segment.rows; done += strip_rows) {
    strips.add(segment.first + done, std::min(strip_rows, segment.rows - done),
               products.shift.data(), left, change);
    if (products.met_high_leverage) return result;
  }
  for (Index i = 0; i < std::ssize(result); ++i) {
    Moments moments(summed);
    std::copy_n(products.shift.begin(), products.leading, moments.shift());
    for (Index a = 0, pair = 0; a < products.leading; ++a) {
      const DoubleDoubleRow row = summed.dense_shape.row(moments.dense(), a);
      for (Index b = a; b < products.leading; ++b) row.set(b, strips.products.at(pair++, i));
    }
    moments.centred_weight = moments.weight();
    moments.totals = {moments.weight() == 0 ? 0 : strips.totals.rows, moments.weight()};
    if (residuals_cancel(solution_of(pass, i))) continue;
    if (moments.weight() == 0 || is_well_conditioned(moments, nullptr, {}, job))
      result[i] = std::move(moments);
  }
  return result;
}

}  // namespace gramfit
