#pragma once

#include <optional>

#include "kernels/double_double.hpp"
#include "kernels/lines.hpp"
#include "kernels/pack.hpp"
#include "kernels/panel.hpp"

namespace gramfit {

// So few columns stay in the first cache from their packing to their last use.
inline constexpr Index strip_width = 8;

// The fast kernel for a few columns times very many, which come a strip at a time. It has the
// same error. Row `height` of the sums holds the squares of the many.
class StripProducts {
 public:
  StripProducts(Index height, Index width);

  // How often `set` steps its prefetcher.
  Index steps(Index rows) const;

  // Makes one tile's products of the strip that starts at `column`, in place of any that were made
  // before. The panels have one stride, and zeros for padding. Threads may set different strips.
  void set(Index column, const Panel& left, const Panel& strip, Index rows, Prefetcher& prefetcher);

  // The same for doubles that lie in rows, less their shifts, which needs no packing. It does whole
  // pairs of strips, and gives how many columns that is, or nothing if a value may not be finite.
  std::optional<Index> set_in_place(Index column, const Panel& left, const Strip& from,
                                    const double* shift);

  // Adds the tile to the sums, once all its strips are set.
  void add_tile();

  DoubleDouble at(Index a, Index b) const {
    return exact_sum(high_[place_of(a, b)], low_[place_of(a, b)]);
  }

 private:
  Index place_of(Index a, Index b) const {
    return (((b / strip_width * (height_ + 1)) + a) * strip_width) + (b % strip_width);
  }

  Index height_;
  Buffer tile_;  // strip by strip, and each by rows
  Buffer high_;
  Buffer low_;
};

}  // namespace gramfit
