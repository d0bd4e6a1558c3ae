// Sorts a segment's kept rows by group and fold.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "design/plan.hpp"
#include "design/row_memory.hpp"
#include "design/tile.hpp"

namespace gramfit {

// One kept row. The dense columns are padded with zeros, and the weight stands in for the constant.
struct Row {
  double weight() const { return *high; }

  const double* high;
  const double* low;  // may be null
  const std::int32_t* codes;
};

// Kept rows, a row at a time.
class RowStore {
 public:
  RowStore(const Plan& plan, Index capacity, RowMemory& memory);

  void append(const Tile& tile);
  void clear() { size_ = 0; }
  Index size() const { return size_; }

  Row operator[](Index row) const {
    const double* high = values_ + (row * stride_);
    return {high, has_low_ ? high + padded_ : nullptr, codes_.data() + (row * code_count_)};
  }

  // Whether any tile had weights.
  bool weighted() const { return weighted_; }
  Index row_length() const { return stride_; }  // the high parts, then any low parts
  Index code_count() const { return code_count_; }

 private:
  Index padded_;
  bool has_low_;
  Index stride_;
  Index code_count_;
  Index size_ = 0;
  bool weighted_ = false;
  std::vector<const double*> columns_;  // of the tile at hand
  std::shared_ptr<Panel> memory_;
  double* values_;
  std::vector<std::int32_t> codes_;
};

// The rows of one group in one fold, by the part's own codes. Either is 0 if the plan has none.
struct Stratum {
  std::int32_t group;
  std::int32_t fold;
  Index first;
  Index rows;
};

// The kept rows of a segment in the order of their strata.
class Strata {
 public:
  // `first_row_number` numbers the segment's first row in the whole data, for hashed folds.
  Strata(const Plan& plan, const Segment& segment, Index first_row_number, RowMemory& memory);

  const RowStore& store() const { return store_; }
  const std::vector<Stratum>& list() const { return strata_; }
  Row row(Index position) const { return store_[order_[position]]; }
  double weight(const Stratum& stratum) const;

  // The rows lie anywhere, so whoever walks them fetches one that is further on.
  // Unless it is inlined, GCC drops a function that only prefetches.
  [[gnu::always_inline]] void fetch_ahead(Index position) const {
    constexpr Index distance = 48;
    const double* coming = row(std::min(position + distance, std::ssize(order_) - 1)).high;
    __builtin_prefetch(coming);
    __builtin_prefetch(coming + store_.row_length() - 1);
  }

 private:
  void sort(const Plan& plan, const Segment& segment, Index first_row_number);

  RowStore store_;
  std::vector<std::int32_t> order_;
  std::vector<Stratum> strata_;
};

// Reads sorted rows as tiles. Each thread needs its own.
class StrataReader final : public TileReader {
 public:
  StrataReader(const Plan& plan, const Strata& strata, Index most_rows);

  const Tile& read(Index first, Index count) override;

 private:
  const Strata& strata_;
  Panel storage_;
  std::vector<std::int32_t> codes_;
  Tile tile_;
  Index first_ = none;
};

}  // namespace gramfit
