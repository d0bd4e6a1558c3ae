#include "accumulate/repair.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "accumulate/shift.hpp"

namespace gramfit {
namespace {

// Loads tiles into the exact kernel. Its columns are the constant, the dependent columns with the
// whole numbers first, and then the rest. If few are dependent, the rest is every dense column in
// order, which can be read directly; that repays the products which are then made twice.
class RepairTiles {
 public:
  RepairTiles(TileReader& reader, Index length, const Moments& moments,
              std::span<const Index> dependent)
      : order{0},
        exact(std::ssize(dependent) + 1),
        reader_(reader),
        length_(length),
        moments_(moments),
        direct_(exact * exact <= 3 * moments.plan().width() ? reader.direct() : nullptr),
        rounded_shift_(moments.shift(), moments.shift() + moments.plan().width()) {
    order.insert(order.end(), dependent.begin(), dependent.end());
    const auto is_whole = [&](Index j) { return seems_whole(moments, j); };
    if (is_whole(0)) {
      std::ranges::sort(order, {}, [&](Index j) { return std::pair(!is_whole(j), j); });
      whole = std::ranges::count_if(order, is_whole);
    }
    for (Index j = 1; j < moments.plan().width(); ++j) {
      if (direct_ == nullptr && std::ranges::binary_search(dependent, j)) continue;
      order.push_back(j);
      norms_.push_back(std::sqrt(moments.at(j, j).high));
    }
    for (const Index j : dependent) rounded_shift_[j] = 0;
  }

  // The tile may lack its numbers, which the kernel holds.
  std::pair<const Tile&, const ExactGram&> load(Index first, Index count) {
    if (direct_ != nullptr && load_directly(first, count)) return {direct_tile_, kernel(false)};
    direct_ = nullptr;
    const Tile& tile = reader_.read(first, count);
    ExactGram& loaded = kernel(!tile.is_unweighted());
    loaded.set_column(0, ones.data(), nullptr, 0, tile.weight, count);
    for (Index i = 1; i < std::ssize(order); ++i) {
      const auto [high, low] = tile.dense[order[i] - 1];
      const double shift = moments_.shift()[order[i]];
      if (i < exact || low != nullptr) {
        loaded.set_column(i, high, low, shift, tile.weight, count);
      } else {
        loaded.set_rounded_column(i, high, shift, tile.weight, count);
      }
    }
    return {tile, loaded};
  }

  std::vector<Index> order;  // the dense column behind each of the kernel's
  Index exact;
  Index whole = 0;  // products of two of these were not rounded, and need no repair

 private:
  ExactGram& kernel(bool weighted) {
    std::unique_ptr<ExactGram>& result = kernels_[weighted ? 1 : 0];
    if (!result) result = std::make_unique<ExactGram>(length_, std::ssize(order), weighted);
    return *result;
  }

  // The dependent columns arrive unshifted, and are then shifted exactly into their own places.
  bool load_directly(Index first, Index count) {
    if (!direct_->weights.empty() || !direct_->find_codes(first, count, direct_tile_.codes))
      return false;
    ExactGram& loaded = kernel(false);
    const auto [values, stride] = loaded.open_rounded_columns(exact, norms_);
    if (!direct_->dense.gather(first, count, {values, stride, &rounded_shift_[1], nullptr}))
      return false;
    for (Index i = 0; i < exact; ++i) {
      const double* column = i == 0 ? ones.data() : values + ((order[i] - 1) * stride);
      loaded.set_column(i, column, nullptr, moments_.shift()[order[i]], nullptr, count);
    }
    direct_tile_.rows = count;
    return true;
  }

  TileReader& reader_;
  Index length_;
  const Moments& moments_;
  const DirectColumns* direct_;  // null once a tile has a row that is left out
  Tile direct_tile_;
  std::vector<double> rounded_shift_;
  std::vector<double> norms_;  // over all the rows, which bound those over a tile
  std::array<std::unique_ptr<ExactGram>, 2> kernels_;
};

}  // namespace

bool repair(const Segment& segment, Index tile_length, std::span<const Index> dependent,
            RoundedSums& rounded, Job& job) {
  Moments& moments = rounded.moments;
  RepairTiles tiles(segment.reader, tile_length, moments, dependent);
  const std::vector<Index>& order = tiles.order;
  const Trapezoid shape(tiles.exact, std::ssize(order));
  Buffer sums(shape.size());
  Lines ahead;
  if (rounded.cells) rounded.cells.emplace(moments.plan(), segment.rows);
  const Index end = segment.first + segment.rows;
  for (Index start = segment.first; start < end; start += tile_length) {
    job.check();
    const auto [tile, kernel] = tiles.load(start, std::min(tile_length, end - start));
    segment.reader.share_fetching(start + tile.rows, tile.rows, 0, ahead);
    if (!kernel.are_whole(tiles.whole, tile.rows)) return false;
    kernel.add_to(shape, sums.data(), tile.rows, tiles.whole, ahead);
    if (rounded.cells) rounded.cells->add_exactly(tile, kernel, order);
  }
  for (Index b = tiles.whole; b < shape.width(); ++b) {
    if (b >= tiles.exact && std::ranges::binary_search(dependent, order[b])) continue;
    for (Index a = 0; a < std::min(b + 1, tiles.exact); ++a) {
      const auto [row, column] = std::minmax(order[a], order[b]);
      moments.plan().dense_shape.row(moments.dense(), row).set(column, shape.at(sums.data(), a, b));
    }
  }
  return true;
}

}  // namespace gramfit
