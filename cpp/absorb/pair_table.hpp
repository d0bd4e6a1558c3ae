// Sums for each pair of levels of two factors that share a row. Rows are listed as they come, and
// sorted into the table in bulk, which is several times faster than hashing each.
#pragma once

#include <memory>
#include <span>

#include "absorb/lists.hpp"
#include "absorb/shape.hpp"
#include "kernels/double_double.hpp"

namespace gramfit {

// Rows that are in no table yet.
struct UnsortedRows {
  Index size() const { return codes.empty() ? 0 : std::ssize(codes[0]); }

  std::vector<LongList<std::int32_t>> codes;  // by factor
  LongList<DoubleDouble> values;              // by row, then w·x for each of the value columns
};

// Compressed rows: the pairs of each level of the `major` factor, which has more levels.
// A pair is listed again when its count of rows would overflow.
struct PairTable {
  struct Pair {
    std::int32_t code;  // of the minor factor
    std::uint32_t rows;
  };

  Index major_levels() const { return std::ssize(starts) - 1; }
  Index size() const { return std::ssize(pairs); }

  // See `AbsorbedShape::place_of`.
  DoubleDouble value(Index pair, Index place) const {
    return place == none ? DoubleDouble{static_cast<double>(pairs[pair].rows)}
                         : values[(pair * value_count) + place];
  }

  // In a table of two absorbed factors.
  double weight(Index pair) const { return value(pair, value_count == 0 ? none : 0).high; }

  // Calls `visit(major level, minor level, pair)`.
  template <typename Visit>
  void for_each(Visit&& visit) const {
    for (std::int32_t level = 0; level < major_levels(); ++level) {
      for (Index pair = starts[level]; pair < starts[level + 1]; ++pair) {
        visit(level, pairs[pair].code, pair);
      }
    }
  }

  Index major = 0;
  Index minor = 0;
  Index minor_levels = 0;
  Index value_count = 0;
  LongList<Index> starts{0};
  LongList<Pair> pairs;
  LongList<DoubleDouble> values;
};

// What goes into a new table, in this order. Either table may be null.
struct PairSources {
  const PairTable* own = nullptr;
  std::span<const std::shared_ptr<const UnsortedRows>> rows;
  const PairTable* other = nullptr;
  std::span<const LevelCodes> other_codes;  // by factor: what the other's codes turn into
};

// `sizes` are the counts of levels, by factor.
PairTable sort_pairs(const AbsorbedShape& shape, Index pairing, std::span<const Index> sizes,
                     const PairSources& sources);

// A table without pairs, whose major factor is the right one for these sizes.
PairTable empty_table(const AbsorbedShape::Pairing& pairing, std::span<const Index> sizes);

}  // namespace gramfit
