#include "solve/cross_products.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "run/ranges.hpp"
#include "solve/consistency.hpp"

namespace gramfit {
namespace {

// A block's columns, as they stand in some sums.
struct Side {
  const TermColumns& block;
  const Index* places;
  const DoubleDouble* gaps;  // shift − origin, by position; null if there are none
};

template <typename Visit>
void visit_cell(const Trapezoid& shape, const double* values, const Side& left, Index left_offset,
                const Side& right, Index right_offset, Visit&& visit) {
  const ConstDoubleDoubleRow totals = shape.row(values, 0);
  const bool same = &left.block == &right.block;
  for (std::size_t i = 0; i < left.block.columns.size(); ++i) {
    const Index row = left.block.positions[i] + left_offset;
    const Index a = left.places[i];
    const DoubleDouble row_gap = left.gaps == nullptr ? DoubleDouble{} : left.gaps[row];
    const std::size_t end = same && a >= shape.height() ? i + 1 : right.block.columns.size();
    for (std::size_t j = same ? i : 0; j < end; ++j) {
      const Index column = right.block.positions[j] + right_offset;
      const Index b = right.places[j];
      const DoubleDouble gap = right.gaps == nullptr ? DoubleDouble{} : right.gaps[column];
      DoubleDouble sum = shape.at(values, a, b);
      if (gap.high != 0 || row_gap.high != 0) {
        sum = sum + (gap * totals[a]) + (row_gap * (totals[b] + (gap * totals[0])));
      }
      visit(row, column, sum);
    }
  }
}

std::vector<Index> places_in(const std::vector<Index>& list, const std::vector<Index>& wanted) {
  std::vector<Index> places;
  for (const Index value : wanted) {
    places.push_back(std::ranges::find(list, value) - list.begin());
    require_consistent(places.back() < std::ssize(list));
  }
  return places;
}

// Calls `visit(left position, right position, sum)` once for each pair that shares some rows.
template <typename Visit>
void for_each_product(const Moments& moments, const TermColumns& left,
                      const DoubleDouble* left_gaps, const TermColumns& right,
                      const DoubleDouble* right_gaps, Visit&& visit) {
  const Plan& plan = moments.plan();
  if (left.columns.empty() || right.columns.empty()) return;
  if (left.factors.empty() && right.factors.empty()) {
    visit_cell(plan.dense_shape, moments.dense(), {left, left.columns.data(), left_gaps}, 0,
               {right, right.columns.data(), right_gaps}, 0, visit);
    return;
  }
  std::set<Index> factors(left.factors.begin(), left.factors.end());
  factors.insert(right.factors.begin(), right.factors.end());
  const auto table = std::ranges::find_if(
      plan.tables, [&](const CellSums& each) { return std::ranges::equal(each.factors, factors); });
  require_consistent(table != plan.tables.end());
  const Cells& cells = moments.tables[table - plan.tables.begin()];
  const std::vector<Index> left_places = places_in(table->columns, left.columns);
  const std::vector<Index> right_places = places_in(table->columns, right.columns);
  require_consistent(std::min(std::ranges::max(left_places), std::ranges::max(right_places)) <
                     table->shape.height());
  const std::vector<Index> left_keys = places_in(table->factors, left.factors);
  const std::vector<Index> right_keys = places_in(table->factors, right.factors);
  for (Index cell = 0; cell < cells.keys.size(); ++cell) {
    const std::int32_t* key = cells.keys.key(cell);
    const Index left_offset = left.offset([&](std::size_t j) { return key[left_keys[j]]; });
    const Index right_offset = right.offset([&](std::size_t j) { return key[right_keys[j]]; });
    if (left_offset == none || right_offset == none) continue;
    visit_cell(table->shape, cells.values.data() + (cell * table->shape.size()),
               {left, left_places.data(), left_gaps}, left_offset,
               {right, right_places.data(), right_gaps}, right_offset, visit);
  }
}

// The same, with a level for the left position.
template <typename Visit>
void for_each_level_product(const Moments& moments, const Arrangement& arrangement,
                            const TermColumns& right, const DoubleDouble* gaps, Visit&& visit) {
  for_each_product(moments, arrangement.levels, nullptr, right, gaps,
                   [&](Index offset, Index j, DoubleDouble sum) {
                     const Index level = arrangement.level_at(offset);
                     if (level != none) visit(level, j, sum);
                   });
}

}  // namespace

// A cell is summed about the shift of all the rows, so its errors follow their spread too.
double norm_of(const Moments& moments, Index column, double squares) {
  if (!std::isfinite(squares))
    throw DataError("the sums are damaged: no rows could have given them");
  return std::sqrt(std::max({0.0, squares, column == 0 ? 0 : moments.at(column, column).high}));
}

void visit_products(const Moments& moments, const TermColumns& left, const DoubleDouble* left_gaps,
                    const TermColumns& right, const DoubleDouble* right_gaps,
                    const std::function<void(Index, Index, DoubleDouble)>& visit) {
  for_each_product(moments, left, left_gaps, right, right_gaps, visit);
}

CrossProducts::CrossProducts(const Moments& moments, const Arrangement& arrangement,
                             const std::vector<double>& origin, std::span<const double> resolution)
    : size(arrangement.size()),
      gram(size, moments.plan().dense_shape.has_diagonal() ? arrangement.slope_count() : size),
      level_sums(arrangement.level_count(), size),
      level_weights(arrangement.level_count()) {
  std::vector<DoubleDouble> gap_list;
  for (Index j = 0; j < size; ++j) {
    const double shift = moments.shift()[arrangement.dense_columns[j]];
    if (shift == origin[j]) continue;
    gap_list.resize(size);
    gap_list[j] = exact_sum(shift, -origin[j]);
  }
  const DoubleDouble* gaps = gap_list.empty() ? nullptr : gap_list.data();
  const std::vector<TermColumns>& terms = arrangement.blocks;
  for (auto left = terms.begin(); left != terms.end(); ++left) {
    for (auto right = left; right != terms.end(); ++right) {
      for_each_product(moments, *left, gaps, *right, gaps,
                       [&](Index i, Index j, DoubleDouble sum) { gram.set(i, j, sum); });
    }
  }
  if (!level_weights.empty()) {
    for_each_level_product(
        moments, arrangement, arrangement.levels, nullptr,
        [&](Index level, Index, DoubleDouble sum) { level_weights[level] = sum; });
    for (const TermColumns& block : terms) {
      for_each_level_product(
          moments, arrangement, block, gaps,
          [&](Index level, Index j, DoubleDouble sum) { level_sums[level].set(j, sum); });
    }
  }
  if (!arrangement.nested_terms.empty()) {
    const DoubleDoubleMatrix products = add_nested_terms(moments, arrangement, gaps);
    measure_nested(moments, arrangement, products, resolution);
    blocks = LevelBlocks(arrangement, products, nested_tolerances, level_weights);
  }
  measure(moments, arrangement);
}

// Gives the products within each block, as `LevelBlocks` takes them.
DoubleDoubleMatrix CrossProducts::add_nested_terms(const Moments& moments,
                                                   const Arrangement& arrangement,
                                                   const DoubleDouble* gaps) {
  const std::vector<Index>& places = arrangement.places;
  DoubleDoubleMatrix products(arrangement.level_count(), arrangement.block_width);
  const auto set = [&](Index one, Index other, DoubleDouble sum) {
    const auto [a, b] = std::minmax(one, other);
    if (a >= 0) {
      gram.set(a, b, sum);
    } else if (b >= 0) {
      level_sums[~a].set(b, sum);
    } else {
      products[~a].set(~b - arrangement.block_start(~a), sum);
    }
  };
  for (Index level = 0; level < products.rows(); ++level)
    products[level].set(0, level_weights[level]);
  const std::vector<TermColumns>& terms = arrangement.nested_terms;
  std::vector<DoubleDouble> shifts(places.size());
  for (const TermColumns& term : terms) {
    term.for_each_column([&](Index column, Index at) { shifts[at] = {moments.shift()[column]}; });
  }
  for (auto left = terms.begin(); left != terms.end(); ++left) {
    for_each_level_product(
        moments, arrangement, *left, shifts.data(),
        [&](Index level, Index j, DoubleDouble sum) { set(~level, places[j], sum); });
    for (auto right = left; right != terms.end(); ++right) {
      for_each_product(moments, *left, shifts.data(), *right, shifts.data(),
                       [&](Index i, Index j, DoubleDouble sum) { set(places[i], places[j], sum); });
    }
    for (const TermColumns& block : arrangement.blocks) {
      for_each_product(moments, *left, shifts.data(), block, gaps,
                       [&](Index i, Index j, DoubleDouble sum) { set(places[i], j, sum); });
    }
  }
  return products;
}

void CrossProducts::measure_nested(const Moments& moments, const Arrangement& arrangement,
                                   const DoubleDoubleMatrix& products,
                                   std::span<const double> resolution) {
  for (Index level = 0; level < products.rows(); ++level) {
    const Index column = arrangement.level_dense_columns[level];
    const DoubleDouble squares = products[level][level - arrangement.block_start(level)];
    const DoubleDouble sum = products[level][0];
    const DoubleDouble of_mean =
        arrangement.baseline == none ? DoubleDouble{} : sum * (sum / moments.at(0, 0));
    const double norm =
        arrangement.is_indicator(level) ? 0 : norm_of(moments, column, squares.high);
    const double step = resolution.empty() || column == 0 ? 0 : resolution[column];
    nested_columns.push_back({norm, std::max((squares - of_mean).high, 0.0)});
    nested_tolerances.push_back((step * std::sqrt(std::abs(squares.high))) +
                                (rounding_noise * norm));
  }
}

void CrossProducts::measure(const Moments& moments, const Arrangement& arrangement) {
  norms.resize(size);
  for (Index j = 0; j < size; ++j) {
    const double own = gram[j][j].high;
    norms[j] = norm_of(moments, arrangement.dense_columns[j], own);
    if (own > 0 && std::sqrt(own) > rounding_noise * norms[j]) continue;
    for (Index i = 0; i < (j < gram.height() ? size : gram.height()); ++i) gram.set(i, j, {});
    gram.set(j, j, {});
    for (Index level = 0; level < level_sums.rows(); ++level) level_sums[level].set(j, {});
  }
}

DoubleDoubleMatrix CrossProducts::centre(const Schedule& schedule) {
  blocks.substitute_forward(level_sums, size);
  DoubleDoubleMatrix level_means(level_sums.rows(), size);
  for (Index level = 0; level < level_means.rows(); ++level) {
    if (!(level_weights[level].high > 0)) continue;
    add_scaled(level_means[level], DoubleDouble{1} / level_weights[level], level_sums[level], 0,
               size);
  }
  run_ranges(size, schedule, [&](Index first, Index last) {
    constexpr Index band = 24;  // levels that stay in the cache while the rows stream past
    for (Index top = 0; top < level_means.rows(); top += band) {
      for (Index i = first; i < last; ++i) {
        for (Index level = top; level < std::min(top + band, level_means.rows()); ++level) {
          const DoubleDouble mean = level_means[level][i];
          if (mean.high != 0) gram.add_to_row(i, -mean, level_sums[level]);
        }
      }
    }
  });
  gram.complete();
  blocks.substitute_back(level_means, size);
  return level_means;
}

std::vector<double> choose_origin(const Moments& moments, const Arrangement& arrangement,
                                  bool has_effects) {
  std::vector<double> origin(arrangement.size());
  if (arrangement.level_count() == 0 && !has_effects) return origin;
  for (const TermColumns* block : {&arrangement.numbers(), &arrangement.blocks.back()}) {
    for (std::size_t i = 0; i < block->columns.size(); ++i) {
      origin[block->positions[i]] = moments.shift()[block->columns[i]];
    }
  }
  return origin;
}

}  // namespace gramfit
