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

bool are_few(std::span<const Index> dependent, const Plan& plan) {
  const Index exact = std::ssize(dependent) + 1;
  return exact * exact <= 3 * plan.width();
}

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
        direct_(are_few(dependent, moments.plan()) ? reader.direct() : nullptr),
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

void set_product(Moments& moments, Index a, Index b, DoubleDouble value) {
  moments.plan().dense_shape.row(moments.dense(), std::min(a, b)).set(std::max(a, b), value);
}

// Packing a wide matrix would take longer than its products with a few dependent columns. False,
// with nothing done, unless the predictors are such a matrix in C order, and each row counts once.
bool repair_in_place(const Segment& segment, std::span<const Index> dependent, Moments& moments,
                     Job& job) {
  constexpr Index length = 64;  // a lane sums them all, and its error grows with their count
  constexpr Index least_predictors = 16;  // two of the widest vectors
  const Plan& plan = moments.plan();
  const Index predictors = plan.width() - 1 - plan.response_count;
  const DirectColumns* direct = segment.reader.direct();
  if (direct == nullptr || !direct->weights.empty() || moments.totals.rows != segment.rows ||
      predictors < least_predictors || dependent.back() > predictors || !are_few(dependent, plan))
    return false;
  const std::vector<Gatherer> columns = direct->dense.split(predictors, plan.response_count);
  if (!columns.front().in_place(0, 0)) return false;

  std::vector<Index> order{0};  // the dense column behind each of the kernel's
  order.insert(order.end(), dependent.begin(), dependent.end());
  const Index exact = std::ssize(order);
  for (Index j = predictors + 1; j < plan.width(); ++j) order.push_back(j);
  std::vector<double> norms(plan.width());
  for (Index j = 0; j < plan.width(); ++j) norms[j] = std::sqrt(moments.at(j, j).high);
  const double* shift = moments.shift();
  ExactGram kernel(length, std::ssize(order), false);
  const Trapezoid shape(exact, std::ssize(order));
  Buffer own(shape.size());
  DoubleDoubleMatrix with_predictors(exact, predictors);
  std::array<double, length> values{};
  Lines ahead;
  for (Index done = 0; done < segment.rows; done += length) {
    job.check();
    const Index count = std::min(length, segment.rows - done);
    const Index first = segment.first + done;
    const Strip rows = columns.front().in_place(first, count).value_or(Strip{});
    kernel.set_column(0, ones.data(), nullptr, 0, nullptr, count);
    for (Index i = 1; i < exact; ++i) {
      const std::byte* column = rows.data + ((order[i] - 1) * sizeof(double));
      for (Index row = 0; row < count; ++row)
        values[row] = load<double>(column + (row * rows.row_stride));
      kernel.set_column(i, values.data(), nullptr, shift[order[i]], nullptr, count);
    }
    if (plan.response_count > 0) {
      const auto [to, stride] =
          kernel.open_rounded_columns(exact, std::span(norms).subspan(predictors + 1));
      columns.back().gather(first, count, {to, stride, shift + predictors + 1, nullptr});
    }
    segment.reader.share_fetching(first + count, count, 0, ahead);
    kernel.add_to(shape, own.data(), count);
    kernel.add_in_place(rows, shift + 1, &norms[1], with_predictors, ahead);
  }
  for (Index a = 0; a < exact; ++a) {
    for (Index j = 1; j <= predictors; ++j) {
      if (!std::ranges::binary_search(dependent, j))
        set_product(moments, order[a], j, with_predictors[a][j - 1]);
    }
    for (Index b = a; b < shape.width(); ++b)
      set_product(moments, order[a], order[b], shape.at(own.data(), a, b));
  }
  return true;
}

}  // namespace

bool repair(const Segment& segment, Index tile_length, std::span<const Index> dependent,
            RoundedSums& rounded, Job& job) {
  Moments& moments = rounded.moments;
  if (!rounded.cells && repair_in_place(segment, dependent, moments, job)) return true;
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
      set_product(moments, order[a], order[b], shape.at(sums.data(), a, b));
    }
  }
  return true;
}

}  // namespace gramfit
