#pragma once

#include <cstdint>
#include <vector>

#include "accumulate/moments.hpp"
#include "design/tile.hpp"

namespace gramfit {

// Counts the rows in each cell of each pair of factors, for unweighted rows and few levels. Each
// level has a bit for each row, so that a pair of levels takes a vector of rows at a time.
class PairCounts {
 public:
  PairCounts(const Plan& plan, Index rows, Index tile_length);

  // Takes in what it can of a tile. Gives the positions of the tables that still need its rows. A
  // table that is once among them stays so.
  const std::vector<Index>& add(const Tile& tile);

  void add_to(Moments& moments) const;

 private:
  using Bits = std::vector<std::uint64_t, LineAllocator<std::uint64_t>>;

  bool mark(Index factor, const Tile& tile);
  void list_other_tables();

  const Plan& plan_;
  Index words_;
  Index next_word_ = 0;
  std::vector<std::vector<Bits>> levels_;  // of each factor, by code
  std::vector<bool> marked_;               // the factors that every tile so far has suited
  std::vector<Index> other_tables_;
};

}  // namespace gramfit
