// Marginal effects and means. Each is lᵀβ, where l is an average row of the design, or a difference
// of two, for rows that were changed in some way: a variable set to a value, or differentiated.
#pragma once

#include <string>
#include <vector>

#include "estimate/solutions.hpp"
#include "inference/column_totals.hpp"
#include "inference/contrast.hpp"

namespace gramfit {

// Where the totals of one of the model's terms are. The table's key has the group, if there is
// one, and then those of the term's factors that are not set.
struct TermTotals {
  Index term;  // `none` for the offset
  Index table;
  std::vector<Index> places;  // of each of the term's columns among the table's
  std::vector<bool> is_set;   // for each of the term's factors
};

// The terms that count towards an average. Any others are known to cancel.
struct Scenario {
  bool has_intercept;
  std::vector<TermTotals> terms;
};

struct Average {
  Index scenario;
  std::string level;  // of the factors that are set
};

struct Margin {
  Index average;
  Index subtracted;  // another average, or `none`
};

struct MarginRequest {
  std::vector<Scenario> scenarios;
  std::vector<Average> averages;
  std::vector<Margin> margins;
  std::vector<std::string> level_names;  // of the level slots of the totals, for errors

  // For means under absorbed effects, whose errors are not known. Each margin is then a difference
  // from the rows as they are, and their average prediction is added back. These are the tables of
  // the weights of each absorbed factor's levels.
  std::vector<Index> absorbed_tables;
};

struct MarginTable {
  std::vector<std::string> groups;  // one empty label if the rows have none
  std::vector<double> df;           // by group; NaN if it has no model
  // By group, then by margin. NaN where the model lacks the level or cannot determine the margin.
  std::vector<ContrastEstimate> estimates;
};

// The first table must be by group alone, with the constant as its first column. If `solutions`
// has groups, each group's rows are averaged under its own model.
MarginTable estimate_margins(const ColumnTotals& totals, const Solutions& solutions,
                             const MarginRequest& request, const Schedule& schedule);

}  // namespace gramfit
