// Weighted totals of a plan's dense columns, by group and by the cells of some factors.
#pragma once

#include <cstdint>
#include <vector>

#include "columns/key_table.hpp"
#include "columns/levels.hpp"
#include "design/plan.hpp"
#include "kernels/double_double.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

struct ColumnTotals {
  struct Table {
    Table(std::vector<Index> slots, std::vector<Index> dense_columns)
        : level_slots(std::move(slots)),
          columns(std::move(dense_columns)),
          cells(std::ssize(level_slots)) {}

    std::vector<Index> level_slots;  // whose codes make a cell's key
    std::vector<Index> columns;      // 0 is the constant, whose total is the weight
    KeyTable<std::int32_t, any_width> cells;
    std::vector<DoubleDouble> totals;  // by cell, then by column
  };

  // Adds totals with the same tables. Levels are matched by label.
  void merge(const ColumnTotals& other);

  std::vector<Table> tables;
  std::vector<LevelTable> levels;  // for each of the plan's level slots
};

// One pass, which fills `tables`. Rows with a missing value are left out.
ColumnTotals total_columns(const Plan& plan, const std::vector<ColumnTotals::Table>& tables,
                           Source& source, const Schedule& schedule);

}  // namespace gramfit
