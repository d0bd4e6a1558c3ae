#include "accumulate/flat_sums.hpp"

#include <algorithm>
#include <cmath>

#include "accumulate/range.hpp"

namespace gramfit {
namespace {

void require(bool condition) {
  if (!condition) throw DataError("the saved sums do not suit their model");
}

// Both directions visit the numbers of a stratum through this, and so agree on their order.
template <typename Stratum, typename Visit>
void for_each_number(Stratum& moments, Visit&& visit) {
  const Plan& plan = moments.plan();
  const auto visit_sums = [&](const Trapezoid& shape, auto* values) {
    for (Index a = 0; a < shape.height(); ++a) {
      const auto row = shape.row(values, a);
      for (Index b = a; b < shape.width(); ++b) {
        visit(row.high[b]);
        visit(row.low[b]);
      }
    }
  };
  visit(moments.totals.weight);
  visit(moments.totals.log_weight);
  visit(moments.centred_weight);
  for (Index j = 1; j < plan.width(); ++j) visit(moments.shift()[j]);
  visit_sums(plan.dense_shape, moments.dense());
  // The products of two responses keep their places, also where they are not summed.
  for (Index a = plan.dense_shape.height(); a < plan.width(); ++a) {
    visit(plan.dense_shape.diagonal(moments.dense()).high[a]);
    visit(plan.dense_shape.diagonal(moments.dense()).low[a]);
    for (Index i = 2 * (a + 1); i < 2 * plan.width(); ++i) {
      double absent = 0;
      visit(absent);
    }
  }
  for (std::size_t t = 0; t < plan.tables.size(); ++t) {
    const Trapezoid& shape = plan.tables[t].shape;
    for (Index cell = 0; cell < moments.tables[t].keys.size(); ++cell) {
      visit_sums(shape, moments.tables[t].values.data() + (cell * shape.size()));
    }
  }
}

template <typename Value>
class Cursor {
 public:
  explicit Cursor(const std::vector<Value>& values) : rest_(values) {}
  const Value* take(std::size_t count = 1) {
    require(count <= rest_.size());
    return std::exchange(rest_, rest_.subspan(count)).data();
  }
  Index left() const { return std::ssize(rest_); }

 private:
  std::span<const Value> rest_;
};

void check_counts(const Sums& sums) {
  const Plan& plan = sums.plan();
  constexpr Index most_rows = Index{1} << 56;
  const auto is_count = [](Index count) { return count >= 0 && count < most_rows; };
  const auto is_resolution = [](double value) { return value >= 0 && value < 1; };
  require(is_count(sums.rows_read) && is_count(sums.rows_filtered) && is_count(sums.rows_dropped));
  require(sums.dropped_by_input.size() == plan.inputs.size() &&
          std::ranges::all_of(sums.dropped_by_input, is_count));
  require(std::ssize(sums.dropped_by_group) <= sums.groups.size() &&
          std::ranges::all_of(sums.dropped_by_group, is_count));
  require(std::ssize(sums.resolution) == plan.width() &&
          std::ranges::all_of(sums.resolution, is_resolution));
  require(std::ssize(sums.levels) == plan.factor_count);
  require(plan.group != none || sums.groups.size() == 0);
  require(plan.fold != none ||
          sums.folds.size() == (plan.hashed_folds > 1 ? plan.hashed_folds : 0));
}

}  // namespace

FlatSums flatten(const Sums& sums) {
  FlatSums flat;
  for (Index i = 0; i < std::ssize(sums.strata()); ++i) {
    const Moments& moments = sums.strata()[i];
    const std::int32_t* key = sums.group_and_fold(i);
    flat.strata.insert(flat.strata.end(), {key[0], key[1], moments.totals.rows});
    for (const auto& [keys, values] : moments.tables) {
      flat.strata.push_back(keys.size());
      flat.cells.insert(flat.cells.end(), keys.key(0), keys.key(keys.size()));
    }
    for_each_number(moments, [&](double value) { flat.values.push_back(value); });
  }
  return flat;
}

void restore(Sums& sums, const FlatSums& flat) {
  check_counts(sums);
  const Plan& plan = sums.plan();
  plan.refuse_more_columns(limits::dense_columns);
  Cursor strata(flat.strata);
  Cursor cells(flat.cells);
  Cursor values(flat.values);
  Sums::Recoders same;
  Index rows_left = sums.rows_read;
  while (strata.left() > 0) {
    // Nothing is allocated that the numbers at hand could not fill.
    Index promised = plan.width() * plan.width();
    const std::int64_t* head = strata.take(3);
    require(promised <= values.left() && head[2] > 0 && head[2] <= rows_left);
    require(head[0] >= 0 && head[0] < (plan.group == none ? 1 : sums.groups.size()));
    require(head[1] >= 0 && head[1] < (plan.fold == none ? plan.hashed_folds : sums.folds.size()));
    Moments& moments = sums.stratum(
        sums.find(static_cast<std::int32_t>(head[0]), static_cast<std::int32_t>(head[1]), same));
    require(moments.totals.rows == 0);
    rows_left -= moments.totals.rows = head[2];
    for (std::size_t t = 0; t < plan.tables.size(); ++t) {
      const CellSums& table = plan.tables[t];
      const Index count = *strata.take();
      require(count > 0);
      for (Index cell = 0; cell < count; ++cell) {
        const std::int32_t* key = cells.take(table.factors.size());
        for (std::size_t i = 0; i < table.factors.size(); ++i) {
          require(key[i] >= 0 && key[i] < sums.levels[table.factors[i]].size());
        }
        promised += table.shape.height() * table.shape.width();
        require(promised <= values.left() && moments.tables[t].keys.find(key) < 0);
        moments.tables[t].find_or_add(key, table.shape);
      }
    }
    for_each_number(moments,
                    [&](double& value) { require(std::isfinite(value = *values.take())); });
    require(moments.weight() > 0 && moments.totals.weight > 0);
    refuse_overflow(moments);
  }
  require(cells.left() == 0 && values.left() == 0);
}

}  // namespace gramfit
