// Sorts a segment's kept rows by stratum.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "design/row_numbers.hpp"
#include "design/stratum_numbers.hpp"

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
  void clear() {
    size_ = 0;
    weighted_ = false;
  }
  Index size() const { return size_; }

  Row operator[](Index row) const {
    const double* high = numbers_[row];
    return {high, has_low() ? high + numbers_.first_low() : nullptr,
            codes_.data() + (row * code_count_)};
  }

  template <typename Recode>
  void recode(Index level_slot, Recode& new_code) {
    for (Index i = level_slot; i < size_ * code_count_; i += code_count_)
      codes_[i] = new_code(codes_[i]);
  }

  bool has_low() const { return numbers_.has_low(); }

  // Whether any tile had weights.
  bool weighted() const { return weighted_; }
  Index row_length() const { return numbers_.length(); }  // the high parts, then any low parts
  Index code_count() const { return code_count_; }

 private:
  RowNumbers numbers_;
  Index code_count_;
  Index size_ = 0;
  bool weighted_ = false;
  std::vector<std::int32_t> codes_;
};

// The rows of one group in one fold, by the part's own codes. Either is 0 if the plan has none.
struct Stratum {
  std::int32_t group;
  std::int32_t fold;
  Index first;
  Index rows;
  std::int32_t number;
};

// The kept rows of a segment in the order of their strata.
class Strata {
 public:
  Strata(const Plan& plan, const Segment& segment, StratumNumbers numbers, RowMemory& memory);

  // By group and fold.
  Strata(const Plan& plan, const Segment& segment, Index first_row_number, RowMemory& memory)
      : Strata(plan, segment, StratumNumbers(plan, segment.rows, first_row_number), memory) {}

  const RowStore& store() const { return store_; }
  const std::vector<Stratum>& list() const { return strata_; }
  Row row(Index position) const { return store_[order_[position]]; }
  double weight(const Stratum& stratum) const;

  template <typename Recode>
  void recode(Index level_slot, Recode& new_code) {
    store_.recode(level_slot, new_code);
  }

  // The rows lie anywhere, so whoever walks them fetches one that is further on.
  // Unless it is inlined, GCC drops a function that only prefetches.
  [[gnu::always_inline]] void fetch_ahead(Index position) const {
    constexpr Index distance = 48;
    const double* coming = row(std::min(position + distance, std::ssize(order_) - 1)).high;
    __builtin_prefetch(coming);
    __builtin_prefetch(coming + store_.row_length() - 1);
  }

 private:
  RowStore store_;
  std::vector<std::int32_t> order_;
  std::vector<Stratum> strata_;
};

// Reads sorted rows as tiles. Each thread needs its own.
class StrataReader : public TileReader {
 public:
  StrataReader(const Plan& plan, const Strata& strata, Index most_rows);

  const Tile& read(Index first, Index count) override;
  const Tile* read_shifted(Index first, Index count, const double* shift, const Panel& to) override;

 private:
  void copy(Index first, Index count, const double* shift, const Panel& to);

  const Strata& strata_;
  std::vector<double> no_shift_;
  Panel storage_;
  std::vector<std::int32_t> codes_;
  Tile tile_;
  Index first_ = none;
};

}  // namespace gramfit
