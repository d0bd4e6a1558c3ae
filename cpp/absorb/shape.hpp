#pragma once

#include <vector>

#include "design/plan.hpp"

namespace gramfit {

// What a plan's absorbed effects need summed. The factors are the absorbed ones, followed by one
// for each set of factors that a term crosses, since those terms' columns are sums by cell too.
struct AbsorbedShape {
  struct Pairing {
    Index first;  // an absorbed factor, which comes before `second`
    Index second;
    std::vector<Index> values;  // positions in `value_columns`
  };

  explicit AbsorbedShape(const Plan& plan);

  // The position in `pairings` of two factors, in either order.
  Index pairing_of(Index one, Index other) const;

  // Where among a pairing's values Σ w·x lies for a dense column. `none` if that is the count of
  // rows, as it is for the constant without weights.
  Index place_of(Index pairing, Index dense_column) const;

  Index absorbed_count;
  std::vector<std::vector<Index>> factors;  // each one's level slots
  std::vector<Pairing> pairings;
  std::vector<Index> value_columns;  // the dense columns that are summed by pair
  Index padded_width;                // of a level's sums, which cover every dense column
  bool is_weighted;

  // A level's tallies are whole numbers: its rows, and for each column of clusters Σh and Σh² of a
  // hash h of the rows' labels. 0 if the sums say it all.
  Index tally_count;
};

}  // namespace gramfit
