#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "design/row_numbers.hpp"
#include "design/stratum_numbers.hpp"

namespace gramfit {

// Deals a part's kept rows into a bin for each stratum, a tile at a time, and reads a bin's rows as
// tiles. The bins are to be emptied as they fill, so that their rows stay in the cache.
class RowBins final : public TileReader {
 public:
  // Whether bins can hold just the positions of these rows, so long as every row is kept.
  static bool can_refer_to(const TileBuilder& source);

  // Each `deal` takes up to `step` rows. Without `memory` for copies, the bins hold positions.
  RowBins(const Plan& plan, TileBuilder& source, StratumNumbers& numbers, Index step,
          RowMemory* memory);

  // No bin may be full.
  void deal(Index first, Index count);

  // Whether all that was read is void, because there proved to be more strata than bins, or bins of
  // positions met a row that is not simply kept.
  bool have_failed() const { return have_failed_; }

  Index size() const { return std::ssize(ends_); }
  Index rows_in(Index bin) const { return ends_[bin] - (bin * capacity_); }
  bool is_full(Index bin) const { return rows_in(bin) + step_ + row_padding > capacity_; }
  Index fullest() const;

  // Empties a bin, whose rows can be read until the next `deal`.
  Segment take(Index bin);

  const Tile& read(Index first, Index count) override;
  const DirectColumns* direct() const override { return plan_.keeps_low ? nullptr : &direct_; }
  void share_fetching(Index first, Index count, Index own, Lines& lines) override;

 private:
  void read_from(const RowNumbers& copies);
  void deal_copies(Index first, Index count);
  void deal_positions(Index first, Index count);
  void deal_codes(std::span<const std::int32_t* const> codes, Index count);

  const Plan& plan_;
  TileBuilder& source_;
  StratumNumbers& numbers_;
  Index step_;
  Index fetched_rows_;              // of the next step, while one is dealt
  Index capacity_;                  // of each bin
  std::vector<std::int32_t> ends_;  // of each bin's rows
  std::int32_t spare_row_;          // after the last bin, for rows that are left out
  std::unique_ptr<RowNumbers> copies_;
  std::vector<std::int32_t> positions_;
  std::vector<std::vector<std::int32_t>> codes_;  // of each factor
  DirectColumns direct_;
  Gatherer lows_;

  Index next_ = 0;  // the source's first row that is not dealt
  bool have_failed_ = false;
  std::vector<const std::int32_t*> source_codes_;
  Lines ahead_;
  std::array<std::int32_t, tile_rows> places_{};  // of the rows at hand, and at first their bins
  Panel storage_;                                 // the weights, the dense columns, their low parts
  std::vector<double> no_shift_;
  Tile tile_;
};

}  // namespace gramfit
