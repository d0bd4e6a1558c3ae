// A tile of very many responses outgrows the caches. So only the predictors are packed whole, and
// the responses pass them a strip at a time.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "accumulate/moments.hpp"
#include "accumulate/scaled_tiles.hpp"
#include "kernels/strip_products.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

// Sums the products of some columns that come from the predictors with each response. Predictors
// and responses are packed as by `ScaledTiles`, in panels of `tile_length` rows.
class ResponseStrips final : TileReader {
 public:
  static constexpr Index tile_length = 256;

  // Gives the columns that multiply the responses, in place of the predictors. It may see a tile
  // twice.
  using Left = std::function<const Panel&(const Panel& predictors, Index rows)>;
  // May change a strip, which starts at this response. It runs on any thread.
  using Change =
      std::function<void(const Panel& predictors, Index response, const Panel& strip, Index rows)>;

  ResponseStrips(const Plan& plan, TileReader& reader, Index left_width, Job& job);

  // Adds up to `tile_length` rows, and gives their predictors.
  const Panel& add(Index first, Index count, const double* shift, const Left& left = {},
                   const Change& change = {});

  StripProducts products;
  WeightTotals totals;

 private:
  struct Work {
    Index first;
    Index count;
    const double* shift;
    const Panel& predictors;
    const Panel& left;
    const Change& change;
  };

  // The reader's rows without the responses.
  const Tile& read(Index first, Index count) override;
  const DirectColumns* direct() const override;

  bool set_piece(Index piece, const Work& work);
  bool pack_strip(Index response, Index first, Index count, const Destination& to) const;
  void list_band_after(Index response, Index first, Index count, Lines& lines) const;

  TileReader& reader_;
  Job& job_;
  Index leading_;  // the dense columns before the responses, with the constant
  Index responses_;
  std::optional<DirectColumns> direct_;
  std::vector<Gatherer> strips_;  // after the predictors
  std::vector<Gatherer> bands_;   // likewise; strips that are fetched together
  std::vector<Gatherer> pieces_;  // likewise; bands that one thread works on
  bool may_read_directly_ = true;
  const Tile* whole_ = nullptr;  // null while the rows are read directly
  Tile predictors_;
  ScaledTiles tiles_;
};

bool is_worth_summing_in_strips(const Plan& plan);

// Fills empty moments that have their shift, as the fast kernel would. It sums no cells.
void sum_in_strips(const Segment& segment, Moments& moments, Job& job);

}  // namespace gramfit
