// Whether a row holds the totals of the others, judged by its values.
//
// A column that equals the sum of the other rows is evidence, as strong as such a match is unlikely
// by chance: by the digits that agree, and by how far the value stands out. So 1, 2, 3 is data.
#pragma once

#include <functional>
#include <vector>

#include "columns/batch.hpp"

namespace gramfit {

struct CandidateColumn {
  double value;
  std::vector<double> neighbours;  // some of the other rows, the nearest first
  bool is_float32;
};

struct CandidateRow {
  std::vector<CandidateColumn> columns;
  bool is_labelled_total = false;
};

// How many times as large as its neighbours a sum of so many rows must be, in some column.
double least_prominence(Index rows);

// A quick test that a total passes, given the other rows' sum and the two values next to it.
bool is_near_sum(double value, double sum, double nearest, double next_nearest);

// `sum(j)` gives column j's sum over the other `rows`. It is asked for as few columns as will do.
bool is_total_row(const CandidateRow& row, Index rows, const std::function<double(Index)>& sum);

}  // namespace gramfit
