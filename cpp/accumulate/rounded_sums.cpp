#include "accumulate/rounded_sums.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace gramfit {

RoundedSums::RoundedSums(Moments empty, bool has_cells, Index rows) : moments(std::move(empty)) {
  if (has_cells) cells.emplace(moments.plan(), rows);
}

void RoundedSums::add(ScaledTiles& tiles, Index first, Index rows, Job& job) {
  if (!kernel_) kernel_.emplace(moments.plan().dense_shape);
  FastGram& kernel = *kernel_;
  const Index tile_count = (rows + tiles.length() - 1) / tiles.length();
  const Index length = round_up((rows + tile_count - 1) / tile_count, row_padding);
  const Index end = first + rows;
  for (Index start = first; start < end && !given_up_; start += length) {
    job.check();
    const Index count = std::min(length, end - start);
    const Panel& tile = tiles.read(start, count, moments.shift(), moments.totals);
    if (cells) {
      cells->add_rounded(tiles.codes(), tile, count, tiles.weighted());
      given_up_ = cells->are_too_many();
    }
    const Lines& ahead = tiles.left_to_fetch(start + count, count);
    const auto add = [&](Index piece) { kernel.add(piece, tile, count, ahead); };
    job.share(kernel.pieces(), std::ref(add));
  }
}

bool RoundedSums::finish() {
  if (given_up_) return false;
  if (kernel_) kernel_->write(moments.plan().dense_shape, moments.dense());
  return true;
}

}  // namespace gramfit
