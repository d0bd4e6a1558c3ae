#pragma once

#include <optional>
#include <vector>

#include "accumulate/cell_totals.hpp"
#include "accumulate/pair_counts.hpp"

namespace gramfit {

// Adds a segment's tiles to the plan's tables without rounding, each table in its cheapest way.
//
// Pairs of small factors are counted by their bits. Other tables of small factors are totals of the
// joint cells of a few factors, so that one addition for each row serves several tables. The rest
// take the rows one by one.
class TableSums {
 public:
  // Scratch space for taking rows one by one.
  struct Work {
    Work(const Plan& plan, Index tile_length) : rows(plan, tile_length, memory), workspace(plan) {}

    RowMemory memory;
    RowStore rows;
    Workspace workspace;
  };

  // Without the `labels` of the rows' codes, every table takes the rows one by one.
  TableSums(Moments& moments, const Labels* labels, Index rows, Index tile_length, Work& work);

  // `kernel` holds the tile.
  void add(const Tile& tile, const ExactGram& kernel);

  // Completes the tables.
  void finish();

 private:
  void join(const std::vector<Index>& tables);

  Moments& moments_;
  const Labels* labels_;
  Index rows_;
  Work& work_;
  std::optional<PairCounts> pairs_;
  Index uncounted_ = none;  // how many tables `pairs_` left at the last tile
  std::vector<CellTotals> joint_;
  std::vector<bool> is_joint_;  // by table
  std::vector<Index> others_;
};

}  // namespace gramfit
