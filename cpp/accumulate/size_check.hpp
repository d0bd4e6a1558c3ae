// Counts groups, levels and clusters ahead of the sums, so that a fit that is too large is refused
// before its memory is spent.
#pragma once

#include <functional>

#include "design/tile_builder.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

struct Extent {
  Index most_rows;
  Index bytes;      // of all the source's parts
  Index first_row;  // the number of the first, which decides its fold
};

// Gives false once it has seen enough. `share_read` is of the source's bytes.
using TileCount = std::function<bool(const Tile& tile, const Labels& labels, double share_read)>;

// Shows `count` the tiles in their order, on one thread.
void count_ahead(const Plan& plan, Source& source, const Extent& extent, const Poll& poll,
                 const TileCount& count);

// Throws DataError if the kept rows are sure to pass a limit on memory. It reads nothing if so many
// rows cannot, and stops once the counts, growing as they have, would stay within the limits. So a
// fit that needs a hundredth of a limit has about a hundredth of its rows read here.
void check_size(const Plan& plan, Source& source, const Extent& extent, const Poll& poll);

}  // namespace gramfit
