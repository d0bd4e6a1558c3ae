#include "covariance/heteroskedastic.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>

#include "covariance/group_scores.hpp"
#include "predict/residual_reader.hpp"
#include "solve/cross_products.hpp"

namespace gramfit {
namespace {

// A pass knows a leverage to 11 digits, so 1 − leverage keeps 8 while it is above this.
constexpr double least_freedom = 1e-3;

// Residuals are divided by this before they are squared, which keeps the sums in range.
// It is 0 for an exact fit.
double residual_unit(const Solution& solution) {
  const double unit = std::sqrt(solution.sse) * std::sqrt(solution.design->mean_weight);
  return unit == 0 ? 0 : std::ldexp(1.0, std::ilogb(unit));
}

class ReweightedRows final : public ResidualReader {
 public:
  using SetAside = std::function<void(SparseRow, DoubleDouble, double)>;

  ReweightedRows(const Plan& plan, const Solution& solution, const Segment& segment,
                 const Labels& labels, int power, SetAside set_aside)
      : ResidualReader(plan, solution, segment, labels),
        power_(power),
        scale_(solution.sse == 0 ? 0 : 1 / residual_unit(solution)),
        set_aside_(std::move(set_aside)) {}

 protected:
  void rewrite(Index first, Tile& tile, double* weights, double* factors) override {
    const double* residuals = predictor.residuals();
    for (Index row = 0; row < tile.rows; ++row) {
      const double scaled = residuals[row] * scale_;
      factors[row] = precision(weights[row]) * scaled * scaled;
    }
    if (power_ > 0 && scale_ != 0) divide_by_freedom(first, tile, weights, factors);
    for (Index row = 0; row < tile.rows; ++row) {
      weights[row] = weights[row] == 0 ? 0 : weights[row] * factors[row];
    }
  }

 private:
  void divide_by_freedom(Index first, const Tile& tile, const double* weights, double* factors) {
    const double* variances = predictor.variance();
    for (Index row = 0; row < tile.rows; ++row) {
      const double freedom = 1 - (precision(weights[row]) * variances[row]);
      if (freedom > least_freedom) {
        factors[row] /= power_ == 1 ? freedom : freedom * freedom;
        continue;
      }
      factors[row] = 0;
      // A tile may be read several times.
      if (weights[row] == 0 || !rows_set_aside_.insert(first + row).second) continue;
      SparseRow design;
      predictor.for_each_entry(
          row, [&](Index column, DoubleDouble value) { design.push_back({column, value}); });
      set_aside_(std::move(design), dense_value(tile, response_column, row), weights[row]);
    }
  }

  int power_;
  double scale_;
  SetAside set_aside_;
  std::set<Index> rows_set_aside_;
};

// An order that does not depend on which thread came first.
bool comes_before(const HighLeverageRow& a, const HighLeverageRow& b) {
  const auto head = [](const HighLeverageRow& row) {
    return std::tuple(row.group, row.response.high, row.weight);
  };
  const auto key = [](const Entry& entry) { return std::pair(entry.column, entry.value.high); };
  if (head(a) != head(b)) return head(a) < head(b);
  return std::ranges::lexicographical_compare(a.design, b.design, {}, key, key);
}

// Rows whose cross-products are those of the reweighted design: each level's mean, and then the
// root of what lies within the levels.
SparseRows root_of(const Design& design, const Moments& reweighted, const Schedule& schedule) {
  SparseRows rows;
  if (reweighted.totals.rows == 0) return rows;
  CrossProducts products(reweighted, *design.arrangement, design.origin);
  const DoubleDoubleMatrix means = products.means();
  products.centre(means, schedule);
  DoubleDoubleMatrix slopes(1, products.size);
  for (Index level = 0; level < design.level_count(); ++level) {
    const DoubleDouble share{std::sqrt(products.level_weights[level].high)};
    if (!(share.high > 0)) continue;
    slopes.set_zero();
    add_scaled(slopes[0], share, means[level], 0, products.size);
    add_scaled(slopes[0], -share, design.means[level], 0, products.size);
    rows.push_back(design.uncentre({{level, share}}, slopes[0]));
  }
  Factorization::for_each_row_of_root(
      products.gram, products.norms, schedule, [&](DoubleDoubleRow row) {
        if (SparseRow kept = design.uncentre({}, row); !kept.empty())
          rows.push_back(std::move(kept));
      });
  return rows;
}

// 1 − leverage, or 0 if even double-double sums cannot tell it from 0.
double freedom_of(const Design& design, const SparseRow& row, double precision) {
  SparseRow shares;
  DoubleDoubleMatrix scratch(2, design.slope_count());
  design.centre(row, shares, scratch[0]);
  design.factorization.add_solution(scratch[0], scratch[1]);
  DoubleDouble variance = dot(scratch[0], scratch[1], design.slope_count());
  for (const auto& [level, share] : shares) {
    variance = variance + (share * share / design.level_weights[level]);
  }
  double terms = 0;
  for (Index j = 0; j < design.slope_count(); ++j) {
    terms += std::abs(scratch[1].high[j]) * design.columns[j].norm;
  }
  const double error = rounding_noise * (1 + (std::sqrt(precision) * terms));
  const double freedom = (DoubleDouble{1} - (DoubleDouble{precision} * variance)).high;
  return freedom > 64 * error * error ? freedom : 0;
}

void add_high_leverage(Scores& scores, const Solution& exact, std::span<const HighLeverageRow> rows,
                       bool has_frequencies, int power) {
  const std::vector<DoubleDouble> coefficients = exact.coefficients();
  for (const HighLeverageRow& row : rows) {
    const double precision = has_frequencies ? 1 : row.weight;
    const double freedom = freedom_of(*exact.design, row.design, precision);
    if (freedom == 0) {
      scores.undetermined.push_back(row.design);
      continue;
    }
    DoubleDouble residual = row.response;
    for (const auto& [column, value] : row.design) {
      if (!std::isnan(coefficients[column].high))
        residual = residual - (coefficients[column] * value);
    }
    const DoubleDouble factor{std::sqrt(row.weight) * std::sqrt(precision) * residual.high /
                              (power == 1 ? std::sqrt(freedom) : freedom)};
    for (Entry& entry : scores.rows.emplace_back(row.design)) entry.value = entry.value * factor;
    scores.is_reduced = false;
  }
}

}  // namespace

ReweightedSums sum_reweighted(const std::shared_ptr<const Plan>& plan, Source& source,
                              const Schedule& schedule, const Solutions& solutions, int power) {
  std::vector<HighLeverageRow> set_aside;
  std::mutex mutex;
  PassOptions options;
  options.rewrite =
      for_each_solution(solutions, [&](Index group, const Segment& segment, const Labels& labels) {
        return std::make_unique<ReweightedRows>(
            *plan, *solutions.find(group), segment, labels, power,
            [&, group](SparseRow design, DoubleDouble response, double weight) {
              const std::scoped_lock lock(mutex);
              set_aside.push_back({group, std::move(design), response, weight});
            });
      });
  Sums sums = accumulate(plan, source, schedule, options);
  return {std::move(sums), std::move(set_aside)};
}

GroupScores heteroskedastic_scores(const Solutions& solutions, const Sums& reweighted,
                                   std::vector<HighLeverageRow> set_aside, const Sums* exact,
                                   int power, bool corrected, const Schedule& schedule) {
  std::ranges::sort(set_aside, comes_before);
  if (!set_aside.empty() && exact == nullptr) throw DataError("high leverages need exact sums");
  return score_each_group(
      solutions, schedule, [&](Index group, const Solution& solution, const Schedule& inner) {
        const Design& design = *solution.design;
        Scores scores{{}, {}, 0, true};
        if (solution.sse == 0 || solution.df_resid() == 0) return std::make_shared<Scores>(scores);
        const Sums sums = solutions.aligned(reweighted, group);
        std::optional<Moments> merged;
        scores.rows = root_of(design, sums.total(none, merged), inner);
        scale(scores.rows, residual_unit(solution));
        const auto own = std::ranges::equal_range(set_aside, group, {}, &HighLeverageRow::group);
        if (!own.empty()) {
          const auto precise =
              solve(solutions.aligned(*exact, group), none, design.layout, {}, inner, false);
          add_high_leverage(scores, precise.at(solution.response), own,
                            sums.plan().frequency_weights, power);
        }
        if (corrected) scale(scores.rows, std::sqrt(design.observations / solution.df_resid()));
        if (design.rank <= most_rank_reduced_at_once) scores = reduced(design, scores, inner);
        return std::make_shared<Scores>(std::move(scores));
      });
}

}  // namespace gramfit
