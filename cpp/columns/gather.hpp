#pragma once

#include <optional>
#include <vector>

#include "columns/batch.hpp"
#include "kernels/lines.hpp"
#include "kernels/pack.hpp"

namespace gramfit {

// Number columns, grouped into runs that lie side by side in memory, as in a C-order matrix.
class Gatherer {
 public:
  explicit Gatherer(Index rows) : rows_(rows) {}

  void add(const NumberColumn& column);
  bool empty() const { return runs_.empty(); }

  // Writes rows [first, first + count) of every column, and zeros up to the padding. Meanwhile it
  // brings the next `fetched_rows` into the cache. False if something may not be finite.
  bool gather(Index first, Index count, Destination to, Index fetched_rows = 0) const;

  // Whether each row's numbers mostly lie side by side, and are of the usual types.
  bool lies_in_rows() const;

  // The same columns, if they lie in rows, but whose row i is row `order[i]`. The list must name
  // rows up to the padding, and any of those can make `gather` false.
  Gatherer in_order(const std::int32_t* order) const;

  // The first `leading` columns, and then the rest, `width` at a time.
  std::vector<Gatherer> split(Index leading, Index width) const;

  // These rows where they lie, if the columns are doubles that stand side by side.
  std::optional<Strip> in_place(Index first, Index count) const;

  // Appends the cache lines of those of these rows that exist.
  void list_lines(Index first, Index count, Lines& lines) const;

  // The same, but also where the rows lie far apart, as they do after a split.
  void list_all_lines(Index first, Index count, Lines& lines) const;

 private:
  struct Packer {
    bool (*pack)(const Strip&, const Destination&) = nullptr;
    bool (*pack_rows)(const Strip&, const std::int32_t*, const Destination&) = nullptr;
    Index size = 0;
  };
  static Packer find_packer(const NumberColumn& column);

  struct Run {
    // Rows that lie far apart are mostly bytes that are not wanted.
    bool is_dense() const {
      return first.stride > 0 && first.stride <= (width * Index{sizeof(double)}) + Lines::size;
    }

    NumberColumn first;
    Index width;
    Packer packer;
    std::vector<std::int32_t> places;  // in the run, of each column of a sparse matrix
  };

  void add_sparse(const NumberColumn& column);

  Index rows_;
  std::vector<Run> runs_;
  const std::int32_t* order_ = nullptr;
};

// Packs one contiguous column, without its padding. False if something may not be finite.
bool copy_column(const double* values, Index count, const Destination& to);

}  // namespace gramfit
