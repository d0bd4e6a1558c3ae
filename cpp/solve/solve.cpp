#include <algorithm>
#include <cmath>

#include "absorb/absorption.hpp"
#include "accumulate/range.hpp"
#include "design/memory_limit.hpp"
#include "run/ranges.hpp"
#include "solve/cell_levels.hpp"
#include "solve/cross_products.hpp"
#include "solve/nesting.hpp"
#include "solve/normal_equations.hpp"
#include "solve/root.hpp"

namespace gramfit {
namespace {

// Up to this many columns, we can afford to drop just the redundant ones that R would.
constexpr Index most_columns_in_order = 1500;

void check(const Sums& sums, const Moments& moments, const Layout& layout) {
  layout.check(sums.plan(), sums.levels);
  for (const Index column : layout.plain.blocks.back().columns) {
    if (column <= 0 || column >= sums.plan().width()) throw DataError("the sums lack a response");
  }
  if (moments.totals.rows == 0) throw DataError("there are no rows to fit");
  refuse_underflow(moments, 0);
  for (const Index column : layout.plain.dense_columns) refuse_underflow(moments, column);
}

void refuse_width(const Arrangement& arrangement) {
  if (arrangement.slope_count() <= limits::design_columns) return;
  throw DataError("the model has " + std::to_string(arrangement.slope_count()) +
                  " coefficients to solve for at once, and the limit is " +
                  std::to_string(limits::design_columns) +
                  ". Use fewer terms, or merge rare levels.");
}

// Fills `columns`, and gives each one's share of the threshold for redundancy.
std::vector<double> measure(const CrossProducts& products, const Arrangement& arrangement,
                            const Sums& sums, const Moments& moments,
                            const std::vector<double>& origin, bool intercept,
                            std::vector<Design::Column>& columns) {
  const DoubleDouble weight = products.level_weights.empty()
                                  ? moments.at(0, 0)
                                  : total_weight(arrangement, products.level_weights);
  std::vector<double> tolerances(products.size);
  columns.resize(products.size);
  DoubleDoubleMatrix totals(1, products.size);
  for (Index level = 0; level < arrangement.level_count(); ++level) {
    if (arrangement.is_indicator(level))
      add_scaled(totals[0], {1}, products.level_sums[level], 0, products.size);
  }
  for (Index j = 0; j < products.size; ++j) {
    DoubleDouble sum = totals[0][j];
    const DoubleDouble squares = products.gram[j][j];
    const double raw = squares.high + (origin[j] * ((2 * sum.high) + (origin[j] * weight.high)));
    const double spread = intercept ? (squares - (sum * (sum / weight))).high : raw;
    columns[j] = {products.norms[j], std::max(spread, 0.0)};
    const bool is_slope = j < arrangement.slope_count();
    const double resolution = is_slope ? sums.resolution[arrangement.dense_columns[j]] : 0;
    tolerances[j] = (resolution * std::sqrt(std::abs(raw))) + (rounding_noise * columns[j].norm);
  }
  return tolerances;
}

// A penalty is a made-up row for each column, with a response of 0.
void penalize(CrossProducts& products, const Design& design, std::span<const double> penalty,
              std::vector<double>& tolerances) {
  for (Index j = 0; j < design.slope_count(); ++j) {
    const double amount = penalty[design.arrangement->slope_columns[j]];
    products.gram[j].add(j, {amount});
    if (amount > 0) tolerances[j] = rounding_noise * design.columns[j].norm;
  }
  if (!design.layout->intercept || penalty[0] == 0) return;
  DoubleDoubleMatrix row(1, products.size);
  std::ranges::transform(design.origin, row[0].high, std::negate());
  products.level_weights[0] = products.level_weights[0] + DoubleDouble{penalty[0]};
  add_scaled(products.level_sums[0], {penalty[0]}, row[0], 0, products.size);
  for (Index j = 0; j < products.size; ++j) {
    products.gram.add_to_row(j, row[0][j] * DoubleDouble{penalty[0]}, row[0]);
  }
}

// Gives the centred cross-products, and their tolerances. Absorbed effects stand in for an
// intercept.
DoubleDoubleSymmetric centre(Design& design, const Sums& sums, const Moments& moments,
                             std::span<const double> penalty, std::vector<double>& tolerances,
                             const Schedule& schedule) {
  const Arrangement& arrangement = *design.arrangement;
  refuse_width(arrangement);
  refuse_excess_memory(4 * arrangement.level_count() * arrangement.size(),
                       {{arrangement.level_count(), "levels of the largest factor"},
                        {arrangement.size(), "other coefficients and responses"}});
  const auto absorbed = design.layout->intercept ? nullptr : absorbed_of(sums, moments);
  design.origin = choose_origin(moments, arrangement, absorbed != nullptr);
  CrossProducts products(moments, arrangement, design.origin, sums.resolution);
  tolerances = measure(products, arrangement, sums, moments, design.origin,
                       design.layout->intercept, design.columns);
  if (absorbed) absorb(design, absorbed, moments, products.gram, schedule);
  if (!penalty.empty()) penalize(products, design, penalty, tolerances);
  design.means = products.centre(schedule);
  design.pass_to_slopes(products.nested_tolerances, tolerances);
  design.level_weights = std::move(products.level_weights);
  design.blocks = std::move(products.blocks);
  design.nested_columns = std::move(products.nested_columns);
  return std::move(products.gram);
}

// Gives the centred cross-products.
DoubleDoubleSymmetric factor(Design& design, const Sums& sums, const Moments& moments,
                             std::span<const double> penalty, const Schedule& schedule,
                             bool may_round, const Adjust& adjust) {
  std::vector<double> tolerances;
  DoubleDoubleSymmetric gram = centre(design, sums, moments, penalty, tolerances, schedule);
  if (adjust) adjust(design, gram, tolerances);
  design.factorization = Factorization(gram, std::span(tolerances).first(design.slope_count()),
                                       schedule, nullptr, may_round);
  design.rank = design.level_count();
  for (Index j = 0; j < design.slope_count(); ++j) {
    design.rank += design.factorization.keeps(j) ? 1 : 0;
  }
  return gram;
}

// Absorbing a factor puts it first. If an earlier column then proves redundant, R would have kept
// that column and dropped a level.
bool absorption_stands(const Design& design, const Arrangement& absorbing) {
  const auto is_empty = [](DoubleDouble weight) { return !(weight.high > 0); };
  if (std::ranges::any_of(design.level_weights, is_empty)) return false;
  if (design.layout->must_absorb) return true;
  const Arrangement& arrangement = *design.arrangement;
  for (Index j = 0; j < design.slope_count(); ++j) {
    if (design.factorization.keeps(j) || design.layout->width > most_columns_in_order) continue;
    if (arrangement.slope_columns[j] < absorbing.level_columns.back()) return false;
  }
  return true;
}

// The slopes that remain once the largest factor and its nested columns are levels.
Index slopes_by_level(const Layout& layout) {
  if (!layout.absorbing) return layout.plain.slope_count();
  const auto nested = Nesting(*layout.absorbing).arrangement();
  return (nested ? *nested : *layout.absorbing).slope_count();
}

DoubleDouble total_squares(const Moments& moments, Index column, bool centred) {
  const DoubleDouble sum = moments.at(0, column);
  if (centred) return moments.at(column, column) - (sum * (sum / moments.at(0, 0)));
  const DoubleDouble shift{moments.shift()[column]};
  return moments.at(column, column) + (shift * (sum + sum + (shift * moments.at(0, 0))));
}

// The effect that leaves a level's residuals a mean of 0.
DoubleDouble best_effect(const Solution& solution, Index level) {
  const ConstDoubleDoubleRow means = solution.design->means[level];
  return means[solution.position()] -
         dot(solution.slopes[0], means, solution.design->slope_count());
}

// Sets the sums of squares from the error's, which may be only rounding.
void set_squares(Solution& solution, DoubleDouble sse, const Moments& moments,
                 bool is_least_squares) {
  const Design& design = *solution.design;
  const Index position = solution.position();
  solution.term_size = design.columns[position].norm;
  for (Index j = 0; j < design.slope_count(); ++j) {
    solution.term_size += std::abs(solution.slopes[0].high[j]) * design.columns[j].norm;
  }
  for (Index level = 0; level < std::ssize(design.nested_columns); ++level) {
    solution.term_size +=
        std::abs(solution.effects[level].high) * design.nested_columns[level].norm;
  }
  if (!std::isfinite(sse.high + solution.term_size)) {
    throw DataError(
        "the coefficients lie outside the range of float64. Change the columns' units.");
  }
  if (sse.high < 0 || std::sqrt(sse.high) <= rounding_noise * solution.term_size) sse = {};
  const bool intercept = design.layout->intercept;
  const Absorption* absorption = design.absorption.get();
  const DoubleDouble sst =
      absorption != nullptr
          ? absorption->total_squares[solution.response]
          : total_squares(moments, design.arrangement->dense_columns[position], intercept);
  const bool explains_nothing =
      is_least_squares && absorption == nullptr && design.rank == (intercept ? 1 : 0);
  solution.sst = std::max(sst.high, 0.0);
  solution.sse = explains_nothing ? solution.sst : sse.high;
  solution.ssr = explains_nothing ? 0 : (sst - sse).high;
  if (is_least_squares) solution.ssr = std::max(solution.ssr, 0.0);
  solution.parameters = static_cast<double>(design.rank);
  solution.has_errors = is_least_squares;
  if (absorption == nullptr) return;
  solution.parameters += static_cast<double>(absorption->counts.parameters);
  solution.nested_parameters = static_cast<double>(absorption->counts.nested_parameters);
}

std::shared_ptr<Design> new_design(const Sums& sums, const Moments& moments,
                                   const std::shared_ptr<const Layout>& layout) {
  auto design = std::make_shared<Design>();
  const Plan& plan = moments.plan();
  const auto rows = static_cast<double>(moments.totals.rows);
  design->layout = layout;
  design->threads = sums.threads;
  design->arrangement = &layout->plain;
  design->observations = moments.totals.observations(plan.frequency_weights && plan.weight != none);
  design->mean_weight = moments.weight() / rows;
  return design;
}

void complete(Solution& solution, const NormalEquations& equations, const Moments& moments,
              std::span<const double> penalty) {
  const Design& design = *solution.design;
  solution.slopes = equations.start(solution.position());
  DoubleDouble sse = equations.solve(design.factorization, solution.slopes, solution.position());
  const ConstDoubleDoubleRow slopes = std::as_const(solution.slopes)[0];
  for (Index level = 0; level < design.level_count(); ++level) {
    solution.effects.push_back(best_effect(solution, level));
  }
  for (Index j = 0; !penalty.empty() && j < design.slope_count(); ++j) {
    sse =
        sse - (slopes[j] * DoubleDouble{penalty[design.arrangement->slope_columns[j]]} * slopes[j]);
  }
  if (!penalty.empty() && design.layout->intercept) {
    const DoubleDouble constant = solution.effects[0] + origin_effect(solution);
    sse = sse - (constant * DoubleDouble{penalty[0]} * constant);
  }
  set_squares(solution, sse, moments, penalty.empty());
}

Root find_root(const Sums& sums, const Moments& moments, const Layout& layout, bool may_reorder,
               const Schedule& schedule) {
  check(sums, moments, layout);
  const auto design = new_design(sums, moments, {std::shared_ptr<void>(), &layout});
  std::vector<double> tolerances;
  const DoubleDoubleSymmetric gram = centre(*design, sums, moments, {}, tolerances, schedule);
  std::vector<double> norms(gram.size());
  std::ranges::transform(design->columns, norms.begin(), &Design::Column::norm);
  Root result{may_reorder ? stable_root(gram, design->slope_count(), norms, schedule)
                          : triangular_root(gram, norms, schedule),
              design->origin, std::vector<double>(gram.size())};
  for (Index j = 0; layout.intercept && j < gram.size(); ++j) {
    const DoubleDouble mean = DoubleDouble{result.means[j]} + design->means[0][j];
    result.means[j] = mean.high;
    result.mean_remainders[j] = mean.low;
  }
  if (!std::ranges::all_of(result.upper.values,
                           [](double value) { return std::isfinite(value); })) {
    throw DataError("the sums are damaged: no rows could have given them");
  }
  return result;
}

}  // namespace

Solution solution_at(const Sums& sums, Index group, const std::shared_ptr<const Layout>& layout,
                     Index response, std::span<const DoubleDouble> coefficients) {
  std::optional<Moments> merged;
  const Moments& moments = sums.total(group, merged);
  check(sums, moments, *layout);
  const auto design = new_design(sums, moments, layout);
  std::vector<double> tolerances;
  const DoubleDoubleSymmetric gram = centre(*design, sums, moments, {}, tolerances, {});
  if (response < 0 || design->slope_count() + response >= gram.size())
    throw DataError("the sums lack a response");
  design->rank = layout->width;
  Solution solution;
  solution.design = design;
  solution.response = response;
  const NormalEquations equations(gram, design->slope_count());
  solution.slopes = equations.start(solution.position());
  solution.effects.resize(design->level_count());
  solution.adopt(coefficients);
  DoubleDouble sse = equations.squares(solution.slopes, solution.position());
  for (Index level = 0; level < design->level_count(); ++level) {
    const DoubleDouble gap = solution.effects[level] - best_effect(solution, level);
    sse = sse + (design->level_weights[level] * gap * gap);
  }
  set_squares(solution, sse, moments, false);
  return solution;
}

std::vector<Solution> solve(const Sums& sums, Index group,
                            const std::shared_ptr<const Layout>& layout,
                            std::span<const double> penalty, const Schedule& schedule,
                            bool may_round, const Adjust& adjust) {
  std::optional<Moments> merged;
  const Moments& moments = sums.total(group, merged);
  check(sums, moments, *layout);
  const auto is_usable = [](double amount) { return amount >= 0 && amount < 1e250; };
  if (!penalty.empty() &&
      (std::ssize(penalty) != layout->width || !std::ranges::all_of(penalty, is_usable))) {
    throw DataError("a penalty must lie between 0 and 1e250 for each coefficient");
  }
  if (std::ranges::count(penalty, 0.0) == std::ssize(penalty)) penalty = {};
  std::shared_ptr<Design> design;
  DoubleDoubleSymmetric gram(0);
  const auto factor_as = [&](const Arrangement& arrangement,
                             const std::shared_ptr<const Arrangement>& nested) {
    design = new_design(sums, moments, layout);
    design->nested = nested;
    design->arrangement = nested ? nested.get() : &arrangement;
    gram = factor(*design, sums, moments, penalty, schedule, may_round, adjust);
  };
  const auto factors_by_cell = [&] {
    if (adjust || layout->must_absorb || layout->endogenous > 0) return false;
    const auto cells = arrange_by_cell(*layout, moments);
    if (!cells || cells->slope_count() >= slopes_by_level(*layout)) return false;
    factor_as(*cells, cells);
    return cells_stand(*design);
  };
  const auto factors_by_level = [&] {
    if (!layout->absorbing) return false;
    Nesting nesting(*layout->absorbing);
    factor_as(*layout->absorbing, adjust ? nullptr : nesting.arrangement());
    while (nesting.revise(*design)) factor_as(*layout->absorbing, nesting.arrangement());
    return absorption_stands(*design, *layout->absorbing);
  };
  const bool may_absorb = penalty.empty() && sums.absorbed.empty();
  if (!may_absorb || !(factors_by_cell() || factors_by_level())) factor_as(layout->plain, nullptr);
  const NormalEquations equations(gram, design->slope_count());
  std::vector<Solution> solutions(design->arrangement->size() - design->slope_count());
  run_ranges(std::ssize(solutions), schedule, [&](Index first, Index last) {
    for (Index response = first; response < last; ++response) {
      solutions[response].design = design;
      solutions[response].response = response;
      complete(solutions[response], equations, moments, penalty);
    }
  });
  return solutions;
}

Root root(const Sums& sums, const Layout& layout, const Schedule& schedule) {
  std::optional<Moments> merged;
  return find_root(sums, sums.total(none, merged), layout, false, schedule);
}

Root stable_root(const Sums& sums, const Moments& moments, const Layout& layout,
                 const Schedule& schedule) {
  return find_root(sums, moments, layout, true, schedule);
}

}  // namespace gramfit
