#include "absorb/absorption.hpp"

#include <algorithm>
#include <cmath>

#include "run/ranges.hpp"
#include "solve/consistency.hpp"

namespace gramfit {
namespace {

// Σ w·(x − origin) over a level's rows.
DoubleDouble sum_from(ConstDoubleDoubleRow sums, Index dense_column, double origin) {
  return sums[dense_column] - loose_product(sums[0], {origin});
}

// The block's offset for each level of `cells`, which crosses the plan's factors `slots`.
std::vector<Index> offsets_of_cells(const TermColumns& block, const CrossedLevels& cells,
                                    const std::vector<Index>& slots, const Layout& layout) {
  std::vector<LevelCodes> codes;
  for (const Index factor : block.factors) {
    const Index column = std::ranges::find(slots, factor) - slots.begin();
    const LevelCodes known = layout.labels->at(factor).find_each(cells.columns()[column].labels());
    require_consistent(std::ranges::count(known, -1) == 0);
    for (std::int32_t& code : codes.emplace_back(cells.codes_in(column))) code = known[code];
  }
  std::vector<Index> offsets(cells.size());
  for (Index cell = 0; cell < cells.size(); ++cell) {
    offsets[cell] = block.offset([&](std::size_t j) { return codes[j][cell]; });
  }
  return offsets;
}

void add_factor_term(const TermColumns& block, const Layout& layout, const AbsorbedSums& sums,
                     const PairTables& tables, std::vector<DoubleDoubleMatrix>& level_sums) {
  const AbsorbedShape& shape = sums.shape;
  const auto slots = std::find_if(
      shape.factors.begin() + shape.absorbed_count, shape.factors.end(),
      [&](const auto& each) { return std::ranges::is_permutation(each, block.factors); });
  require_consistent(slots != shape.factors.end() && layout.labels != nullptr);
  const Index own = slots - shape.factors.begin();
  const std::vector<Index> offsets = offsets_of_cells(block, sums.levels[own], *slots, layout);
  for (Index factor = 0; factor < shape.absorbed_count; ++factor) {
    const Index pairing = shape.pairing_of(factor, own);
    const PairTable& table = *tables[pairing];
    for (std::size_t i = 0; i < block.columns.size(); ++i) {
      const Index place = shape.place_of(pairing, block.columns[i]);
      table.for_each([&](Index level, Index cell, Index pair) {
        if (table.major == own) std::swap(level, cell);
        if (offsets[cell] == none) return;
        level_sums[factor][level].add(offsets[cell] + block.positions[i], table.value(pair, place));
      });
    }
  }
}

// DᵀWZ by factor, for the design's slopes and responses.
std::vector<DoubleDoubleMatrix> sum_by_level(const Design& design, const AbsorbedSums& sums,
                                             const PairTables& tables) {
  const Arrangement& arrangement = *design.arrangement;
  Index levels = 0;
  for (Index factor = 0; factor < sums.shape.absorbed_count; ++factor) {
    refuse_level_values(levels += sums.levels[factor].size(), arrangement.size());
  }
  std::vector<Index> plain = arrangement.numbers().positions;
  std::ranges::copy(arrangement.blocks.back().positions, std::back_inserter(plain));
  std::vector<DoubleDoubleMatrix> result;
  for (Index factor = 0; factor < sums.shape.absorbed_count; ++factor) {
    DoubleDoubleMatrix& own = result.emplace_back(sums.levels[factor].size(), arrangement.size());
    for (Index level = 0; level < own.rows(); ++level) {
      const ConstDoubleDoubleRow given = sums.sums_of(factor, level);
      for (const Index j : plain) {
        own[level].set(j, sum_from(given, arrangement.dense_columns[j], design.origin[j]));
      }
    }
  }
  for (const TermColumns& block : arrangement.blocks) {
    if (!block.factors.empty()) add_factor_term(block, *design.layout, sums, tables, result);
  }
  return result;
}

// Each singleton's w·(x − origin).
std::vector<DoubleDouble> values_of(const Singletons& singletons, const AbsorbedSums& sums,
                                    Index dense_column, double origin) {
  if (singletons.size() == 0) return {};
  auto by_level = for_each_level(sums, [&](Index factor, Index level) {
    return sum_from(sums.sums_of(factor, level), dense_column, origin);
  });
  return singletons.remove(by_level);
}

DoubleDouble total_squares(const Moments& moments, Index column,
                           std::span<const DoubleDouble> singleton_weights,
                           std::span<const DoubleDouble> singleton_values) {
  DoubleDouble weight = moments.at(0, 0);
  DoubleDouble sum = moments.at(0, column);
  DoubleDouble squares = moments.at(column, column);
  for (std::size_t row = 0; row < singleton_weights.size(); ++row) {
    weight = weight - singleton_weights[row];
    sum = sum - singleton_values[row];
    squares = squares - (singleton_values[row] * (singleton_values[row] / singleton_weights[row]));
  }
  const DoubleDouble total = squares - (sum * (sum / weight));
  const double noise = rounding_noise * rounding_noise * moments.at(column, column).high;
  return total.high > noise ? total : DoubleDouble{};
}

}  // namespace

void absorb(Design& design, const std::shared_ptr<const AbsorbedSums>& sums, const Moments& moments,
            DoubleDoubleSymmetric& gram, const Schedule& schedule) {
  require_consistent(design.level_count() == 0);
  const Plan& plan = moments.plan();
  const PairTables tables = sums->sorted_pairs(schedule);
  Singletons singletons(*sums, tables, plan.frequency_weights && plan.weight != none);
  if (singletons.size() >= moments.totals.rows) {
    throw DataError(
        "no rows are left to fit: each is a singleton, which its absorbed effects fit exactly. "
        "Absorb fewer or coarser factors.");
  }
  const std::vector<DoubleDouble> weights = values_of(singletons, *sums, 0, 0);
  double log_weight = 0;
  for (const DoubleDouble weight : weights) log_weight += std::log(weight.high);
  std::vector<DoubleDouble> totals;
  for (const Index column : design.arrangement->blocks.back().columns) {
    totals.push_back(total_squares(moments, column, weights,
                                   values_of(singletons, *sums, column, moments.shift()[column])));
  }
  std::vector<double> norms(design.columns.size());
  std::ranges::transform(design.columns, norms.begin(), &Design::Column::norm);
  ColumnEffects effects =
      project_out(*sums, tables, sum_by_level(design, *sums, tables), gram, norms, schedule);
  for (Index j = 0; j < gram.size(); ++j) {
    const double noise = rounding_noise * norms[j];
    design.columns[j].spread = gram[j][j].high > noise * noise ? gram[j][j].high : 0;
  }
  design.observations -= static_cast<double>(singletons.size());
  EffectCounts counts(*sums, tables, singletons);
  std::vector<Components> components = find_components(sums->shape, tables);
  const Index singleton_count = singletons.size();
  design.absorption = std::make_shared<const Absorption>(
      Absorption{sums, std::move(effects), std::move(components), std::move(counts),
                 std::move(singletons.emptied), singleton_count, log_weight, std::move(totals)});
}

std::vector<double> fitted_effects(const Solution& solution, const Absorption& absorption,
                                   Index factor) {
  if (factor < 0 || factor >= std::ssize(absorption.emptied))
    throw DataError("the model has no such absorbed factor");
  const DoubleDouble constant = factor == 0 ? origin_effect(solution) : DoubleDouble{};
  std::vector<double> result(absorption.sums->levels[factor].size());
  for (Index level = 0; level < std::ssize(result); ++level) {
    DoubleDouble sum = constant + absorption.effects.at(factor, level, solution.position());
    for (Index j = 0; j < solution.design->slope_count(); ++j) {
      sum = sum - loose_product(solution.slopes[0][j], absorption.effects.at(factor, level, j));
    }
    result[level] = sum.high;
  }
  return result;
}

}  // namespace gramfit
