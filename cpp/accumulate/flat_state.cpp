#include "accumulate/flat_state.hpp"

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
void for_each_number(Stratum& sums, Visit&& visit) {
  const Plan& plan = sums.plan();
  const auto visit_sums = [&](const Trapezoid& shape, auto* values) {
    for (Index a = 0; a < shape.height(); ++a) {
      const auto row = shape.row(values, a);
      for (Index b = a; b < shape.width(); ++b) {
        visit(row.high[b]);
        visit(row.low[b]);
      }
    }
  };
  visit(sums.totals.weight);
  visit(sums.totals.log_weight);
  visit(sums.centred_weight);
  for (Index j = 1; j < plan.width(); ++j) visit(sums.shift()[j]);
  visit_sums(plan.dense_shape, sums.dense());
  for (std::size_t t = 0; t < plan.tables.size(); ++t) {
    const Trapezoid& shape = plan.tables[t].shape;
    for (Index cell = 0; cell < sums.tables[t].keys.size(); ++cell) {
      visit_sums(shape, sums.tables[t].values.data() + (cell * shape.size()));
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

void check_counts(const State& state) {
  const Plan& plan = state.plan();
  constexpr Index most_rows = Index{1} << 56;
  const auto is_count = [](Index count) { return count >= 0 && count < most_rows; };
  const auto is_resolution = [](double value) { return value >= 0 && value < 1; };
  require(is_count(state.rows_read) && is_count(state.rows_filtered) &&
          is_count(state.rows_dropped));
  require(state.dropped_by_input.size() == plan.inputs.size() &&
          std::ranges::all_of(state.dropped_by_input, is_count));
  require(std::ssize(state.dropped_by_group) <= state.groups.size() &&
          std::ranges::all_of(state.dropped_by_group, is_count));
  require(std::ssize(state.resolution) == plan.width() &&
          std::ranges::all_of(state.resolution, is_resolution));
  require(std::ssize(state.levels) == plan.factor_count);
  require(plan.group != none || state.groups.size() == 0);
  require(plan.fold != none ||
          state.folds.size() == (plan.hashed_folds > 1 ? plan.hashed_folds : 0));
}

}  // namespace

FlatSums flatten(const State& state) {
  FlatSums flat;
  for (Index i = 0; i < std::ssize(state.strata()); ++i) {
    const Sums& sums = state.strata()[i];
    const std::int32_t* key = state.group_and_fold(i);
    flat.strata.insert(flat.strata.end(), {key[0], key[1], sums.totals.rows});
    for (const auto& [keys, values] : sums.tables) {
      flat.strata.push_back(keys.size());
      flat.cells.insert(flat.cells.end(), keys.key(0), keys.key(keys.size()));
    }
    for_each_number(sums, [&](double value) { flat.values.push_back(value); });
  }
  return flat;
}

void restore(State& state, const FlatSums& flat) {
  check_counts(state);
  const Plan& plan = state.plan();
  Cursor strata(flat.strata);
  Cursor cells(flat.cells);
  Cursor values(flat.values);
  State::Recoders same;
  Index rows_left = state.rows_read;
  while (strata.left() > 0) {
    // Nothing is allocated that the numbers at hand could not fill.
    Index promised = plan.width() * plan.width();
    const std::int64_t* head = strata.take(3);
    require(promised <= values.left() && head[2] > 0 && head[2] <= rows_left);
    require(head[0] >= 0 && head[0] < (plan.group == none ? 1 : state.groups.size()));
    require(head[1] >= 0 && head[1] < (plan.fold == none ? plan.hashed_folds : state.folds.size()));
    Sums& sums = state.stratum(
        state.find(static_cast<std::int32_t>(head[0]), static_cast<std::int32_t>(head[1]), same));
    require(sums.totals.rows == 0);
    rows_left -= sums.totals.rows = head[2];
    for (std::size_t t = 0; t < plan.tables.size(); ++t) {
      const CellSums& table = plan.tables[t];
      const Index count = *strata.take();
      require(count > 0);
      for (Index cell = 0; cell < count; ++cell) {
        const std::int32_t* key = cells.take(table.factors.size());
        for (std::size_t i = 0; i < table.factors.size(); ++i) {
          require(key[i] >= 0 && key[i] < state.levels[table.factors[i]].size());
        }
        promised += table.shape.height() * table.shape.width();
        require(promised <= values.left() && sums.tables[t].keys.find(key) < 0);
        sums.tables[t].find_or_add(key, table.shape);
      }
    }
    for_each_number(sums, [&](double& value) { require(std::isfinite(value = *values.take())); });
    require(sums.weight() > 0 && sums.totals.weight > 0);
    refuse_overflow(sums);
  }
  require(cells.left() == 0 && values.left() == 0);
}

}  // namespace gramfit
