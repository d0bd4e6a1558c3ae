#include "accumulate/moments.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace gramfit {
namespace {

// A row of dense columns in the order of a table's.
ConstDoubleDoubleRow pick(const CellSums& table, ConstDoubleDoubleRow dense,
                          DoubleDoubleRow scratch) {
  if (table.has_every_column) return dense;
  for (Index i = 0; i < round_up(table.shape.width(), row_quantum); ++i) {
    scratch.set(i, i < table.shape.width() ? dense[table.columns[i]] : DoubleDouble{});
  }
  return scratch;
}

[[gnu::always_inline]] inline void add_outer_product(const Trapezoid& shape, double* values,
                                                     ConstDoubleDoubleRow z, double weight) {
  for (Index a = 0; a < shape.height(); ++a) {
    const DoubleDouble factor = weight == 1 ? z[a] : z[a] * DoubleDouble{weight};
    add_scaled(shape.row(values, a), factor, z, a, shape.width());
  }
  for (Index a = shape.height(); shape.has_diagonal() && a < shape.width(); ++a) {
    shape.diagonal(values).add(a, z[a] * DoubleDouble{weight} * z[a]);
  }
}

// Adds to `to` what turns the sums `from`, which may be the same, from sums of z into sums of
// z + delta. With `whole` it adds those sums too.
void add_reshift(const Trapezoid& shape, double* to, const double* from, ConstDoubleDoubleRow delta,
                 bool whole) {
  const ConstDoubleDoubleRow first = shape.row(from, 0);
  if (shape.width() == 1) {
    if (whole) shape.row(to, 0).add(0, first[0]);
    return;
  }
  for (Index a = shape.height(); shape.has_diagonal() && a < shape.width(); ++a) {
    const DoubleDouble change = delta[a] * (first[a] + first[a] + (delta[a] * first[0]));
    shape.diagonal(to).add(a, whole ? change + shape.diagonal(from)[a] : change);
  }
  for (Index a = shape.height() - 1; a >= 0; --a) {
    const DoubleDoubleRow row = shape.row(to, a);
    const DoubleDouble total = first[a] + loose_product(delta[a], first[0]);
    if (a > 0) add_scaled(row, delta[a], first, a, shape.width());
    add_scaled(row, total, delta, a, shape.width());
    if (whole) add_scaled(row, {1}, shape.row(from, a), a, shape.width());
  }
}

// A block of cells at a time, so that their reads from a large table overlap.
void merge_cells(const CellSums& table, Cells& to, const Cells& from, std::span<Recoder> factors,
                 ConstDoubleDoubleRow delta, std::vector<std::int32_t>& keys) {
  constexpr Index block = 64;
  const Index width = std::ssize(table.factors);
  const Index size = table.shape.size();
  keys.resize(std::max(std::ssize(keys), block * width));
  std::array<Index, block> starts;
  for (Index first = 0; first < from.keys.size(); first += block) {
    const Index count = std::min(block, from.keys.size() - first);
    for (Index cell = 0; cell < count; ++cell) {
      for (Index i = 0; i < width; ++i) {
        const std::int32_t code = from.keys.key(first + cell)[i];
        keys[(cell * width) + i] = factors.empty() ? code : factors[table.factors[i]](code);
      }
      to.keys.fetch(&keys[cell * width]);
    }
    for (Index cell = 0; cell < count; ++cell) {
      const double* values = to.find_or_add(&keys[cell * width], table.shape);
      __builtin_prefetch(values);
      starts[cell] = values - to.values.data();
    }
    for (Index cell = 0; cell < count; ++cell) {
      add_reshift(table.shape, &to.values[starts[cell]], &from.values[(first + cell) * size], delta,
                  true);
    }
  }
}

// A known `Factors` gives the loops over a key a known length. 0 stands for any count.
template <Index Factors>
void add_to_table(const CellSums& table, Cells& cells, std::span<const ShiftedRow> rows,
                  Workspace& workspace) {
  const Trapezoid shape = table.shape;
  const Index* factors = table.factors.data();
  const Index count = Factors == 0 ? std::ssize(table.factors) : Factors;
  std::int32_t* key = workspace.key.data();
  for (const auto& [z, weight, codes] : rows) {
    for (Index i = 0; i < count; ++i) key[i] = codes[factors[i]];
    double* values = cells.find_or_add(key, shape);
    if (shape.width() == 1) {
      shape.row(values, 0).add(0, {weight});
    } else {
      add_outer_product(shape, values, pick(table, z, workspace.rows[1]), weight);
    }
  }
}

}  // namespace

double* Cells::add(const std::int32_t* codes, const Trapezoid& shape) {
  const Index start = keys.add(codes) * shape.size();
  // Memory costs when it is touched, so a large table is better moved seldom.
  if (start >= Index{1} << 16 && start + shape.size() > static_cast<Index>(values.capacity()))
    values.reserve(4 * start);
  values.resize(start + shape.size());
  return values.data() + start;
}

Moments::Moments(const Plan& plan)
    : plan_(&plan), values_(round_up(plan.width(), row_quantum) + plan.dense_shape.size()) {
  for (const CellSums& table : plan.tables) {
    tables.push_back({KeyTable<std::int32_t, any_width>(std::ssize(table.factors)), {}});
  }
}

Index Moments::bytes() const {
  std::size_t numbers = values_.size();
  for (const Cells& cells : tables) numbers += cells.values.size() + (4 * cells.keys.size()) + 12;
  return static_cast<Index>(numbers * sizeof(double));
}

// Moves the shift to the coming mean each time that the weight quadruples. The sums about the shift
// then stay within a small factor of those about the mean, whatever the order of the rows.
template <typename Mean>
void Moments::make_room(double added_weight, Mean&& added_mean, Workspace& workspace) {
  if (has_room(added_weight)) return;
  const double total = weight() + added_weight;
  centred_weight = total;
  const DoubleDoubleRow delta = workspace.rows[0];
  delta.set(0, {});
  for (Index j = 1; j < plan_->width(); ++j) {
    const double old = shift()[j];
    const double own = weight() > 0 ? mean(j) : 0;
    const double added = added_mean(j);
    const double moved = added + ((own - added) * (weight() / total));
    // A tiny shift stays, as the only trace of values whose squares underflow.
    if (moved != 0 || std::abs(old) >= least_magnitude) shift()[j] = moved;
    delta.set(j, exact_sum(old, -shift()[j]));
  }
  if (weight() == 0) return;
  add_reshift(plan_->dense_shape, dense(), dense(), delta, false);
  for (std::size_t t = 0; t < tables.size(); ++t) {
    const CellSums& table = plan_->tables[t];
    const ConstDoubleDoubleRow picked = pick(table, delta, workspace.rows[1]);
    for (Index cell = 0; table.shape.width() > 1 && cell < tables[t].keys.size(); ++cell) {
      double* values = tables[t].values.data() + (cell * table.shape.size());
      add_reshift(table.shape, values, values, picked, false);
    }
  }
}

ConstDoubleDoubleRow Moments::shifted(const Row& row, DoubleDoubleRow z) const {
  for (Index j = 0; j < plan_->width(); j += short_lanes) {
    auto given = load<Short>(row.high + j);
    if (j == 0) given[0] = 1;
    Double<Short> value = exact_sum(given, -load<Short>(shift() + j));
    if (row.low != nullptr) value = exact_sum(value.high, value.low + load<Short>(row.low + j));
    store(z.high + j, value.high);
    store(z.low + j, value.low);
  }
  return z;
}

void Moments::add_shifted_to_cells(Index table, std::span<const ShiftedRow> rows,
                                   Workspace& workspace) {
  constexpr std::array by_factors{add_to_table<1>, add_to_table<2>, add_to_table<0>};
  const CellSums& layout = plan_->tables[table];
  by_factors[std::min(layout.factors.size(), by_factors.size()) - 1](layout, tables[table], rows,
                                                                     workspace);
}

void Moments::add_to_cells(const RowStore& rows, Workspace& workspace,
                           const std::vector<Index>* only) {
  if (workspace.shifted.rows() < rows.size()) {
    workspace.shifted = DoubleDoubleMatrix(rows.size(), plan_->width());
  }
  std::array<ShiftedRow, tile_rows> list;
  for (Index i = 0; i < rows.size(); ++i) {
    list[i] = {shifted(rows[i], workspace.shifted[i]), rows[i].weight(), rows[i].codes};
  }
  for (Index i = 0; i < (only == nullptr ? std::ssize(tables) : std::ssize(*only)); ++i) {
    add_shifted_to_cells(only == nullptr ? i : (*only)[i], std::span(list).first(rows.size()),
                         workspace);
  }
}

void Moments::add_row(const Row& row, Workspace& workspace) {
  make_room(row.weight(), [&](Index j) { return row.high[j]; }, workspace);
  const ConstDoubleDoubleRow z = shifted(row, workspace.rows[2]);
  add_outer_product(plan_->dense_shape, dense(), z, row.weight());
  const std::array one{ShiftedRow{z, row.weight(), row.codes}};
  for (Index t = 0; t < std::ssize(tables); ++t) add_shifted_to_cells(t, one, workspace);
  totals.add({1, row.weight(), row.weight() == 1 ? 0 : std::log(row.weight())});
}

void Moments::merge(const Moments& other, std::span<Recoder> factors, Workspace& workspace) {
  if (other.totals.rows == 0) return;
  const bool was_empty = totals.rows == 0;
  if (was_empty) {
    values_ = other.values_;
    centred_weight = other.centred_weight;
  } else {
    make_room(other.weight(), [&](Index j) { return other.mean(j); }, workspace);
  }
  const DoubleDoubleRow delta = workspace.rows[0];
  for (Index j = 0; j < plan_->width(); ++j) delta.set(j, exact_sum(other.shift()[j], -shift()[j]));
  if (!was_empty) add_reshift(plan_->dense_shape, dense(), other.dense(), delta, true);
  for (std::size_t t = 0; t < tables.size(); ++t) {
    const CellSums& table = plan_->tables[t];
    merge_cells(table, tables[t], other.tables[t], factors, pick(table, delta, workspace.rows[1]),
                workspace.key);
  }
  totals.add(other.totals);
}

}  // namespace gramfit
