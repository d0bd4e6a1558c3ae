#include "inference/column_totals.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "design/cell_numbers.hpp"
#include "design/tile_builder.hpp"

namespace gramfit {
namespace {

using Table = ColumnTotals::Table;

// total += weight · value, unless the weight is 0. The low part gathers all that is rounded off.
template <typename Value>
void add_weighted(Double<Value>& total, Double<Value> value, Value weight) {
  const Double<Value> product = exact_product(value.high, weight);
  const Value rest = multiply_add(value.low, weight, product.low);
  const Double<Value> sum = exact_sum(total.high, weight == 0 ? Value{} : product.high);
  total = {sum.high, total.low + (sum.low + (weight == 0 ? Value{} : rest))};
}

struct ColumnValues {
  ColumnValues(const Tile& tile, Index column)
      : high(column == 0 ? ones.data() : tile.dense[column - 1].high),
        low(column == 0 ? nullptr : tile.dense[column - 1].low) {
    if (low == nullptr) low = zeros.data();
  }

  const double* high;
  const double* low;
};

// One table's totals for the rows of one part, under that part's codes.
class PartTotals {
 public:
  PartTotals(const Table& table, Index rows)
      : table_(table),
        cells_(std::ssize(table.level_slots), rows),
        by_lane_(table.level_slots.empty() ? table.columns.size() : 0) {}

  // `weights` are 0 in the padding.
  void add(const Tile& tile, const double* weights) {
    table_.level_slots.empty() ? add_to_only_cell(tile, weights) : add_by_cell(tile, weights);
  }

  Index size() const { return by_lane_.empty() ? cells_.size() : 1; }
  const std::int32_t* key(Index cell) const { return cells_.key(cell); }

  DoubleDouble total(Index cell, Index place) const {
    if (by_lane_.empty()) return by_cell_[(cell * table_.columns.size()) + place];
    DoubleDouble sum;
    for (Index i = 0; i < lanes; ++i)
      sum = sum + DoubleDouble{by_lane_[place].high[i], by_lane_[place].low[i]};
    return sum;
  }

 private:
  void add_to_only_cell(const Tile& tile, const double* weights) {
    for (std::size_t j = 0; j < by_lane_.size(); ++j) {
      const ColumnValues values(tile, table_.columns[j]);
      Double<Vector> total = by_lane_[j];
      for (Index row = 0; row < tile.rows; row += lanes) {
        add_weighted(total, {load(values.high + row), load(values.low + row)}, load(weights + row));
      }
      by_lane_[j] = total;
    }
  }

  void add_by_cell(const Tile& tile, const double* weights) {
    std::vector<const std::int32_t*> codes;
    codes.reserve(table_.level_slots.size());
    for (const Index slot : table_.level_slots) codes.push_back(tile.codes[slot]);
    std::array<std::int32_t, tile_rows> cells;
    cells_.number(codes, tile.weight, tile.rows, cells.data());
    const std::size_t width = table_.columns.size();
    by_cell_.resize(std::max<Index>(cells_.size(), 1) * width);
    for (std::size_t j = 0; j < width; ++j) {
      const ColumnValues values(tile, table_.columns[j]);
      for (Index row = 0; row < tile.rows; ++row) {
        add_weighted(by_cell_[(cells[row] * width) + j], {values.high[row], values.low[row]},
                     weights[row]);
      }
    }
  }

  const Table& table_;
  CellNumbers cells_;
  std::vector<Double<Vector>> by_lane_;
  std::vector<DoubleDouble> by_cell_;
};

// `labels[slot]` are the labels behind the codes of `cells`, and `total(cell, place)` their totals.
template <typename Cells, typename LabelLists, typename Total>
void add_cells(Table& table, std::vector<LevelTable>& levels, const Cells& cells,
               const LabelLists& labels, const Total& total) {
  const Index width = std::ssize(table.columns);
  std::vector<std::int32_t> key(table.level_slots.size());
  for (Index cell = 0; cell < cells.size(); ++cell) {
    for (std::size_t i = 0; i < key.size(); ++i) {
      const Index slot = table.level_slots[i];
      key[i] = levels[slot].add(labels[slot].view(cells.key(cell)[i]));
    }
    const Index first = table.cells.add(key.data()) * width;
    table.totals.resize(table.cells.size() * width);
    for (Index j = 0; j < width; ++j)
      table.totals[first + j] = table.totals[first + j] + total(cell, j);
  }
}

}  // namespace

void ColumnTotals::merge(const ColumnTotals& other) {
  Labels labels;
  for (const LevelTable& each : other.levels) labels.lists.push_back(&each.labels());
  for (std::size_t t = 0; t < tables.size(); ++t) {
    const Table& more = other.tables.at(t);
    add_cells(tables[t], levels, more.cells, labels, [&](Index cell, Index place) {
      return more.totals[(cell * more.columns.size()) + place];
    });
  }
}

ColumnTotals total_columns(const Plan& plan, const std::vector<Table>& tables, Source& source,
                           const Schedule& schedule) {
  ColumnTotals result{tables, std::vector<LevelTable>(plan.level_slots.size())};
  run_pass(source, tile_rows, schedule, [&](const Part& part, const Batch& batch, Job& job) {
    const auto builder = std::make_shared<TileBuilder>(plan, part, batch, job, true);
    const auto parts = std::make_shared<std::vector<PartTotals>>();
    parts->reserve(tables.size());
    for (const Table& table : tables) parts->emplace_back(table, batch.rows);
    std::array<double, tile_rows> weights;
    Segment{*builder, 0, batch.rows}.for_each_tile(
        [&](const Tile& tile, Index /*start*/) {
          std::copy_n(tile.weight == nullptr ? ones.data() : tile.weight, tile.rows,
                      weights.data());
          std::fill_n(weights.data() + tile.rows, round_up(tile.rows, lanes) - tile.rows, 0);
          for (PartTotals& each : *parts) each.add(tile, weights.data());
        },
        best_tile_length(plan.width()));
    return Finish([&result, builder, parts] {
      for (std::size_t t = 0; t < parts->size(); ++t) {
        const PartTotals& more = (*parts)[t];
        add_cells(result.tables[t], result.levels, more, builder->labels(),
                  [&](Index cell, Index place) { return more.total(cell, place); });
      }
    });
  });
  return result;
}

}  // namespace gramfit
